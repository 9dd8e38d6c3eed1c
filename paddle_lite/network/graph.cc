#include "paddle_lite/network/graph.h"

#include <algorithm>

namespace paddle_lite {
namespace {

void RefuseUnusedOptions(const LayerConfig& config, const LayerSpec& spec) {
  const bool has_floats = !spec.output.ids && spec.loss == LossKind::kNone;
  for (const std::string& option : SetOptions(config)) {
    // A block passes these to all its layers, without knowing which have parameters.
    if (config.inherits_options() &&
        (option == "share" || option == "frozen" || option == "learning_rate_scale"))
      continue;
    const bool applies = option == "inherits_options" || option == "name" || option == "type" ||
                         option == "input" || option == config.type() ||
                         spec.options.contains(option) ||
                         (has_floats && (option == "activation" || option == "dropout"));
    RequireOption(applies, option,
                  "\"{0}\" does not apply to this layer; "
                  "`paddle_trainer layers {1}` lists the options that do",
                  option, config.type());
  }
}

}  // namespace

void RequireKnownTypes(const ConfigFile& config) {
  const auto& layers = config.proto().model().layer();
  for (int index = 0; index < layers.size(); ++index) {
    WithinLayer(config, index, [&] {
      RequireOption(layers[index].has_type(), "", "expected a type, such as `type: \"fc\"`");
      LayerRegistry::Get().Find(layers[index].type());
    });
  }
}

Graph::Graph(const ConfigFile& config, Encoders encoders)
    : config_(config.shared_from_this()),
      order_(config),
      encoders_(std::move(encoders)),
      first_node_(order_.sorted().size()),
      last_node_(order_.sorted().size(), kNoNode) {
  RequireKnownTypes(config);
  const auto& layers = config.proto().model().layer();
  for (int index = 0; index < layers.size(); ++index) {
    if (layers[index].has_share())
      WithinLayer(config, index, [&] { order_.Find(layers[index].share(), "share"); });
  }
  if (encoders_.empty()) encoders_ = MakeEncoders(config);
  FindSizeTargets();
  // Data layers are set up first, so that a layer can take its size from the target of its loss.
  std::vector<int> sorted = order_.sorted();
  std::ranges::stable_partition(sorted, [&](int index) { return layers[index].input().empty(); });
  for (const int index : sorted) {
    WithinLayer(config, index, [&] { AddLayer(index); });
    BlameLossForMissingSize(index);
  }
  for (const int index : first_node_) {
    if (nodes_[index].is_loss()) losses_.push_back(index);
    if (!nodes_[index].traits.is_data) continue;
    nodes_[index].column = static_cast<int>(inputs_.size());
    nodes_[index].encoder = encoders_.at(nodes_[index].name()).get();
    inputs_.push_back(index);
  }
  parameters_ = CollectParameters(config, order_, first_node_, nodes_);
  config.Within("model", "", [&] { FindOutputs(); });
  if (config.proto().model().has_generation())
    config.Within("model.generation", "generation: ", [&] { generation_ = CloseLoop(*this); });
}

void Graph::AddLayer(int index) {
  const LayerConfig& config = config_->proto().model().layer(index);
  std::vector<int> inputs;
  for (const std::string& name : config.input()) {
    RequireOption(
        !nodes_[Find(name)].is_loss(), fmt::format("input[{}]", inputs.size()),
        "\"{}\" is a loss, which no layer can read; losses are added up by their loss_weight",
        name);
    inputs.push_back(Find(name));
  }
  first_node_[index] = static_cast<int>(nodes_.size());
  LayerConfig described = config;
  if (TraitsOf(config).is_data) encoders_.at(config.name())->Describe(*described.mutable_data());
  AddNode(index, described, std::move(inputs));
  const std::set<std::string> taken = nodes_.back().spec.options;
  RefuseUnusedOptions(config, nodes_.back().spec);

  const auto append = [&](const std::string& type) {
    LayerConfig follower;
    follower.set_type(type);
    follower.set_dropout(config.dropout());
    AddNode(index, follower, {static_cast<int>(nodes_.size()) - 1});
  };
  if (config.has_activation() && !taken.contains("activation") &&
      ParseActivation(config.activation()) != Activation::kNone) {
    append(config.activation());
  }
  if (config.has_dropout() && !taken.contains("dropout")) append("dropout");
  last_node_[index] = static_cast<int>(nodes_.size()) - 1;
}

void Graph::AddNode(int index, const LayerConfig& config, std::vector<int> inputs) {
  Node node{.config = &config_->proto().model().layer(index), .config_index = index};
  node.place = DescribeLayer(*node.config);
  const LayerEntry& entry = LayerRegistry::Get().Find(config.type());
  node.layer = entry.create();
  node.traits = entry.traits;

  std::vector<NamedType> types;
  types.reserve(inputs.size());
  for (const int input : inputs) {
    RequireOption(!nodes_[input].type().may_be_ignored || node.traits.skips_ignored_ids,
                  fmt::format("input[{}]", types.size()),
                  "\"{}\" has ids only for the answers of a chat, so only linear_cross_entropy and "
                  "softmax_cross_entropy can read it",
                  nodes_[input].name());
    types.push_back({nodes_[input].name(), nodes_[input].type()});
  }
  LayerSetup setup(config, std::move(types),
                   config.has_size() ? std::nullopt : SizeOfTarget(config));
  node.layer->Setup(setup);
  node.spec = setup.spec();
  if (node.traits.is_data)
    node.spec.output.may_be_ignored = encoders_.at(node.name())->traits().gives_ignored_ids;

  node.inputs = std::move(inputs);
  node.steps_from = FindStepsSource(node);
  nodes_.push_back(std::move(node));
}

// `node` is about to be appended to the nodes. The lengths of sequences from data are checked for
// each batch, but fixed lengths can be checked here.
int Graph::FindStepsSource(const Node& node) const {
  int source = kNoNode;
  int fixed_input = kNoNode;
  const auto fixed_length = [&](int input) {
    return nodes_[nodes_[input].steps_from].spec.fixed_length;
  };
  for (const int input : node.inputs) {
    if (!nodes_[input].type().sequence) continue;
    if (source == kNoNode) source = nodes_[input].steps_from;
    const int64_t length = fixed_length(input);
    if (length == 0) continue;
    const int64_t limit = node.spec.receptive_field.max_steps;
    Require(limit == 0 || length <= limit,
            "expected at most {} steps, as max_length says, but \"{}\" has {}", limit,
            nodes_[input].name(), length);
    if (fixed_input == kNoNode) fixed_input = input;
    Require(length == fixed_length(fixed_input),
            "expected sequences of one length, but \"{}\" has {} steps and \"{}\" has {}",
            nodes_[fixed_input].name(), fixed_length(fixed_input), nodes_[input].name(), length);
  }
  if (!node.type().sequence) return kNoNode;
  if (source != kNoNode) return source;
  Require(node.traits.is_data || node.spec.fixed_length > 0,
          "the output is a sequence and no input is, so Setup should call SetFixedLengthOutput");
  return static_cast<int>(nodes_.size());
}

void Graph::FindSizeTargets() {
  const auto& layers = config_->proto().model().layer();
  std::map<std::string, std::string> targets_of_weight_owners;
  for (int index = 0; index < layers.size(); ++index) {
    const LayerConfig& loss = layers[index];
    if (TraitsOf(loss).compares_with_target != LossKind::kNone && !loss.input().empty()) {
      if (!ComparesWithTarget(loss)) {
        miswired_losses_.emplace(loss.input(0), index);
      } else if (TraitsOf(layers[order_.Find(loss.input(0), "input")]).is_data) {
        miswired_losses_.emplace(loss.input(1), index);
      }
    }
    if (ComparesWithTarget(loss)) {
      const LayerConfig* sized = &layers[order_.Find(loss.input(0), "input")];
      while (TraitsOf(*sized).passes_size_on && !sized->input().empty())
        sized = &layers[order_.Find(sized->input(0), "input")];
      size_targets_.emplace(
          sized->name(),
          SizeTarget{loss.input(1), std::max(1, loss.quantile_loss().levels_size())});
    }
    if (!TraitsOf(loss).owns_output_weights || loss.input_size() != 2) continue;
    targets_of_weight_owners.emplace(loss.name(), loss.input(1));
    if (loss.has_share()) size_targets_.emplace(loss.share(), SizeTarget{loss.input(1)});
  }
  for (const LayerConfig& layer : layers) {
    const auto owner = targets_of_weight_owners.find(layer.share());
    if (owner != targets_of_weight_owners.end())
      size_targets_.emplace(layer.name(), SizeTarget{owner->second});
  }
}

std::optional<int64_t> Graph::SizeOfTarget(const LayerConfig& layer) const {
  for (auto [next, end] = size_targets_.equal_range(layer.name()); next != end; ++next) {
    if (Find(next->second.name) == kNoNode) continue;  // The target is not set up yet.
    const ArgumentType& target = nodes_[Find(next->second.name)].type();
    return target.ids ? target.ids->count : target.width() * next->second.estimates;
  }
  // A placeholder gets the layer through its Setup, so that BlameLossForMissingSize is reached.
  if (miswired_losses_.contains(layer.name()) && !size_targets_.contains(layer.name())) return 1;
  return std::nullopt;
}

void Graph::BlameLossForMissingSize(int index) const {
  const Node& node = nodes_[first_node_[index]];
  const auto loss = miswired_losses_.find(node.name());
  if (loss == miswired_losses_.end() || size_targets_.contains(node.name())) return;
  WithinLayer(*config_, loss->second, [&] {
    RequireOption(
        node.config->has_size() || !node.spec.options.contains("size"), "input",
        "expected two inputs, \"{0}\" and then its target, because \"{0}\" takes its size "
        "from the target",
        node.name());
  });
}

void Graph::FindOutputs() {
  std::vector<bool> is_output(nodes_.size(), false);
  const auto add = [&](int index) {
    if (!is_output[index]) outputs_.push_back(index);
    is_output[index] = true;
  };
  const auto& names = config_->proto().model().output();
  for (int i = 0; i < names.size(); ++i)
    add(last_node_[order_.Find(names[i], fmt::format("output[{}]", i))]);
  if (!outputs_.empty()) return;

  std::vector<bool> is_read(nodes_.size(), false);
  for (const Node& each : nodes_) {
    for (const int input : each.inputs) is_read[input] = true;
  }
  for (const int index : last_node_) {
    if (!is_read[index] && !nodes_[index].is_loss() && !nodes_[index].is_data()) add(index);
  }
  if (!outputs_.empty()) return;
  for (const int loss : losses_) add(nodes_[loss].inputs[0]);
}

}  // namespace paddle_lite
