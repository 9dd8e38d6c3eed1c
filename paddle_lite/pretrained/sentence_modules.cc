#include "paddle_lite/pretrained/sentence_modules.h"

#include <algorithm>
#include <optional>

#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

struct PoolingMode {
  std::string_view name;
  std::string_view flag;  // Older files have a flag for each mode, in place of its name.
  SequencePoolConfig::Type pooling;
};

// In the order in which sentence-transformers concatenates the modes that are flagged.
constexpr std::array<PoolingMode, 4> kPoolingModes = {{
    {"cls", "pooling_mode_cls_token", SequencePoolConfig::FIRST},
    {"max", "pooling_mode_max_tokens", SequencePoolConfig::MAX},
    {"mean", "pooling_mode_mean_tokens", SequencePoolConfig::MEAN},
    {"lasttoken", "pooling_mode_lasttoken", SequencePoolConfig::LAST},
}};

struct TorchActivation {
  std::string_view ours;
  std::string_view theirs;
};

constexpr std::array<TorchActivation, 6> kTorchActivations = {{
    {"", "torch.nn.modules.linear.Identity"},
    {"tanh", "torch.nn.modules.activation.Tanh"},
    {"relu", "torch.nn.modules.activation.ReLU"},
    {"gelu", "torch.nn.modules.activation.GELU"},
    {"silu", "torch.nn.modules.activation.SiLU"},
    {"sigmoid", "torch.nn.modules.activation.Sigmoid"},
}};

// Throws if `settings` gives any of the keys of `usual` another value than it has there. A missing,
// null or empty value counts as the usual one.
void RequireUsualValues(const Json& settings, const Json& usual) {
  for (const auto& [key, value] : usual.items()) {
    const Json given = settings.value(key, Json());
    Require(given.empty() || given == value, "unsupported {} {}", key, given.dump());
  }
}

// Modules may be wired to other features than the sentence's embedding.
void RequireUsualWiring(const Json& settings) {
  RequireUsualValues(settings, {{"module_input_name", "sentence_embedding"},
                                {"module_output_name", "sentence_embedding"}});
}

std::vector<SequencePoolConfig::Type> ReadPoolingModes(const Json& settings) {
  std::vector<SequencePoolConfig::Type> modes;
  if (settings.contains("pooling_mode")) {
    for (const Json& name : settings["pooling_mode"]) {
      const auto* mode =
          std::ranges::find(kPoolingModes, name.get<std::string>(), &PoolingMode::name);
      Require(mode != kPoolingModes.end(), "unsupported pooling_mode {}", name.dump());
      modes.push_back(mode->pooling);
    }
  } else {
    for (const auto& [key, value] : settings.items()) {
      Require(!key.starts_with("pooling_mode_") || !value.get<bool>() ||
                  std::ranges::count(kPoolingModes, key, &PoolingMode::flag) > 0,
              "\"{}\" is not supported", key);
    }
    for (const PoolingMode& mode : kPoolingModes) {
      if (settings.value(std::string(mode.flag), false)) modes.push_back(mode.pooling);
    }
  }
  if (modes.empty()) modes.push_back(SequencePoolConfig::MEAN);
  return modes;
}

// Calls `body` with config_sentence_transformers.json, or with an empty object in its place.
template <typename Body>
auto WithModelSettings(const ModelFolder& folder, const Body& body) {
  return folder.Has(kModelSettingsFile) ? folder.WithJson(kModelSettingsFile, body)
                                        : body(Json::object());
}

// The first of these prompts that the model has. One that is null is empty.
std::optional<std::string> FindNamedPrompt(const Json& settings,
                                           const std::vector<std::string>& names) {
  const Json prompts = settings.value("prompts", Json());
  for (const std::string& name : names) {
    if (prompts.contains(name))
      return prompts[name].is_null() ? "" : prompts[name].get<std::string>();
  }
  return std::nullopt;
}

// Empty if the model puts nothing in front of a text unless it is asked to.
std::string DefaultPrompt(const Json& settings) {
  const Json name = settings.value("default_prompt_name", Json());
  if (name.is_null()) return "";
  const std::optional<std::string> prompt = FindNamedPrompt(settings, {name.get<std::string>()});
  Require(prompt || name == "query" || name == "document",
          "the default_prompt_name {:.60} is not among the prompts", name.dump());
  return prompt.value_or("");
}

