#include "paddle_lite/config/layer_order.h"

#include <algorithm>

#include "base/suggestion.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

LayerOrder::LayerOrder(const ConfigFile& config) {
  const auto& layers = config.proto().model().layer();
  if (layers.empty()) config.FailAt("model", "expected layers, as in `model { layer { ... } }`");
  for (int index = 0; index < layers.size(); ++index) {
    WithinLayer(config, index, [&] {
      const std::string& name = layers[index].name();
      RequireOption(!name.empty(), "name", "expected a name, such as `name: \"hidden\"`");
      RequireOption(IsValidUtf8(name), "name", "expected a name in UTF-8");
      RequireOption(by_name_.emplace(name, index).second, "name",
                    "duplicate name: an earlier layer is also called \"{}\"; rename one", name);
    });
  }
  std::vector<std::vector<int>> inputs(layers.size());
  for (int index = 0; index < layers.size(); ++index) {
    WithinLayer(config, index, [&] {
      for (const std::string& name : layers[index].input()) {
        inputs[index].push_back(Find(name, fmt::format("input[{}]", inputs[index].size())));
      }
    });
  }
  Sort(config, inputs);
}

int LayerOrder::Find(const std::string& name, const std::string& option) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(by_name_.size());
  for (const auto& [known, index] : by_name_) names.push_back(known);
  throw OptionError(option, fmt::format("unknown {} \"{}\"{}", option.substr(0, option.find('[')),
                                        name, Suggest(name, names)));
}

// A depth-first search. It uses an explicit stack, since recursion would overflow on a long chain.
void LayerOrder::Sort(const ConfigFile& config, const std::vector<std::vector<int>>& inputs) {
  enum class State : uint8_t { kNew, kOnPath, kSorted };
  std::vector<State> states(inputs.size(), State::kNew);
  std::vector<size_t> inputs_seen(inputs.size(), 0);
  std::vector<int> path;
  const auto enter = [&](int layer) {
    if (states[layer] != State::kNew) return;
    states[layer] = State::kOnPath;
    path.push_back(layer);
  };
  for (int root = 0; root < std::ssize(inputs); ++root) {
    enter(root);
    while (!path.empty()) {
      const int layer = path.back();
      if (inputs_seen[layer] == inputs[layer].size()) {
        states[layer] = State::kSorted;
        sorted_.push_back(layer);
        path.pop_back();
        continue;
      }
      const size_t slot = inputs_seen[layer]++;
      const int input = inputs[layer][slot];
      if (states[input] == State::kOnPath) {
        const auto& layers = config.proto().model().layer();
        std::string cycle = fmt::format("\"{}\"", layers[layer].name());
        for (auto step = std::ranges::find(path, input); step != path.end(); ++step) {
          cycle += fmt::format(" reads \"{}\"", layers[*step].name());
        }
        WithinLayer(config, layer, [&] {
          throw OptionError(fmt::format("input[{}]", slot), "the layers form a cycle: " + cycle);
        });
      }
      enter(input);
    }
  }
}

}  // namespace paddle_lite
