#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

using NamedFloats = std::map<std::string, std::vector<float>>;

struct ForwardAndBackward {
  NamedFloats outputs;    // Of the layers that nothing reads. A loss gives its mean.
  NamedFloats gradients;  // Of the trained parameters, and of the data layers of floats.
};

// A network from the text of a config, with first weights, whose parts go by their names.
class TestNetwork {
 public:
  // `config` is a whole config, or only the layers of its model.
  TestNetwork(const std::string& config, Backend& backend, uint64_t seed = 1);

  const Graph& graph() const { return graph_; }
  Network network() const { return {graph_, weights_, backend_, seed_}; }

  // All that a model file holds.
  NamedFloats Parameters() const;
  void SetParameter(const std::string& name, const std::vector<float>& values);
  void Save(const std::filesystem::path& path) const;
  void Load(const std::filesystem::path& path);

  // From data layers' columns, which tell how many samples there are.
  Batch MakeBatch(const std::map<std::string, Column>& columns) const;

  Column Predict(const std::string& layer, const Batch& batch, int64_t step = 0) const;
  // In training mode. An output that `output_gradients` lacks gets a random gradient.
  ForwardAndBackward Differentiate(const Batch& batch,
                                   const NamedFloats& output_gradients = {}) const;

 private:
  Graph graph_;
  Backend& backend_;
  Weights weights_;
  uint64_t seed_;
};

}  // namespace paddle_lite
