// The `pretrained` layer, which stands for a whole published model inside a config.

#include <algorithm>

#include "layers/traits.h"
#include "paddle_lite/config/layer_order.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/text_rules.h"

namespace paddle_lite {
namespace {

bool IsPretrained(const LayerConfig& layer) { return layer.type() == kPretrainedType; }

void CheckPretrainedOptions(const LayerConfig& layer) {
  static const std::set<std::string> kOptions = {
      "name",  "type",   "input",   "pretrained",         "activation", "inherits_options",
      "share", "frozen", "dropout", "learning_rate_scale"};
  for (const std::string& option : SetOptions(layer))
    RequireOption(kOptions.contains(option), option, "\"{}\" does not apply to this layer", option);
  RequireOption(layer.input_size() == 1, "input", "expected 1 input, got {}", layer.input_size());
  RequireOption(
      layer.inherits_options() || !layer.frozen() || !layer.pretrained().has_train_top_blocks(),
      "frozen", "give either `frozen` or `train_top_blocks`");
  RequireOption(layer.inherits_options() || !layer.frozen() || !layer.pretrained().has_lora(),
                "frozen", "give either `frozen` or `lora`, which freezes the model's own weights");
}

// The layers that `output` needs, in their own order. With `generates`, they include a language
// model's head and sampler.
std::vector<const LayerConfig*> LayersBehind(const PublishedModel& model, const std::string& output,
                                             bool generates) {
  const LayerOrder order(*model.config);
  const auto& layers = model.network().layer();
  std::vector<bool> needed(layers.size(), false);
  needed[order.Find(output, "pretrained.output")] = true;
  if (generates) needed[order.Find(model.network().generation().from(), "from")] = true;
  std::vector<const LayerConfig*> behind;
  for (auto index = order.sorted().rbegin(); index != order.sorted().rend(); ++index) {
    if (!needed[*index]) continue;
    behind.push_back(&layers[*index]);
    for (const std::string& input : layers[*index].input())
      needed[order.Find(input, "input")] = true;
  }
  std::ranges::reverse(behind);
  return behind;
}

// How many of `layers`, from the first on, training leaves as they are.
size_t CountFrozenLayers(const LayerConfig& owner, const std::vector<const LayerConfig*>& layers) {
  if (owner.frozen()) return layers.size();
  if (!owner.pretrained().has_train_top_blocks()) return 0;
  std::vector<size_t> block_starts;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (layers[i]->name().starts_with(fmt::format("{}{}.", kBlocksPrefix, block_starts.size())))
      block_starts.push_back(i);
  }
  const int count = owner.pretrained().train_top_blocks();
  CheckedOption("pretrained.train_top_blocks", count,
                count > 0 && count <= std::ssize(block_starts),
                fmt::format("from 1 to {}", block_starts.size()));
  return block_starts[block_starts.size() - count];
}

class ModelInserter {
 public:
  ModelInserter(const ConfigFile& config, const ConfigOptions& options)
      : config_(config), options_(options), order_(config), proto_(config.proto()) {}

  std::shared_ptr<const ConfigFile> Run() {
    // Each of the config's layers keeps its position, and the published ones are appended.
    for (int index = 0; index < written().layer_size(); ++index) {
      if (IsPretrained(written().layer(index))) WithinLayer(config_, index, [&] { Insert(index); });
    }
    EndTextsWhereGenerationStops(written(), *proto_.mutable_model());
    return std::make_shared<ConfigFile>(config_.shared_from_this(), std::move(proto_),
                                        std::move(owners_), std::move(tensors_));
  }

 private:
  const ModelConfig& written() const { return config_.proto().model(); }

  // The layer whose weights layer number `index` uses: itself, or the one that it shares.
  const LayerConfig& OwnerOf(int index) const {
    const LayerConfig& layer = written().layer(index);
    if (!layer.has_share()) return layer;
    const LayerConfig& owner = written().layer(order_.Find(layer.share(), "share"));
    RequireOption(IsPretrained(owner) && !owner.has_share(), "share",
                  "expected a pretrained layer that has weights of its own, got {}",
                  DescribeLayer(owner));
    const PretrainedConfig& own = layer.pretrained();
    RequireOption(!own.has_model() || own.model() == owner.pretrained().model(), "pretrained.model",
                  "a layer that shares \"{}\" has that layer's model", owner.name());
    RequireOption(layer.inherits_options() ||
                      !(own.has_train_top_blocks() || own.has_lora() || own.has_adapter() ||
                        layer.has_frozen() || layer.has_learning_rate_scale()),
                  "share", "how shared weights are trained is set on \"{}\" alone", owner.name());
    return owner;
  }

