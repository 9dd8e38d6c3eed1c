#include "paddle_lite/model/weight_rounding.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "paddle_lite/model/stored_weight.h"
#include "paddle_lite/network/random_batch.h"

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

constexpr int64_t kGuideRows = 512;
constexpr int64_t kGuideLength = 32;
constexpr int64_t kMostGuideValues = 1 << 19;  // A few images; a network is slow on each.

Batch BatchForGuide(const Graph& graph) {
  int64_t length = kGuideLength;
  int64_t rows = kGuideRows;
  bool has_sequences = false;
  for (const Node& node : graph.nodes()) {
    if (node.spec.receptive_field.max_steps > 0)
      length = std::min(length, node.spec.receptive_field.max_steps);
    if (!node.is_data()) continue;
    rows = std::min(rows, kMostGuideValues / node.type().width());
    has_sequences = has_sequences || node.type().sequence;
  }
  const int64_t samples = std::max<int64_t>(1, has_sequences ? rows / length : rows);
  return RandomBatch(graph, std::vector(samples, static_cast<int>(length)), /*seed=*/1);
}

std::vector<ErrorFeedback> FeedbackOfInputs(const Matrix& inputs, Backend& backend) {
  // Each row is brought to unit length, or the few huge ones of a transformer would decide all.
  std::vector<float> values = backend.Download(inputs);
  for (auto row = values.begin(); row != values.end(); row += inputs.cols()) {
    const double norm = std::sqrt(std::inner_product(row, row + inputs.cols(), row, 1e-30));
    std::for_each_n(row, inputs.cols(), [norm](float& x) { x = static_cast<float>(x / norm); });
  }
  const OwnedMatrix rows = backend.NewMatrix(inputs.rows(), inputs.cols());
  const OwnedMatrix sums = backend.NewMatrix(kGroupSize, kGroupSize);
  backend.Upload(values, rows.matrix);
  std::vector<ErrorFeedback> feedback;
  for (int64_t col = 0; col < inputs.cols(); col += kGroupSize) {
    const Matrix group = rows.matrix.Columns(col, std::min(kGroupSize, inputs.cols() - col));
    backend.Run(op::Fill{0, sums.matrix});
    backend.Run(op::Gemm{.a = group,
                         .transpose_a = true,
                         .b = group,
                         .c = sums.matrix.Rows(0, group.cols()).Columns(0, group.cols())});
    GroupMatrix moments;
    backend.Download(sums.matrix, std::as_writable_bytes(std::span(moments)));
    feedback.emplace_back(moments);
  }
  return feedback;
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

RoundingGuide::RoundingGuide(const Network& network, std::span<const WeightFormat> formats) {
  const Graph& graph = network.graph;
  const Plan plan(graph, {graph.outputs()});
  std::set<int> guided_nodes;
  for (const int index : plan.forward) {
    const Node& node = graph.node(index);
    for (const int parameter : node.parameters) {
      if (!node.traits.is_linear || !InfoOf(formats[parameter]).is_quantized() ||
          formats[parameter] == FormatOf(network.weights[parameter]) ||
          graph.parameters()[parameter].declared->cols() !=
              graph.node(node.inputs[0]).type().width())
        continue;
      input_of_parameter_.emplace(parameter, node.inputs[0]);
      guided_nodes.insert(index);
    }
  }
  if (guided_nodes.empty()) return;
  Executor executor(network, {graph.outputs()});
  executor.Feed(BatchForGuide(graph), /*step=*/0);
  executor.Forward([&](int index) {
    if (!guided_nodes.contains(index)) return;
    const int input = graph.node(index).inputs[0];
    if (!feedback_of_input_.contains(input))
      feedback_of_input_[input] = FeedbackOfInputs(executor.Value(input).value, network.backend);
  });
}

std::span<const ErrorFeedback> RoundingGuide::FeedbackFor(size_t parameter) const {
  const auto input = input_of_parameter_.find(parameter);
  if (input == input_of_parameter_.end()) return {};
  return feedback_of_input_.at(input->second);
}

}  // namespace paddle_lite