// The number of values that are kept of each embedding, or 0 for all.
int32_t TruncatedSize(const Json& settings) {
  const Json size = settings.value("truncate_dim", Json());
  Require(size.is_null() || (size.is_number_integer() && size > 0 && size <= INT32_MAX),
          "expected a truncate_dim above 0, got {:.60}", size.dump());
  return size.is_null() ? 0 : size.get<int32_t>();
}

// The Transformer module may hand other inputs to the model than the bare text, and take other
// outputs from it than the last hidden states. A CrossEncoder's takes the logits.
void RequireUsualTransformer(const Json& settings, bool is_embedder) {
  Json usual = {{"transformer_task", "feature-extraction"},
                {"module_output_name", "token_embeddings"}};
  if (!is_embedder) usual.clear();
  for (const char* key : {"model_args", "model_kwargs", "config_args", "config_kwargs",
                          "tokenizer_args", "processor_kwargs", "processing_kwargs", "query_length",
                          "document_length", "query_expansion", "tokenizer_name_or_path"}) {
    usual[key] = nullptr;
  }
  RequireUsualValues(settings, usual);
  const Json modalities = settings.value("modality_config", Json());
  Require(
      !modalities.contains("message"),
      "unsupported modality_config with \"message\", which puts each text into the chat template");
  if (!is_embedder || modalities.empty()) return;
  const Json hidden_states = {{"method", "forward"}, {"method_output_name", "last_hidden_state"}};
  Require(modalities.value("text", Json()) == hidden_states,
          "unsupported modality_config {:.200}; expected the last_hidden_state of \"text\"",
          modalities.dump());
}

// Appends layers to a model, each reading the one before.
class ModuleChain {
 public:
  ModuleChain(std::string hidden, ModelConfig& model, TensorMap& tensors)
      : last_(std::move(hidden)), model_(model), tensors_(tensors) {}

  LayerConfig& Append(const std::string& name, const std::string& type) {
    return AppendLayer(model_, name, type, {std::exchange(last_, name)});
  }

  // How many steps a prompt has is filled in later, when the prompt is known.
  void AddPooling(const std::vector<SequencePoolConfig::Type>& modes, bool includes_prompt) {
    const std::string hidden = last_;
    std::vector<std::string> parts;
    for (const SequencePoolConfig::Type mode : modes) {
      last_ = hidden;
      parts.push_back(modes.size() == 1 ? "pooling" : fmt::format("pooling.{}", parts.size()));
      SequencePoolConfig& pool = *Append(parts.back(), "sequence_pool").mutable_sequence_pool();
      pool.set_type(mode);
      if (!includes_prompt) pool.set_skip(0);
    }
    if (parts.size() > 1)
      Append("pooling", "concat").mutable_input()->Assign(parts.begin(), parts.end());
  }

  void AddDense(const ModelFolder& module, const std::string& name) {
    const std::string input = last_;
    LayerConfig& layer = Append(name, "fc");
    const bool has_residual = module.WithJson("config.json", [&](const Json& settings) {
      RequireUsualWiring(settings);
      layer.set_size(settings.at("out_features"));
      layer.set_bias(settings.value("bias", true));
      const std::string function =
          settings.value("activation_function", "torch.nn.modules.activation.Tanh");
      const auto* found = std::ranges::find(kTorchActivations, function, &TorchActivation::theirs);
      Require(found != kTorchActivations.end(), "unsupported activation_function \"{}\"", function);
      if (!found->ours.empty()) layer.set_activation(std::string(found->ours));
      return settings.value("use_residual", false);
    });
    TensorMap weights = module.ReadTensors();
    TakeWeights(module, "linear", weights, layer.bias());
    if (has_residual) {
      last_ = input;
      // An input of another size is projected before it is added.
      if (weights.contains("residual.weight")) {
        LayerConfig& projection = Append(name + ".residual", "fc");
        projection.set_size(layer.size());
        projection.set_bias(false);
        TakeWeights(module, "residual", weights, /*has_bias=*/false);
      }
      Append(name + ".sum", "add").add_input(name);
    }
    RequireNoneLeft(module, weights);
  }