  PublishedModel ReadModel(const LayerConfig& owner, const LayerConfig& input) const {
    const PretrainedConfig& config = owner.pretrained();
    const std::filesystem::path base = config_.origin().parent_path();
    // A path in the config starts at the config's folder, and one from the caller does not.
    const auto locate = [&](const std::string& callers, const std::string& own) {
      std::string name = callers.empty() ? own : callers;
      if (callers.empty() && !own.empty() && !own.starts_with("hf:")) name = (base / own).string();
      return options_.fetch_model && !name.empty() ? options_.fetch_model(name)
                                                   : std::filesystem::path(name);
    };
    RequireOption(!options_.pretrained.empty() || !config.model().empty(), "pretrained",
                  "expected a model, as in `pretrained {{ model: \"hf:ORG/NAME\" }}`");
    return PublishedModel::Read(
        locate(options_.pretrained, config.model()),
        {.architecture = config.has_architecture() ? base / config.architecture() : "",
         .input = &input.data(),
         .chat_format = options_.chat_format,
         .adapter = locate(options_.adapter, config.adapter()),
         .lora = config.has_lora() ? &config.lora() : nullptr});
  }

  // A loss that names the pretrained layer in `share` gets the weight of its head. Returns whether
  // there is such a loss.
  bool ShareHeadWithLosses(const PublishedModel& model, const std::string& name) {
    bool is_shared = false;
    for (int index = 0; index < written().layer_size(); ++index) {
      const LayerConfig& loss = written().layer(index);
      if (loss.share() != name || !TraitsOf(loss).owns_output_weights) continue;
      Require(model.network().has_generation(),
              "{} shares the model's head, but this is not a language model", DescribeLayer(loss));
      proto_.mutable_model()->mutable_layer(index)->set_share(name + "." + kLogitsLayer);
      is_shared = true;
    }
    return is_shared;
  }

  // The config's own `generation` may change single options, or replace the whole loop.
  void AdoptGeneration(const PublishedModel& model, const std::string& prefix,
                       const std::string& feed) {
    ModelConfig& network = *proto_.mutable_model();
    if (network.generation().has_from()) return;
    GenerationConfig generation = model.network().generation();
    generation.set_from(prefix + generation.from());
    generation.set_feed(feed);
    if (!network.generation().end_id().empty()) generation.clear_end_id();
    generation.MergeFrom(network.generation());
    *network.mutable_generation() = generation;
    if (network.output().empty()) network.add_output(prefix + kLogitsLayer);
  }

  // The config's data layer takes the place of the model's own, with its tokenizer or image size.
  void AdoptInput(const PublishedModel& model, const LayerConfig& published, int index) {
    LayerConfig& input = *proto_.mutable_model()->mutable_layer(index);
    bool agrees = adopted_inputs_.insert(index).second ||
                  input.data().SerializeAsString() == published.data().SerializeAsString();
    *input.mutable_data() = published.data();
    if (const auto found = model.tensors.find(model.input + ".tokenizer");
        found != model.tensors.end()) {
      const Tensor& own =
          tensors_.emplace(input.name() + ".tokenizer", found->second).first->second;
      agrees = agrees && own.view() == found->second.view();
    }
    RequireOption(agrees, "input",
                  "another model reads \"{}\" and prepares it differently; give each its own data "
                  "layer",
                  input.name());
  }

  // A published head's scores are in the order of its own labels, so the config's must be too.
  void AdoptLabels(const PublishedModel& model, const std::string& logits) {
    const auto names = model.tensors.find(fmt::format("{}.vocabulary", kLabelLayer));
    for (const LayerConfig& loss : written().layer()) {
      if (names == model.tensors.end() || !ComparesWithTarget(loss) || loss.input(0) != logits)
        continue;
      const DataLayerConfig& target = written().layer(order_.Find(loss.input(1), "input")).data();
      if (target.has_label() || target.has_tags())
        tensors_[loss.input(1) + ".vocabulary"] = names->second;
    }
  }

  void TakeTensors(const PublishedModel& model, const std::string& layer,
                   const std::string& prefix) {
    for (auto named = model.tensors.lower_bound(layer + ".");
         named != model.tensors.end() && named->first.starts_with(layer + "."); ++named) {
      tensors_[prefix + named->first] = named->second;
    }
  }

