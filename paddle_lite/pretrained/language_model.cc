#include "paddle_lite/pretrained/language_model.h"

#include <algorithm>
#include <optional>
#include <string>

#include "paddle_lite/data/subwords/json_options.h"
#include "paddle_lite/pretrained/published_source.h"

namespace paddle_lite {
namespace {

// transformers samples from this many tokens unless the model says otherwise.
constexpr int kTransformersTopK = 50;

void AddEndId(int32_t id, GenerationConfig& generation) {
  if (std::ranges::count(generation.end_id(), id) == 0) generation.add_end_id(id);
}

double NumberOr(const nlohmann::json& settings, const char* key, double absent) {
  const nlohmann::json value = settings.value(key, nlohmann::json());
  if (value.is_null()) return absent;
  Require(value.is_number() && value >= 0 && value <= INT32_MAX,
          "expected a number of at least 0 for \"{}\", got {:.60}", key, value.dump());
  return value;
}

}  // namespace

void FlattenDecoderSettings(nlohmann::json& settings) {
  if (settings.contains("sliding_window") && settings["sliding_window"].is_null())
    settings["sliding_window"] = 0;
  nlohmann::json rope = settings.value("rope_scaling", nlohmann::json());
  if (rope.empty()) rope = settings.value("rope_parameters", nlohmann::json());
  if (rope.empty()) return;
  Require(rope.is_object(), "expected an object for \"rope_scaling\" or \"rope_parameters\"");
  if (rope.contains("rope_type")) rope.erase("type");
  for (const auto& [key, value] : rope.items()) {
    Require(!value.is_object(), "rope_parameters for each type of layer are not supported");
    settings[key.starts_with("rope_") ? key : "rope_" + key] = value;
  }
}

void ApplyGenerationSettings(const ModelFolder& folder, IdRange ids, LayerConfig& sampler,
                             GenerationConfig& generation) {
  const char* name = folder.Has(kGenerationFile) ? kGenerationFile : "config.json";
  folder.WithJson(name, [&](const nlohmann::json& settings) {
    // Iterating gives a list's items, or a single id itself. An id past the vocabulary never comes.
    for (const nlohmann::json& id : settings.value("eos_token_id", nlohmann::json())) {
      Require(id.is_number_integer(), "expected ids for \"eos_token_id\", got {:.60}", id.dump());
      if (ids.Contains(id.get<int64_t>())) AddEndId(id, generation);
    }
    if (const double penalty = NumberOr(settings, "repetition_penalty", 1); penalty != 1)
      generation.set_repetition_penalty(static_cast<float>(penalty));
    SamplingIdConfig& sampling = *sampler.mutable_sampling_id();
    if (settings.value("do_sample", nlohmann::json()) != true) return sampling.set_temperature(0);
    sampling.set_temperature(static_cast<float>(NumberOr(settings, "temperature", 1)));
    sampling.set_top_k(static_cast<int32_t>(NumberOr(settings, "top_k", kTransformersTopK)));
    sampling.set_top_p(static_cast<float>(NumberOr(settings, "top_p", 1)));
    generation.set_min_p(static_cast<float>(NumberOr(settings, "min_p", 0)));
  });
}

void AddChatEndId(const SubwordsConfig& subwords, const Tensor& tokenizer_json,
                  GenerationConfig& generation) {
  if (!subwords.has_chat_format()) return;
  // Building the tokenizer is slow, and its added tokens are all that this needs.
  const std::string& after = subwords.chat_format().assistant().after();
  const subwords::Json tokens = subwords::ParseMember(
      subwords::SplitJsonObject({tokenizer_json.data, tokenizer_json.data + tokenizer_json.bytes()},
                                "tokenizer.json"),
      "added_tokens");
  std::optional<int32_t> end_id;
  size_t first = std::string::npos;
  for (const subwords::Json& each : tokens) {
    const subwords::JsonOptions token(each, "added_tokens");
    const size_t at = after.find(token.Text("content"));
    if (!token.Flag("special", false) || at >= first) continue;
    first = at;
    end_id = token.Count("id");
  }
  if (end_id) AddEndId(*end_id, generation);
}

}  // namespace paddle_lite
