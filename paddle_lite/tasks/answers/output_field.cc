#include "paddle_lite/tasks/answers/output_field.h"

#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/regress/quantiles.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace paddle_lite {
namespace {

// Whether `node` gives the logits or values that `loss` compares with its target. A loss that
// computes its own logits, as sampled_softmax does, matches the node that has the same input and
// shares its weights.
bool IsScoredBy(const Graph& graph, int node, const Node& loss) {
  if (loss.spec.scores == BufferId::kAbsent) return node == loss.inputs[0];
  const std::vector<int>& parameters = graph.node(node).parameters;
  return std::ranges::find_first_of(parameters, loss.parameters) != parameters.end() &&
         graph.node(node).inputs[0] == loss.inputs[0];
}

void AttachTarget(const Graph& graph, const Node& loss, int k, OutputField& field) {
  const LossKind kind = loss.spec.loss;
  const Node& target = graph.node(loss.inputs[1]);
  if (kind == LossKind::kTokens) return;
  if (kind == LossKind::kTowers || !target.is_data() || !ReadsColumns(*target.config)) return;
  const bool has_names = target.encoder->has_names();
  if (has_names && kind == LossKind::kValues) return;

  const LossKind link_kind = kind == LossKind::kClasses ? kind : LossKind::kBinary;
  const bool is_probabilities = kind != LossKind::kValues &&
                                field.node->traits.gives_probabilities_for == link_kind &&
                                IsScoredBy(graph, field.node->inputs[0], loss);
  if (!is_probabilities && !IsScoredBy(graph, field.index, loss)) return;
  field.name = target.name();
  field.target = target.encoder;
  field.levels = QuantileLevelsOf(loss);
  field.forecast = ForecastDecoder::Of(graph, loss);
  if (kind == LossKind::kValues) return;
  if (has_names) field.label_count = std::min<int64_t>(k, field.node->type().last_axis());
  field.threshold = DecisionThresholdOf(graph, target);
  if (!is_probabilities)
    field.link =
        kind == LossKind::kClasses ? OutputField::Link::kSoftmax : OutputField::Link::kSigmoid;
}

// The losses with a target that can judge `node`, in the config's order. `readers` maps a node to
// the losses that it is the first input of. A loss reads the node itself, the logits under a
// softmax, or the input of a layer that shares the loss's weights, so it is at most two nodes away.
std::vector<const Node*> FindNearbyLosses(const Graph& graph,
                                          const std::multimap<int, int>& readers, int node) {
  std::vector<const Node*> losses;
  for (int distance = 0; distance <= 2; ++distance) {
    for (auto [reader, end] = readers.equal_range(node); reader != end; ++reader)
      losses.push_back(&graph.node(reader->second));
    if (graph.node(node).inputs.empty()) break;
    node = graph.node(node).inputs[0];
  }
  std::ranges::sort(losses, {}, &Node::config_index);
  return losses;
}

}  // namespace

Goal GoalOf(const std::vector<OutputField>& fields) {
  Goal goal;
  for (const OutputField& field : fields) goal.targets.push_back(field.index);
  return goal;
}

void OutputField::RestoreUnits(const Batch& inputs, Column& column) const {
  if (target == nullptr || label_count > 0) return;
  if (forecast) return forecast->Decode(inputs, column);
  column.doubles.resize(column.floats.size());
  SortQuantiles(column.floats, std::ssize(levels), target_width());
  for (int64_t at = 0, width = target_width(); at < std::ssize(column.floats); ++at) {
    const float value = column.floats[at];
    column.doubles[at] =
        link == Link::kSigmoid ? Logistic(value) : target->Restore(value, at % width);
    column.floats[at] = static_cast<float>(column.doubles[at]);
  }
}

void OutputField::Rank(std::span<const float> scores, Ranking& ranking) const {
  FindTopPositions(scores, label_count, ranking.ids);
  const float largest = scores[ranking.ids.at(0)];
  if (threshold && scores.size() == 2) {
    const double second = link == Link::kSoftmax ? ProbabilityOfSecond(scores) : scores[1];
    ranking.ids.front() = second > *threshold ? 1 : 0;
    if (label_count == 2) ranking.ids.back() = 1 - ranking.ids.front();
  }
  double total = 0;
  for (size_t i = 0; link == Link::kSoftmax && i < scores.size(); ++i)
    total += std::exp(scores[i] - largest);
  ranking.probabilities.clear();
  for (const int32_t id : ranking.ids) {
    double probability = scores[id];
    if (link == Link::kSoftmax) probability = std::exp(scores[id] - largest) / total;
    if (link == Link::kSigmoid) probability = Logistic(probability);
    ranking.probabilities.push_back(static_cast<float>(probability));
  }
}

std::vector<RankedLabel> OutputField::RankLabels(const Column& column, int64_t at) const {
  Ranking ranking;
  Rank(std::span(column.floats).subspan(at, node->type().last_axis()), ranking);
  std::vector<RankedLabel> labels(ranking.ids.size());
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = {target->NameOf(ranking.ids[i]), ranking.probabilities[i]};
  return labels;
}

Shape OutputField::ShownShape() const {
  if (target != nullptr && label_count == 0 && target_width() == 1 && horizon() == 0) return {};
  return levels.empty() ? node->type().shape : Shape{target_width()};
}

std::vector<std::string> OutputField::ColumnNames() const {
  std::vector<std::string> names;
  for (int64_t rank = 1; rank <= label_count; ++rank) {
    const std::string label = rank == 1 ? name : fmt::format("{}_{}", name, rank);
    names.insert(names.end(), {label, label + "_probability"});
  }
  const int64_t width = label_count > 0 ? 0 : (horizon() > 0 ? 1 : target_width());
  for (size_t level = 0; level < std::max<size_t>(levels.size(), 1); ++level) {
    for (int64_t i = 0; i < width; ++i) {
      const bool has_own_name = target != nullptr && target->columns()[i].position == 0;
      names.push_back(
          width == 1 ? name
                     : (has_own_name ? target->columns()[i].name : fmt::format("{}_{}", name, i)));
      if (!levels.empty()) names.back() += fmt::format("_{}", levels[level]);
    }
  }
  for (std::string& each : names) each.insert(0, prefix);
  return names;
}

std::vector<OutputField> ChooseOutputs(const Graph& graph, const std::vector<std::string>& layers,
                                       int k) {
  Require(k > 0, "k should be above 0, got {}", k);
  std::vector<int> indices = layers.empty() ? graph.outputs() : std::vector<int>();
  std::set<std::string> listed;
  for (const std::string& name : layers) {
    if (listed.insert(name).second) indices.push_back(graph.Find(name));
  }
  Require(!indices.empty(), "the model has no output; name the layers to predict");
  std::multimap<int, int> loss_readers;
  for (const int loss : graph.losses()) {
    const std::vector<int>& inputs = graph.node(loss).inputs;
    if (layers.empty() && (inputs.size() == 2 || HasSampleWeights(*graph.node(loss).config)))
      loss_readers.emplace(inputs[0], loss);
  }
  std::vector<OutputField> fields;
  std::set<std::string> field_names;
  for (const int index : indices) {
    OutputField field{index, &graph.node(index), graph.node(index).name()};
    for (const Node* loss : FindNearbyLosses(graph, loss_readers, index)) {
      // Only the first output that matches a target takes its name, so that no two fields have the
      // same name.
      if (field.target == nullptr && !field_names.contains(graph.node(loss->inputs[1]).name()))
        AttachTarget(graph, *loss, k, field);
    }
    field_names.insert(field.name);
    fields.push_back(field);
  }
  return fields;
}

}  // namespace paddle_lite
