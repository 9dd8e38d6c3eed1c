#pragma once

#include <map>
#include <string>
#include <vector>

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// A config's layers by name, and an order in which each comes after its inputs.
class LayerOrder {
 public:
  // Fails on a missing or repeated name, an unknown input, and a cycle.
  explicit LayerOrder(const ConfigFile& config);

  // Indices into the config. Layers that are already in order stay so.
  const std::vector<int>& sorted() const { return sorted_; }

  // Throws an OptionError on `option`, which is where the name was written.
  int Find(const std::string& name, const std::string& option) const;

 private:
  void Sort(const ConfigFile& config, const std::vector<std::vector<int>>& inputs);

  std::map<std::string, int> by_name_;
  std::vector<int> sorted_;
};

// Runs `body`, and places its errors in layer number `index` of the config.
template <typename Body>
auto WithinLayer(const ConfigFile& config, int index, const Body& body) {
  return config.Within(fmt::format("model.layer[{}]", index),
                       DescribeLayer(config.proto().model().layer(index)) + ": ", body);
}

}  // namespace paddle_lite
