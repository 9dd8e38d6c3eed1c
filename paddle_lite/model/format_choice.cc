#include "paddle_lite/model/format_choice.h"

#include <algorithm>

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

}  // namespace

std::vector<WeightFormat> ChooseFormats(const Graph& graph, const Weights& weights,
                                        Precision precision) {
  std::vector<WeightFormat> formats;
  formats.reserve(graph.parameters().size());
  for (const GraphParameter& parameter : graph.parameters()) {
    formats.push_back(precision == Precision::kAsLoaded
                          ? FormatOf(weights[formats.size()])
                          : ChooseFormat(graph, parameter, static_cast<WeightFormat>(precision)));
  }
  return formats;
}

}  // namespace paddle_lite
