#include "paddle_lite/model/format_choice.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/model/stored_weight.h"

namespace paddle_lite {
namespace {

static_assert(static_cast<int>(Precision::kInt4) == static_cast<int>(WeightFormat::kInt4) &&
              static_cast<int>(Precision::kAsLoaded) == kWeightFormatCount);

// Quantising a smaller weight would cost accuracy and save next to nothing.
constexpr int64_t kLeastQuantizedValues = 4096;

// Whether the weight computes a model's scores. No later layer averages out its rounding errors.
bool IsOutputHead(const Graph& graph, const GraphParameter& parameter) {
  const bool is_tied_table = parameter.padding_row.has_value();
  const auto shows_its_scores = [&](int output) {
    const Node& node = graph.node(output);
    const bool is_link = node.traits.gives_probabilities_for != LossKind::kNone;
    return (is_link ? node.inputs[0] : output) == parameter.owner;
  };
  return !parameter.only_looked_up &&
         (is_tied_table || std::ranges::any_of(graph.outputs(), shows_its_scores));
}

WeightFormat ChooseFormat(const Graph& graph, const GraphParameter& parameter,
                          WeightFormat wanted) {
  const Parameter& declared = *parameter.declared;
  // Running statistics are small tensors, and may exceed float16's range.
  if (declared.statistic) return WeightFormat::kFloat32;
  if (!InfoOf(wanted).is_quantized()) return wanted;
  if (parameter.use == WeightUse::kFloats || declared.shape.size() < 2 ||
      ElementCount(declared.shape) < kLeastQuantizedValues)
    return WeightFormat::kFloat32;
  const WeightFormat format = IsOutputHead(graph, parameter) ? WeightFormat::kInt8 : wanted;
  // A short row is padded to a whole group, which can make it larger than in float16.
  const auto row_bytes = [&](WeightFormat each) {
    return Packing{each, 1}.Bytes(1, declared.cols());
  };
  return row_bytes(format) < row_bytes(WeightFormat::kFloat16) ? format : WeightFormat::kFloat16;
}

// Whether float16, which also holds the scales of int8 and int4, would lose rows of the weight that
// matter. A few dead rows are common in hidden layers, but each row of a head is a result.
bool IsTooSmallForFloat16(const Matrix& weight, bool is_head, Backend& backend) {
  // Float16's finest step is 2^-24, which is an error of about 1% in a row with this largest value.
  constexpr float kSmallest = 5e-6F;
  int64_t small_rows = 0;
  DownloadInPieces(weight, backend, [&](int64_t /*first*/, std::span<const float> piece) {
    for (; !piece.empty(); piece = piece.subspan(weight.cols())) {
      const std::span<const float> row = piece.first(weight.cols());
      if (std::ranges::all_of(row, [](float value) { return std::abs(value) < kSmallest; }) &&
          std::ranges::any_of(row, [](float value) { return value != 0; }))
        ++small_rows;
    }
  });
  return small_rows > (is_head ? 0 : weight.rows() / 10);
}

}  // namespace

std::vector<WeightFormat> ChooseFormats(const Graph& graph, const Weights& weights,
                                        Backend& backend, Precision precision) {
  std::vector<WeightFormat> formats;
  formats.reserve(graph.parameters().size());
  for (const GraphParameter& parameter : graph.parameters()) {
    const Matrix& weight = weights[formats.size()];
    WeightFormat format =
        precision == Precision::kAsLoaded
            ? FormatOf(weight)
            : ChooseFormat(graph, parameter, static_cast<WeightFormat>(precision));
    const bool has_range_of_float16 =
        format == WeightFormat::kFloat16 || InfoOf(format).is_quantized();
    if (has_range_of_float16 && format != FormatOf(weight) &&
        IsTooSmallForFloat16(weight, IsOutputHead(graph, parameter), backend))
      format = WeightFormat::kBFloat16;
    formats.push_back(format);
  }
  return formats;
}

}  // namespace paddle_lite
