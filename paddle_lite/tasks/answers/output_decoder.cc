#include "paddle_lite/tasks/answers/output_decoder.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// The losses that can judge `node`, in the config's order. `readers` maps a node to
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

// The task with the most specific claim is asked first. Null if no task can decode the output.
std::unique_ptr<OutputDecoder> AskTasksForDecoder(const DecoderRequest& request) {
  std::multimap<Task::Claim, const Task*, std::greater<>> claims;
  for (const Task* task : AllTasks())
    claims.emplace(task->ClaimOn(request.model.graph, request.loss), task);
  claims.erase(Task::Claim::kNone);
  for (const auto& [claim, task] : claims) {
    if (auto decoder = task->MakeDecoder(request)) return decoder;
  }
  return nullptr;
}

}  // namespace

void OutputDecoder::AppendJson(const Output& output, int64_t sample, std::string_view key,
                               std::string& text) const {
  text.append(key) += ':';
  if (!output.is_sequence) return AppendJsonStep(output, sample, text);
  int64_t step = output.offsets[sample];
  const int64_t steps = output.offsets[sample + 1] - step;
  AppendJsonLists({&steps, 1}, text, [&] { AppendJsonStep(output, step++, text); });
}

void OutputDecoder::AppendJsonStep(const Output& output, int64_t step, std::string& text) const {
  int64_t at = step * node_.type().width();
  AppendJsonLists(output.shape, text, [&] {
    text += output.ids.empty() ? JsonNumber(output.floats[at]) : std::to_string(output.ids[at]);
    ++at;
  });
}

int64_t OutputDecoder::JsonBytesOfStep() const {
  constexpr int64_t kBytesOfNumber = 16;
  return (node_.type().width() + 2) * kBytesOfNumber;
}

std::vector<std::string> OutputDecoder::CsvColumns() const {
  std::vector<std::string> names(node_.type().width(), std::string(name_));
  for (size_t i = 0; names.size() > 1 && i < names.size(); ++i) names[i] += fmt::format("_{}", i);
  return names;
}

void OutputDecoder::AppendCsv(const Output& output, int64_t sample, int /*row*/,
                              std::string& text) const {
  for (const float value : output.FloatsOf(sample)) text += fmt::format("{},", value);
  for (const int32_t id : output.IdsOf(sample)) text += fmt::format("{},", id);
}

Goal GoalOf(const OutputDecoders& decoders) {
  Goal goal;
  for (const auto& decoder : decoders) goal.targets.push_back(decoder->index());
  for (const auto& decoder : decoders)
    std::ranges::copy(decoder->other_nodes(), std::back_inserter(goal.targets));
  return goal;
}

const Node* DecoderRequest::FindTarget() const {
  if (loss.inputs.size() != 2 && !HasSampleWeights(*loss.config)) return nullptr;
  const Node& target = model.graph.node(loss.inputs[1]);
  return target.is_data() && ReadsColumns(*target.config) ? &target : nullptr;
}

// A loss that computes its own logits, as sampled_softmax does, matches the node that has the same
// input and shares its weights.
bool DecoderRequest::IsScored(int node) const {
  if (loss.spec.scores == BufferId::kAbsent) return node == loss.inputs[0];
  const std::vector<int>& parameters = model.graph.node(node).parameters;
  return std::ranges::find_first_of(parameters, loss.parameters) != parameters.end() &&
         model.graph.node(node).inputs[0] == loss.inputs[0];
}

OutputDecoders ChooseDecoders(const ModelState& model, const std::vector<std::string>& layers,
                              DecodingOptions options) {
  const Graph& graph = model.graph;
  std::vector<int> outputs;
  std::multimap<int, int> loss_readers;
  if (layers.empty()) {
    outputs = graph.outputs();
    for (const int loss : graph.losses()) loss_readers.emplace(graph.node(loss).inputs[0], loss);
  }
  std::set<std::string> listed;
  for (const std::string& name : layers) {
    if (listed.insert(name).second) outputs.push_back(graph.Find(name));
  }
  Require(!outputs.empty(), "the model has no output; name the layers to predict");
  if (outputs.size() > 1) options.may_read_texts = false;

  OutputDecoders decoders;
  std::set<std::string_view> names;
  for (const int output : outputs) {
    std::unique_ptr<OutputDecoder> decoder;
    for (const Node* loss : FindNearbyLosses(graph, loss_readers, output)) {
      decoder = AskTasksForDecoder({model, output, *loss, options});
      // Only the first output that matches a target takes its name, so that no two have the same.
      if (decoder && names.contains(decoder->name())) decoder.reset();
      if (decoder) break;
    }
    if (!decoder)
      decoder = std::make_unique<OutputDecoder>(graph, output, graph.node(output).name());
    names.insert(decoder->name());
    decoders.push_back(std::move(decoder));
  }
  Require(options.reject == 0 || GoalOf(decoders).targets.size() > decoders.size(),
          "reject needs the answers of a classifier with one named class for each row");
  return decoders;
}

}  // namespace paddle_lite
