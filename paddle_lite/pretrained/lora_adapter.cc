#include "paddle_lite/pretrained/lora_adapter.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/suggestion.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/pretrained/tensor_names.h"
#include "paddle_lite/text/pattern.h"

namespace paddle_lite {
namespace {

bool IsClassifierTensor(std::string_view name) {
  return name.starts_with("classifier.") || name.starts_with("pre_classifier.");
}

// Whether the adapter's tensor of this name belongs to a classification head.
bool IsSavedHeadTensor(const std::string& name) {
  return name.starts_with(kAdapterPrefix) && name.find(".lora_") == std::string::npos &&
         IsClassifierTensor(std::string_view(name).substr(kAdapterPrefix.size()));
}

bool EndsWithParts(const std::string& name, const std::string& parts) {
  return name == parts || name.ends_with("." + parts);
}

// The keys of the object `name` in the order of the text, which a parsed object does not keep.
std::vector<std::string> KeysAsWritten(const std::string& json, const char* name) {
  std::vector<std::string> keys;
  bool is_inside = false;
  ParseJson(json, kAdapterSettingsFile, [&](int depth, auto event, const Json& parsed) {
    if (event != Json::parse_event_t::key) return true;
    if (depth == 2 && is_inside) keys.push_back(parsed);
    if (depth == 1) is_inside = parsed == name;
    return is_inside;
  });
  return keys;
}

// A number of adapter_config.json, which regular expressions can change for some modules. As in
// peft, the first that matches wins.
class ModuleSetting {
 public:
  ModuleSetting(const Json& settings, const std::string& text, const char* key,
                const char* patterns_key)
      : usual_(settings.value(key, 8.0)) {
    for (const std::string& pattern : KeysAsWritten(text, patterns_key)) {
      exceptions_.emplace_back(fmt::format(R"(\A(?:.*\.)?(?:{})\z)", pattern),
                               settings.at(patterns_key).at(pattern).get<double>());
    }
  }

  double Of(const std::string& module) const {
    for (const auto& [pattern, value] : exceptions_) {
      if (pattern.Find(module, 0)) return value;
    }
    return usual_;
  }