  void AddLayerNorm(const ModelFolder& module, const std::string& name) {
    Append(name, "layer_norm");
    TensorMap weights = module.ReadTensors();
    TakeWeights(module, "norm", weights, /*has_bias=*/true);
    RequireNoneLeft(module, weights);
  }

 private:
  // Moves the weights of the module's part `theirs` to the last layer.
  void TakeWeights(const ModelFolder& module, const char* theirs, TensorMap& weights,
                   bool has_bias) {
    for (const std::string leaf : {"weight", "bias"}) {
      if (leaf == "bias" && !has_bias) continue;
      const auto tensor = weights.extract(fmt::format("{}.{}", theirs, leaf));
      Require(!tensor.empty(), "{}: expected a tensor \"{}.{}\", but there is none",
              module.path().string(), theirs, leaf);
      tensors_[fmt::format("{}.{}", last_, leaf)] = tensor.mapped();
    }
  }

  static void RequireNoneLeft(const ModelFolder& module, const TensorMap& weights) {
    if (!weights.empty())
      Fail("{}: tensor \"{}\" is left over", module.path().string(), weights.begin()->first);
  }

  std::string last_;
  ModelConfig& model_;
  TensorMap& tensors_;
};

// The type, such as "Pooling", and the folder of each module after the encoder.
std::vector<std::pair<std::string, ModelFolder>> ListModules(const ModelFolder& folder) {
  return folder.WithJson(kModulesFile, [&](const Json& file) {
    std::vector<std::pair<std::string, ModelFolder>> modules;
    size_t position = 0;
    for (const Json& entry : file) {
      const std::string full_type = entry.at("type");
      const std::string type = full_type.substr(full_type.rfind('.') + 1);
      const std::string path = entry.at("path");
      const bool is_expected = position == 0   ? type == "Transformer" && path.empty()
                               : position == 1 ? type == "Pooling"
                                               : type == "Dense" || type == "Normalize" ||
                                                     type == "LayerNorm" || type == "Dropout";
      Require(full_type.starts_with("sentence_transformers.") && is_expected,
              "unsupported module \"{}\" in \"{}\"; expected a Transformer in the model's own "
              "folder, then Pooling, and then any Dense, LayerNorm, Dropout and Normalize",
              full_type, path);
      if (position++ > 0) modules.emplace_back(type, folder.Subfolder(path));
    }
    return modules;
  });
}

}  // namespace

// A CrossEncoder has a modules.json too, but its head is that of its config.json.
bool HasSentenceModules(const ModelFolder& folder) {
  return folder.Has(kModulesFile) &&
         folder.WithJson(kModulesFile, [](const Json& modules) { return modules.size() > 1; });
}

void AddSentenceModules(const ModelFolder& folder, const std::string& hidden, ModelConfig& model,
                        TensorMap& tensors) {
  ModuleChain chain(hidden, model, tensors);
  std::vector<std::pair<std::string, ModelFolder>> modules;
  if (HasSentenceModules(folder)) modules = ListModules(folder);
  if (modules.empty()) chain.AddPooling({SequencePoolConfig::MEAN}, /*includes_prompt=*/true);
  for (size_t i = 0; i < modules.size(); ++i) {
    const auto& [type, module] = modules[i];
    if (type == "Pooling") {
      module.WithJson("config.json", [&](const Json& settings) {
        chain.AddPooling(ReadPoolingModes(settings), settings.value("include_prompt", true));
      });
    } else if (type == "Dense") {
      chain.AddDense(module, fmt::format("dense{}", i));
    } else if (type == "LayerNorm") {
      chain.AddLayerNorm(module, fmt::format("norm{}", i));
    } else if (type == "Normalize") {
      if (module.Has("config.json")) module.WithJson("config.json", RequireUsualWiring);
      chain.Append(fmt::format("normalize{}", i), "row_l2_norm");
    }
  }
  const int32_t size = WithModelSettings(folder, TruncatedSize);
  LayerConfig& embedding = chain.Append("embedding", size > 0 ? "truncate" : "identity");
  if (size > 0) embedding.set_size(size);
}

void RemoveSentenceModules(ModelConfig& model, TensorMap& tensors) {
  auto& layers = *model.mutable_layer();
  const auto first = std::ranges::find_if(layers, [](const LayerConfig& layer) {
    return layer.name() == "pooling" || layer.name() == "pooling.0";
  });
  for (auto layer = first; layer != layers.end(); ++layer) {
    std::erase_if(tensors, [start = layer->name() + "."](const auto& named) {
      return named.first.starts_with(start);
    });
  }
  layers.erase(first, layers.end());
}