  void Insert(int index) {
    const LayerConfig& layer = written().layer(index);
    CheckPretrainedOptions(layer);
    const LayerConfig& owner = OwnerOf(index);
    const int input_index = order_.Find(layer.input(0), "input");
    const LayerConfig& input = written().layer(input_index);
    RequireOption(TraitsOf(input).is_data, "input", "expected a data layer, got {}",
                  DescribeLayer(input));
    const PublishedModel model = ReadModel(owner, input);
    const PretrainedConfig& choice = (layer.pretrained().has_output() ? layer : owner).pretrained();
    const std::string output =
        choice.has_output() ? choice.output() : model.architecture().features();
    const bool generates = ShareHeadWithLosses(model, layer.name()) ||
                           (model.network().has_generation() && output == kLogitsLayer);
    const std::vector<const LayerConfig*> layers = LayersBehind(model, output, generates);
    const bool has_lora = std::ranges::any_of(model.network().layer(), &LayerConfig::has_lora);
    const size_t frozen_count = CountFrozenLayers(owner, layers);

    const std::string prefix = layer.name() + ".";
    const auto renamed = [&](const std::string& name) {
      return name == model.input ? input.name() : prefix + name;
    };
    for (size_t i = 0; i < layers.size(); ++i) {
      const LayerConfig& published = *layers[i];
      if (published.name() == model.input) {
        AdoptInput(model, published, input_index);
        continue;
      }
      LayerConfig& copy = *proto_.mutable_model()->add_layer() = published;
      owners_.push_back(index);
      copy.set_name(renamed(published.name()));
      for (std::string& name : *copy.mutable_input()) name = renamed(name);
      if (copy.data().subwords().has_token_types_of())
        copy.mutable_data()->mutable_subwords()->set_token_types_of(input.name());
      // Frozen layers run as they do in prediction, so their results can be kept between epochs.
      if (i < frozen_count && copy.has_dropout()) copy.set_dropout(0);
      if (!model.layers_with_parameters.contains(published.name())) continue;
      // New LoRA matrices change nothing until they are trained.
      if (i < frozen_count && !model.tensors.contains(published.name() + ".lora_A.weight"))
        copy.clear_lora();
      if (published.has_share() || &owner != &layer) {
        copy.set_share(owner.name() + "." +
                       (published.has_share() ? published.share() : published.name()));
        continue;
      }
      if (i < frozen_count || (has_lora && !copy.has_lora())) copy.set_frozen(true);
      if (layer.has_learning_rate_scale())
        copy.set_learning_rate_scale(layer.learning_rate_scale());
      TakeTensors(model, published.name(), prefix);
    }
    if (output == kLogitsLayer) AdoptLabels(model, layer.name());
    if (generates) AdoptGeneration(model, prefix, input.name());

    PublishedSource& source = *proto_.mutable_model()->add_source() = model.network().source(0);
    source.set_layer_prefix(prefix);
    source.clear_search();  // The config's own data layers and loss say how it is searched.
    LayerConfig& alias = *proto_.mutable_model()->mutable_layer(index);
    alias.set_type("identity");
    alias.set_input(0, renamed(output));
    alias.clear_pretrained();
    alias.clear_share();
    alias.clear_frozen();
    alias.clear_learning_rate_scale();
  }

  const ConfigFile& config_;
  const ConfigOptions& options_;
  const LayerOrder order_;
  TrainerConfig proto_;
  std::vector<int> owners_;  // For each appended layer, the pretrained layer that it is part of.
  TensorMap tensors_;
  std::set<int> adopted_inputs_;
};

}  // namespace

std::shared_ptr<const ConfigFile> InsertPublishedModels(std::shared_ptr<const ConfigFile> config,
                                                        const ConfigOptions& options) {
  if (config->proto().has_architecture())
    config->FailAt(
        "architecture",
        "this is an architecture's template; name it in `pretrained { architecture: ... }`");
  if (std::ranges::any_of(config->proto().model().layer(), IsPretrained))
    return ModelInserter(*config, options).Run();
  for (const std::string& given : {options.pretrained, options.adapter, options.chat_format}) {
    Require(given.empty(), "{}: the config has no pretrained layer to use {} for",
            config->origin().string(), given);
  }
  return config;
}

}  // namespace paddle_lite
