#include "paddle_lite/model/rounding_guide.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "paddle_lite/model/stored_weight.h"
#include "paddle_lite/network/random_batch.h"

namespace paddle_lite {
namespace {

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