 private:
  double usual_;
  std::vector<std::pair<subwords::Pattern, double>> exceptions_;
};

// Whether a list of the ends of names, or a regular expression for a whole name, names the module.
bool NamesModule(const Json& names, const std::string& module) {
  if (names.is_string())
    return subwords::Pattern(fmt::format(R"(\A(?:{})\z)", names.get<std::string>()))
        .Find(module, 0)
        .has_value();
  return std::any_of(names.begin(), names.end(), [&](const Json& name) {
    return EndsWithParts(module, name.get<std::string>());
  });
}

// peft would ignore the tensors of a module that these settings leave out.
void RequireTargeted(const Json& settings, const std::string& module) {
  const auto given = [&](const char* key) { return settings.value(key, Json()); };
  const auto require = [&](bool is_targeted, const char* key) {
    Require(is_targeted, "\"{}\" leaves out \"{}\", but the adapter has tensors for it", key,
            module);
  };
  const Json targets = given("target_modules");
  require(targets.empty() || targets == "all-linear" || NamesModule(targets, module),
          "target_modules");
  require(!NamesModule(given("exclude_modules"), module), "exclude_modules");
  const Json blocks = given("layers_to_transform");
  const auto has_module = [&](const Json& block) {
    return module.find(fmt::format(".{}.", block.dump())) != std::string::npos;
  };
  require(blocks.empty() || std::any_of(blocks.begin(), blocks.end(), has_module) ||
              std::count(targets.begin(), targets.end(), module) > 0,
          "layers_to_transform");
}

void RequireAllTargeted(const ModelFolder& adapter, const Safetensors& file) {
  constexpr std::string_view kEnd = ".lora_A.weight";
  adapter.WithJson(kAdapterSettingsFile, [&](const Json& settings) {
    for (const auto& [name, tensor] : file.tensors) {
      if (!name.starts_with(kAdapterPrefix) || !name.ends_with(kEnd)) continue;
      RequireTargeted(settings, name.substr(kAdapterPrefix.size(),
                                            name.size() - kAdapterPrefix.size() - kEnd.size()));
    }
  });
}

struct AdapterSettings {
  ModuleSetting rank;
  ModuleSetting alpha;
  bool is_rank_stabilized;  // Whether the scale is alpha / sqrt(rank), and not alpha / rank.
};

AdapterSettings ParseAdapterSettings(const Json& settings, const std::string& text) {
  const auto given = [&](const char* key) { return settings.value(key, Json()); };
  Require(given("peft_type") == "LORA", "expected the peft_type \"LORA\", got {:.60}",
          given("peft_type").dump());
  for (const char* key : {"use_dora", "modules_to_save", "bias", "lora_bias", "layer_replication",
                          "trainable_token_indices", "target_parameters", "alora_invocation_tokens",
                          "use_qalora", "use_bdlora", "arrow_config", "kasa_config"}) {
    const Json value = given(key);
    // An empty object switches a variant on, with its default options.
    const bool is_empty =
        value.empty() && !(value.is_object() && key != std::string_view("trainable_token_indices"));
    Require(is_empty || value == false || value == "none",
            "\"{}\": {:.60} is not supported; merge the adapter into its model with peft's "
            "merge_and_unload",
            key, value.dump());
  }
  // Other initialisations, such as PiSSA, also change the base model's weights.
  const Json start = given("init_lora_weights");
  Require(!start.is_string() || start == "gaussian" || start == "eva" || start == "orthogonal",
          "\"init_lora_weights\": {:.60} is not supported; convert the adapter to plain LoRA with "
          "peft's save_pretrained",
          start.dump());
  return {{settings, text, "r", "rank_pattern"},
          {settings, text, "lora_alpha", "alpha_pattern"},
          given("use_rslora") == true};
}

Tensor TakeAdapterMatrix(Safetensors& file, const std::string& name, const Shape& shape) {
  const auto found = file.tensors.extract(name);
  Require(!found.empty(), "{}: expected a tensor \"{}\", but there is none", file.path, name);
  const Tensor& tensor = found.mapped();
  Require(tensor.shape == shape && IsFloat(tensor.type),
          "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}; was the adapter "
          "trained on this model?",
          file.path, name, ToString(shape), ToString(tensor.type), ToString(tensor.shape));
  return tensor;
}

}  // namespace

void AddLora(const LoraConfig& lora, const PublishedModel& model, ModelConfig& network) {
  std::set<std::string> unmatched(lora.target().begin(), lora.target().end());
  std::set<std::string> choices;
  bool has_adapted = false;
  for (LayerConfig& layer : *network.mutable_layer()) {
    const auto adaptable = model.adaptable_layers.find(layer.name());
    if (adaptable == model.adaptable_layers.end()) continue;
    bool is_target = lora.target().empty() && layer.name().starts_with(kBlocksPrefix);
    const std::string& theirs = adaptable->second.first;
    for (const std::string& name :
         {layer.name(), theirs, ModuleNameOf(model.architecture(), theirs)}) {
      choices.insert(name.substr(name.rfind('.') + 1));
      for (const std::string& target : lora.target()) {
        if (!EndsWithParts(name, target)) continue;
        is_target = true;
        unmatched.erase(target);
      }
    }
    if (!is_target) continue;
    layer.mutable_lora()->set_rank(lora.rank());
    layer.mutable_lora()->set_alpha(lora.alpha());
    has_adapted = true;
  }
  if (!unmatched.empty()) {
    throw OptionError(
        "pretrained.lora.target",
        fmt::format("the model has no `fc` layer \"{}\" to adapt{}", *unmatched.begin(),
                    Suggest(*unmatched.begin(), {choices.begin(), choices.end()})));
  }
  RequireOption(has_adapted, "pretrained.lora", "the model's blocks have no `fc` layer to adapt");
}

void AddAdapter(const ModelFolder& adapter, PublishedModel& model, ModelConfig& network) {
  Require(!adapter.path().string().starts_with("hf:"),
          "{}: the library never downloads; give it the adapter's folder", adapter.path().string());
  Require(adapter.Has(kAdapterSettingsFile) && adapter.Has(kAdapterWeightsFile),
          "{}: expected an adapter of peft: a folder with {} and {}", adapter.path().string(),
          kAdapterSettingsFile, kAdapterWeightsFile);
  const bool has_head = FindSourceFile(network.source(0), kHeadSettingsFile) != nullptr;
  Require(has_head || !adapter.Has(kHeadSettingsFile),
          "{}: this adapter brings a head, so its base should be a folder, and not a model file",
          adapter.path().string());
  const AdapterSettings settings = adapter.WithJson(kAdapterSettingsFile, [&](Json json) {
    if (has_head) json.erase("modules_to_save");
    return ParseAdapterSettings(json, adapter.ReadText(kAdapterSettingsFile));
  });
  Safetensors file = Safetensors::OpenOnDisk(adapter.PathOf(kAdapterWeightsFile));
  std::erase_if(file.tensors,
                [&](const auto& named) { return has_head && IsSavedHeadTensor(named.first); });
  Require(!file.tensors.empty(), "{}: the adapter has no tensors", file.path);
  // transformers renames the modules of image models, so their targets may have other names.
  if (model.input == kTextLayer) RequireAllTargeted(adapter, file);
  for (LayerConfig& layer : *network.mutable_layer()) {
    const auto adaptable = model.adaptable_layers.find(layer.name());
    if (adaptable == model.adaptable_layers.end()) continue;
    const auto& [theirs, shape] = adaptable->second;
    // The adapter may have been trained on a class with a head, or on one without, and with a
    // transformers that names the layer as its file does.
    const std::string& prefix = model.architecture().base_prefix();
    const std::string renamed = ModuleNameOf(model.architecture(), theirs);
    for (const std::string& module : {prefix + renamed, renamed, prefix + theirs, theirs}) {
      const std::string stem = fmt::format("{}{}.", kAdapterPrefix, module);
      if (layer.has_lora() || !file.tensors.contains(stem + "lora_A.weight")) continue;
      const double given_rank = settings.rank.Of(module);
      Require(given_rank >= 1 && given_rank <= INT32_MAX,
              "{}: expected a rank of at least 1, got {}", adapter.PathOf(kAdapterSettingsFile),
              given_rank);
      const auto rank = static_cast<int32_t>(given_rank);
      model.tensors[layer.name() + ".lora_A.weight"] =
          TakeAdapterMatrix(file, stem + "lora_A.weight", {rank, shape.at(1)});
      model.tensors[layer.name() + ".lora_B.weight"] =
          TakeAdapterMatrix(file, stem + "lora_B.weight", {shape.at(0), rank});
      const double alpha =
          settings.alpha.Of(module) * (settings.is_rank_stabilized ? std::sqrt(rank) : 1);
      Require(alpha > 0 && alpha < 1e30, "{}: expected an alpha above 0, got {}",
              adapter.PathOf(kAdapterSettingsFile), alpha);
      layer.mutable_lora()->set_rank(rank);
      layer.mutable_lora()->set_alpha(static_cast<float>(alpha));
    }
  }
  if (file.tensors.empty()) return;
  Fail(
      "{}: tensor \"{}\" is left over; only LoRA on the linear layers below the head is supported, "
      "and only with the model that it was trained on",
      file.path, file.tensors.begin()->first);
}

Json HeadSettingsOf(const Json& config) {
  Json head = {{"problem_type", nullptr}, {kThresholdKey, nullptr}};
  for (const char* key :
       {"architectures", "id2label", "label2id", "problem_type", kTagSchemeKey, kThresholdKey}) {
    if (config.contains(key)) head[key] = config[key];
  }
  return head;
}

Json ReadHeadSettings(const std::filesystem::path& adapter) {
  const ModelFolder folder(adapter);
  if (adapter.empty() || !folder.Has(kHeadSettingsFile)) return Json::object();
  return folder.WithJson(kHeadSettingsFile, HeadSettingsOf);
}

void ReplaceHeadTensors(const ModelFolder& adapter, TensorMap& tensors) {
  std::erase_if(tensors, [](const auto& named) { return IsClassifierTensor(named.first); });
  const Safetensors file = Safetensors::OpenOnDisk(adapter.PathOf(kAdapterWeightsFile));
  for (const auto& [name, tensor] : file.tensors) {
    if (IsSavedHeadTensor(name)) tensors[name.substr(kAdapterPrefix.size())] = tensor;
  }
}

}  // namespace paddle_lite
