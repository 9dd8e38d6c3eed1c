#include "paddle_lite/pretrained/language_model.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/json.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/text/chat_style.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

// transformers samples from this many tokens unless the model says otherwise.
constexpr int kTransformersTopK = 50;

void AddEndId(int32_t id, GenerationConfig& generation) {
  if (std::ranges::count(generation.end_id(), id) == 0) generation.add_end_id(id);
}

double NumberOr(const Json& settings, const char* key, double absent) {
  const Json value = settings.value(key, Json());
  if (value.is_null()) return absent;
  Require(value.is_number() && value >= 0 && value <= INT32_MAX,
          "expected a number of at least 0 for \"{}\", got {:.60}", key, value.dump());
  return value;
}

int32_t CountOr(const Json& settings, const char* key, int32_t absent) {
  return static_cast<int32_t>(NumberOr(settings, key, absent));
}

// `sequence` is a list of ids, or a single one. Null if it has an id that never comes.
TokenBias* AddTokenBias(const char* key, const Json& sequence, IdRange ids,
                        GenerationConfig& generation) {
  Require(!sequence.empty(), "expected ids for \"{}\", got {}", key, sequence.dump());
  for (const Json& id : sequence) {
    Require(id.is_number_integer(), "expected ids for \"{}\", got {:.60}", key, id.dump());
    if (!ids.Contains(id.get<int64_t>())) return nullptr;
  }
  TokenBias* bias = generation.add_token_bias();
  for (const Json& id : sequence) bias->add_id(id);
  return bias;
}

void ReadTokenRules(const Json& settings, IdRange ids, GenerationConfig& generation) {
  if (const int32_t size = CountOr(settings, "no_repeat_ngram_size", 0); size > 0)
    generation.set_no_repeat_ngram_size(size);
  if (!settings.value("min_new_tokens", Json()).is_null()) {
    generation.set_min_new_tokens(CountOr(settings, "min_new_tokens", 0));
  } else if (const int32_t length = CountOr(settings, "min_length", 0); length > 0) {
    generation.set_min_length(length);
  }
  const auto each_of = [&](const char* key) { return settings.value(key, Json()); };
  for (const Json& id : each_of("suppress_tokens"))
    AddTokenBias("suppress_tokens", id, ids, generation);
  for (const Json& id : each_of("begin_suppress_tokens")) {
    if (TokenBias* bias = AddTokenBias("begin_suppress_tokens", id, ids, generation))
      bias->set_only_first(true);
  }
  for (const Json& word : each_of("bad_words_ids")) {
    const bool is_end = word.is_array() && word.size() == 1 && word[0].is_number_integer() &&
                        std::ranges::count(generation.end_id(), word[0].get<int64_t>()) > 0;
    if (!is_end) AddTokenBias("bad_words_ids", word, ids, generation);
  }
  for (const Json& entry : each_of("sequence_bias")) {
    Require(entry.is_array() && entry.size() == 2 && entry[1].is_number() && entry[1] > -1e30 &&
                entry[1] < 1e30,
            "expected ids and a number for \"sequence_bias\", got {:.60}", entry.dump());
    if (TokenBias* bias = AddTokenBias("sequence_bias", entry[0], ids, generation))
      bias->set_bias(entry[1]);
  }
}

// Such a model still predicts and trains, so it is refused only when it is to generate.
void ListUnsupportedSettings(const Json& settings, bool samples, GenerationConfig& generation) {
  // Each has the value at which it changes nothing.
  Json idle = ParseJson(R"({
    "num_beams": 1, "penalty_alpha": 0, "dola_layers": null, "constraints": null,
    "force_words_ids": null, "guidance_scale": 1, "encoder_repetition_penalty": 1,
    "encoder_no_repeat_ngram_size": 0, "forced_bos_token_id": null, "forced_eos_token_id": null,
    "exponential_decay_length_penalty": null, "token_healing": false, "watermarking_config": null,
    "stop_strings": null})");
  if (samples) {
    idle.erase("penalty_alpha");
    idle.update({{"typical_p", 1}, {"epsilon_cutoff", 0}, {"eta_cutoff", 0}, {"top_h", nullptr}});
  }
  for (const auto& [key, value] : idle.items()) {
    const Json given = settings.value(key, Json());
    if (!given.empty() && given != value) generation.add_unsupported(key);
  }
}

}  // namespace

void FlattenDecoderSettings(Json& settings) {
  if (settings.contains("sliding_window") && settings["sliding_window"].is_null())
    settings["sliding_window"] = 0;
  Json rope = settings.value("rope_scaling", Json());
  if (rope.empty()) rope = settings.value("rope_parameters", Json());
  if (rope.empty()) return;
  Require(rope.is_object(), "expected an object for \"rope_scaling\" or \"rope_parameters\"");
  if (rope.contains("rope_type")) rope.erase("type");
  for (const auto& [key, value] : rope.items()) {
    Require(!value.is_object(), "rope_parameters for each type of layer are not supported");
    settings[key.starts_with("rope_") ? key : "rope_" + key] = value;
  }
}

void ApplyGenerationSettings(const ModelFolder& folder, const Graph& graph, ModelConfig& network) {
  const IdRange ids = *graph.node(graph.generation()->feed).type().ids;
  GenerationConfig& generation = *network.mutable_generation();
  const char* name = folder.Has(kGenerationFile) ? kGenerationFile : "config.json";
  folder.WithJson(name, [&](const Json& settings) {
    // Iterating gives a list's items, or a single id itself. An id past the vocabulary never comes.
    for (const Json& id : settings.value("eos_token_id", Json())) {
      Require(id.is_number_integer(), "expected ids for \"eos_token_id\", got {:.60}", id.dump());
      if (ids.Contains(id.get<int64_t>())) AddEndId(id, generation);
    }
    if (const double penalty = NumberOr(settings, "repetition_penalty", 1); penalty != 1)
      generation.set_repetition_penalty(static_cast<float>(penalty));
    SamplingIdConfig& sampling = *FindLayerNamed(network, generation.from())->mutable_sampling_id();
    ReadTokenRules(settings, ids, generation);
    const bool samples = settings.value("do_sample", Json()) == true;
    ListUnsupportedSettings(settings, samples, generation);
    if (!samples) return sampling.set_temperature(0);
    sampling.set_temperature(static_cast<float>(NumberOr(settings, "temperature", 1)));
    sampling.set_top_k(CountOr(settings, "top_k", kTransformersTopK));
    sampling.set_top_p(static_cast<float>(NumberOr(settings, "top_p", 1)));
    generation.set_min_p(static_cast<float>(NumberOr(settings, "min_p", 0)));
  });
}

void AddChatEndId(const SubwordsConfig& subwords, const Tensor& tokenizer_json,
                  GenerationConfig& generation) {
  if (!subwords.has_chat_format()) return;
  // Building the tokenizer is slow, and its added tokens are all that this needs.
  const std::string after = FindTextAfterAnswer(subwords.chat_format());
  const Json tokens = subwords::ParseMember(
      subwords::SplitJsonObject(tokenizer_json.view(), "tokenizer.json"), "added_tokens");
  std::optional<int32_t> end_id;
  size_t first = std::string::npos;
  for (const Json& each : tokens) {
    const subwords::JsonOptions token(each, "added_tokens");
    const size_t at = after.find(token.Text("content"));
    if (!token.Flag("special", false) || at >= first) continue;
    first = at;
    end_id = token.Count("id");
  }
  if (end_id) AddEndId(*end_id, generation);
}

}  // namespace paddle_lite
