#pragma once

#include <map>
#include <string>
#include <vector>

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// Finds a config's layers by name, and sorts them topologically: each comes after its inputs.
class LayerOrder {
 public:
  // Fails on a missing or repeated name, an unknown input, and a cycle.
  explicit LayerOrder(const ConfigFile& config);

  // Indices into the config's list of layers. A list that is already in order is not changed.
  const std::vector<int>& sorted() const { return sorted_; }

  // Returns the layer's index. For an unknown name it throws an OptionError that points at
  // `option`.
  int Find(const std::string& name, const std::string& option) const;

 private:
  void Sort(const ConfigFile& config, const std::vector<std::vector<int>>& inputs);

  std::map<std::string, int> by_name_;
  std::vector<int> sorted_;
};

// Runs `body`. If it throws, the error gets the name and file position of layer number `index`.
template <typename Body>
auto WithinLayer(const ConfigFile& config, int index, const Body& body) {
  return config.Within(fmt::format("model.layer[{}]", index),
                       DescribeLayer(config.proto().model().layer(index)) + ": ", body);
}

}  // namespace paddle_lite
