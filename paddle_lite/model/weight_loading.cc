#include "paddle_lite/model/weight_loading.h"

#include <algorithm>

#include "base/suggestion.h"

namespace paddle_lite {
namespace {

// The name that torch.nn.utils.parametrizations.weight_norm gives to weight_g or weight_v. Any
// other name is returned unchanged.
std::string ParametrizedName(const std::string& name) {
  if (!name.ends_with(".weight_g") && !name.ends_with(".weight_v")) return name;
  return fmt::format("{}.parametrizations.weight.original{}", name.substr(0, name.rfind('.')),
                     name.back() == 'g' ? 0 : 1);
}

bool HasGrown(const Shape& before, const Shape& now, const GrownCounts& grown) {
  return !before.empty() && before.size() == now.size() && grown.contains({before[0], now[0]}) &&
         std::equal(before.begin() + 1, before.end(), now.begin() + 1);
}

}  // namespace

std::optional<StoredWeight> FindStoredWeight(const ModelFile& file, const Graph& graph,
                                             size_t parameter, bool required,
                                             const GrownCounts& grown) {
  const GraphParameter& wanted = graph.parameters()[parameter];
  const Parameter& declared = *wanted.declared;
  if (declared.constant) return std::nullopt;
  const auto found = file.contents().tensors.find(
      file.contents().tensors.contains(wanted.name) ? wanted.name : ParametrizedName(wanted.name));
  if (found == file.contents().tensors.end()) {
    // A loss's running statistics affect no prediction, and PyTorch's weights do not have them.
    if (!required || (declared.statistic && graph.node(wanted.owner).is_loss()))
      return std::nullopt;
    std::set<std::string_view> expected;
    for (const GraphParameter& each : graph.parameters()) expected.insert(each.name);
    std::vector<std::string> others = file.contents().Names();
    std::erase_if(others, [&](const std::string& name) { return expected.contains(name); });
    Fail("{}: expected a tensor \"{}\" of shape {}, but there is none{}", file.contents().path,
         wanted.name, ToString(declared.shape), Suggest(wanted.name, others));
  }
  StoredWeight stored(file.contents(), found->first, declared);
  if (stored.shape() == declared.shape) return stored;
  // Statistics that were kept for a smaller vocabulary are reset.
  if (declared.statistic && !grown.empty()) return std::nullopt;
  Require(HasGrown(stored.shape(), declared.shape, grown),
          "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}",
          file.contents().path, stored.name(), ToString(declared.shape),
          ToString(found->second.type), ToString(stored.shape()));
  return stored;
}

LoadReport LoadWeights(const ModelFile& file, const Network& network, Weights& weights, bool strict,
                       const GrownCounts& grown) {
  const Graph& graph = network.graph;
  LoadReport report;
  const std::vector<std::string> names = file.contents().Names();
  std::set<std::string> unused(names.begin(), names.end());
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (const std::optional<StoredWeight> stored =
            FindStoredWeight(file, graph, i, strict, grown)) {
      if (stored->shape() != parameter.declared->shape) {
        weights.Initialize(graph, i, network.backend, network.seed);
        report.grown.push_back({parameter.name, stored->shape()[0], parameter.declared->shape[0]});
      }
      if (!weights[i].is_packed()) stored->CopyTo(weights[i], network.backend, weights.SliceOf(i));
      report.loaded.push_back(parameter.name);
      unused.erase(stored->name());
      unused.erase(stored->name() + kScalesSuffix);
    } else {
      if (!parameter.declared->constant) report.left.push_back(parameter.name);
      weights.Initialize(graph, i, network.backend, network.seed);
    }
  }
  for (const int input : graph.inputs()) {
    const std::string prefix = graph.node(input).name() + ".";
    for (const char* part : {"item_ids", "item_floats", "item_offsets"})
      unused.erase(prefix + part);
    const DataLayerConfig& data = graph.node(input).config->data();
    if (!graph.node(input).encoder->learns() && !data.has_text() && !data.has_category() &&
        !data.has_words())
      continue;
    for (auto name = unused.lower_bound(prefix); name != unused.end() && name->starts_with(prefix);
         name = unused.erase(name)) {
      report.loaded.push_back(*name);
    }
  }
  unused.erase(kThresholdTensor);  // Training chooses a new one.
  report.unused.assign(unused.begin(), unused.end());
  return report;
}

}  // namespace paddle_lite