Json PoolingSettings(SequencePoolConfig::Type pooling, int64_t size) {
  Require(std::ranges::count(kPoolingModes, pooling, &PoolingMode::pooling) > 0,
          "sentence-transformers has no {} pooling", SequencePoolConfig::Type_Name(pooling));
  Json settings = {{"word_embedding_dimension", size}};  // Every version reads the older form.
  for (const PoolingMode& mode : kPoolingModes)
    settings[std::string(mode.flag)] = mode.pooling == pooling;
  return settings;
}

Json DenseSettings(const LayerConfig& layer, int64_t input_size, int64_t size) {
  const auto* found =
      std::ranges::find(kTorchActivations, layer.activation(), &TorchActivation::ours);
  Require(found != kTorchActivations.end(), "sentence-transformers has no activation \"{}\"",
          layer.activation());
  return {{"in_features", input_size},
          {"out_features", size},
          {"bias", layer.bias()},
          {"activation_function", found->theirs}};
}

void AddSearchVector(const ModelFolder& folder, ModelConfig& model) {
  const bool compares_by_dot = WithModelSettings(folder, [](const Json& settings) {
    return settings.value("similarity_fn_name", Json()) == "dot";
  });
  AppendLayer(model, kSearchLayer, compares_by_dot ? "identity" : "row_l2_norm", {kEmbeddingLayer});
}

void ApplySearchSettings(const ModelFolder& folder, PublishedSource& source) {
  source.clear_search();
  RecordSourceFile(folder, kModelSettingsFile, source);
  WithModelSettings(folder, [&](const Json& settings) {
    const std::string usual = DefaultPrompt(settings);
    const std::string query = FindNamedPrompt(settings, {"query"}).value_or(usual);
    const std::string document =
        FindNamedPrompt(settings, {"document", "passage", "corpus"}).value_or(usual);
    if (query != usual) source.mutable_search()->set_query_prompt(query);
    if (document != usual) source.mutable_search()->set_document_prompt(document);
    const Json name = settings.value("similarity_fn_name", Json());
    if (name.is_null() || name == "cosine" || name == "dot") return;
    Require(name == "euclidean" || name == "manhattan",
            "unsupported similarity_fn_name {:.60}; expected cosine, dot, euclidean or manhattan",
            name.dump());
    source.mutable_search()->set_measure(name == "euclidean" ? PublishedSearch::EUCLIDEAN
                                                             : PublishedSearch::MANHATTAN);
  });
}

void ApplyTextSettings(const ModelFolder& folder, const ModelFolder& tokenizer,
                       SubwordsConfig& subwords) {
  std::optional<double> limit;  // A tokenizer without a limit has a huge number in its place.
  const auto read_limit = [&](const Json& value) {
    if (value.is_null()) return;
    limit = value.get<double>();
    Require(*limit >= 1, "expected a length limit above 0, got {}", *limit);
  };
  for (const char* family :
       {"bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"}) {
    const std::string name = fmt::format("sentence_{}_config.json", family);
    if (!folder.Has(name)) continue;
    folder.WithJson(name, [&](const Json& settings) {
      if (folder.Has(kModulesFile)) RequireUsualTransformer(settings, HasSentenceModules(folder));
      if (settings.value("do_lower_case", false)) subwords.set_lower_case(true);
      read_limit(settings.value("max_seq_length", Json()));
    });
    break;
  }
  if (tokenizer.Has("tokenizer_config.json")) {
    tokenizer.WithJson("tokenizer_config.json", [&](const Json& settings) {
      if (!limit) read_limit(settings.value("model_max_length", settings.value("max_len", Json())));
      if (settings.value("split_special_tokens", Json()) == true)
        subwords.set_raw_special_tokens(false);
    });
  }
  if (limit && *limit < (subwords.has_max_length() ? subwords.max_length() : INT32_MAX))
    subwords.set_max_length(static_cast<int32_t>(*limit));
  if (const std::string prompt = WithModelSettings(folder, DefaultPrompt); !prompt.empty())
    subwords.set_prefix(prompt);
}

}  // namespace paddle_lite
