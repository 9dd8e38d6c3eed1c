#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "layers/layer.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/layer_order.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/network/generation_loop.h"

namespace paddle_lite {

inline constexpr int kNoNode = -1;

// A layer that is set up. A config's layer becomes one node, and one more for each of its
// `activation` and `dropout` that it does not apply itself.
struct Node {
  const LayerConfig* config = nullptr;
  int config_index = 0;
  std::string place;  // `layer "score" (add)`
  std::unique_ptr<Layer> layer;
  LayerTraits traits;
  LayerSpec spec;
  std::vector<int> inputs;           // Nodes.
  std::vector<int> parameters;       // Into Graph::parameters(), by ParameterId.
  int column = kNoNode;              // For a data layer: its place in Graph::inputs().
  const Encoder* encoder = nullptr;  // For a data layer.
  int steps_from = kNoNode;          // For a sequence: the data layer that has its lengths.

  const std::string& name() const { return config->name(); }
  const ArgumentType& type() const { return spec.output; }
  bool is_data() const { return column != kNoNode; }
  bool is_loss() const { return spec.loss != LossKind::kNone; }
};

// A parameter, once however many layers share it.
struct GraphParameter {
  std::string name;  // "hidden.weight"
  int owner = 0;     // The node whose declaration gives its shape and first values.
  const Parameter* declared = nullptr;
  bool trainable = false;
  std::optional<int32_t> padding_row;  // Present if a lookup uses it; it may be kNoRow.
};

// A checked network with all its shapes, but neither weights nor memory. It never changes.
class Graph {
 public:
  // Without `encoders`, sizes that would be learned from data have stand-ins.
  explicit Graph(const ConfigFile& config, Encoders encoders = {});

  const ConfigFile& config() const { return *config_; }
  const Encoders& encoders() const { return encoders_; }
  // Each after its inputs.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& node(int index) const { return nodes_.at(index); }
  const std::vector<GraphParameter>& parameters() const { return parameters_; }

  const std::vector<int>& inputs() const { return inputs_; }  // Data layers, in the config's order.
  const std::vector<int>& losses() const { return losses_; }
  // The config's outputs. Without any: the layers that nothing reads, or else the losses' first
  // inputs.
  const std::vector<int>& outputs() const { return outputs_; }

  const std::optional<GenerationLoop>& generation() const { return generation_; }

  // The node that gives a layer's final values. `option` is where an unknown name is reported.
  int Find(const std::string& name, const std::string& option = "layer") const {
    return last_node_[order_.Find(name, option)];
  }

 private:
  void AddLayer(int index);
  void AddNode(int index, const LayerConfig& config, std::vector<int> inputs);
  void FindSizeTargets();
  std::optional<int64_t> SizeOfTarget(const LayerConfig& layer) const;
  void FindOutputs();

  std::shared_ptr<const ConfigFile> config_;
  LayerOrder order_;
  Encoders encoders_;
  std::vector<Node> nodes_;
  std::vector<int> first_node_;  // Of each of the config's layers.
  std::vector<int> last_node_;
  // From a layer's name to the names of the loss targets that its `size` can follow from.
  std::multimap<std::string, std::string> size_targets_;
  std::vector<GraphParameter> parameters_;
  std::vector<int> inputs_;
  std::vector<int> losses_;
  std::vector<int> outputs_;
  std::optional<GenerationLoop> generation_;
};

// Throws for the first layer whose type is missing or unknown. Call it before anything that depends
// on what other layers are, or a misspelt type would show up as an error in another layer.
void RequireKnownTypes(const ConfigFile& config);

// Lists the parameters, resolving `share` and `frozen`, and fills in each node's `parameters`.
std::vector<GraphParameter> CollectParameters(const ConfigFile& config, const LayerOrder& order,
                                              const std::vector<int>& first_node,
                                              std::vector<Node>& nodes);

}  // namespace paddle_lite
