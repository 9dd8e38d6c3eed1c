#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "layers/layer.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/layer_order.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/network/generation_loop.h"

namespace paddle_lite {

inline constexpr int kNoNode = -1;

// A layer after Setup. Each layer of the config becomes one node, plus a node for its `activation`
// and one for its `dropout`, unless the layer applies those itself.
struct Node {
  const LayerConfig* config = nullptr;
  int config_index = 0;
  std::string place;  // For error messages: `layer "score" (add)`.
  std::unique_ptr<Layer> layer;
  LayerTraits traits;
  LayerSpec spec;
  std::vector<int> inputs;           // Indices into Graph::nodes().
  std::vector<int> parameters;       // Indices into Graph::parameters(), by ParameterId.
  int column = kNoNode;              // For a data layer: its index in Graph::inputs().
  const Encoder* encoder = nullptr;  // For a data layer.
  // For a sequence: the node that decides its lengths. That is a data layer, or a layer that turns
  // samples into sequences of a fixed length.
  int steps_from = kNoNode;

  const std::string& name() const { return config->name(); }
  const ArgumentType& type() const { return spec.output; }
  bool is_data() const { return column != kNoNode; }
  bool is_loss() const { return spec.loss != LossKind::kNone; }
  // For a loss: the input that has its labels or other targets.
  int target() const { return HasSampleWeights(*config) ? inputs[1] : inputs.back(); }
};

// The sample that has the value at `index` of a layer's values. `offsets` are a sequence's.
int64_t SampleOfValue(const ArgumentType& type, const auto& offsets, int64_t index) {
  const int64_t row = index / type.width();
  return type.sequence ? std::ranges::upper_bound(offsets, row) - offsets.begin() - 1 : row;
}

// A parameter of the network. One that several layers share appears once.
struct GraphParameter {
  std::string name;  // "hidden.weight"
  int owner = 0;     // The node whose declaration gives its shape and initializer.
  const Parameter* declared = nullptr;
  bool trainable = false;
  std::optional<int32_t> padding_row;    // Present for an embedding table; it may be kNoRow.
  WeightUse use = WeightUse::kPackable;  // What all the layers that read it allow.
  bool only_looked_up = true;
};

// What tells a classifier's familiar rows from the others. Both lists are empty, or neither is.
struct Familiarity {
  std::vector<float> centers;    // The mean features of each class's training rows.
  std::vector<float> novelties;  // Those of the held-out rows, in ascending order.
};

// A validated network with all its shapes, but without weights or other memory. It is immutable.
class Graph {
 public:
  // Without `encoders`, sizes that depend on the training data (vocabularies) get placeholders.
  explicit Graph(const ConfigFile& config, Encoders encoders = {});

  const ConfigFile& config() const { return *config_; }
  const Encoders& encoders() const { return encoders_; }
  // In topological order.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& node(int index) const { return nodes_.at(index); }
  const std::vector<GraphParameter>& parameters() const { return parameters_; }

  const std::vector<int>& inputs() const { return inputs_; }  // Data layers, in the config's order.
  const std::vector<int>& losses() const { return losses_; }
  // The layers that the config lists as `output`. By default they are the layers that nothing reads
  // or, if those are all losses, each loss's first input.
  const std::vector<int>& outputs() const { return outputs_; }

  const std::optional<GenerationLoop>& generation() const { return generation_; }

  // The probability above which the second class of the first loss's label is the answer. Like the
  // vocabularies, it comes from training. It is set before the model is shared.
  const std::optional<double>& decision_threshold() const { return decision_threshold_; }
  void set_decision_threshold(std::optional<double> threshold) { decision_threshold_ = threshold; }
  // This too comes from training.
  const Familiarity& familiarity() const { return familiarity_; }
  void set_familiarity(Familiarity familiarity) { familiarity_ = std::move(familiarity); }

  // The last node of the layer of that name. An unknown name is reported as an error in `option`.
  int Find(const std::string& name, const std::string& option = "layer") const {
    return last_node_[order_.Find(name, option)];
  }

 private:
  struct SizeTarget {
    std::string name;
    int estimates = 1;  // How many the loss takes for each of the target's values.
  };

  void AddLayer(int index);
  void AddNode(int index, const LayerConfig& config, std::vector<int> inputs);
  int FindStepsSource(const Node& node) const;
  void FindSizeTargets();
  void BlameLossForMissingSize(int index) const;
  std::optional<int64_t> SizeOfTarget(const LayerConfig& layer) const;
  void FindOutputs();

  std::shared_ptr<const ConfigFile> config_;
  LayerOrder order_;
  Encoders encoders_;
  std::vector<Node> nodes_;
  // The first and the last node of each layer of the config.
  std::vector<int> first_node_;
  std::vector<int> last_node_;
  // From a layer's name to the loss targets that its `size` can follow from.
  std::multimap<std::string, SizeTarget> size_targets_;
  // From a layer's name to a loss (its index in the config) that would give it a size, if the loss
  // had the right inputs in the right order.
  std::map<std::string, int> miswired_losses_;
  std::vector<GraphParameter> parameters_;
  std::vector<int> inputs_;
  std::vector<int> losses_;
  std::vector<int> outputs_;
  std::optional<GenerationLoop> generation_;
  std::optional<double> decision_threshold_;
  Familiarity familiarity_;
};

// Throws for the first layer whose type is missing or unknown. Call it before anything that depends
// on what other layers are, or a misspelt type would show up as an error in another layer.
void RequireKnownTypes(const ConfigFile& config);

// Lists the parameters, resolving `share` and `frozen`, and fills in each node's `parameters`.
std::vector<GraphParameter> CollectParameters(const ConfigFile& config, const LayerOrder& order,
                                              const std::vector<int>& first_node,
                                              std::vector<Node>& nodes);

}  // namespace paddle_lite
