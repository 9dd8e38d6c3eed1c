#include "paddle_lite/data/encoders/encoder.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/suggestion.h"
#include "layers/traits.h"
#include "paddle_lite/config/layer_order.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/data/encoders/window_encoder.h"

namespace paddle_lite {
namespace {

std::unique_ptr<Encoder> Shift(const std::string& name, const Encoders& encoders) {
  const auto shift = [](const Encoder& source) {
    return source.learns() ? source.Shifted() : nullptr;
  };
  if (const auto found = encoders.find(name); found != encoders.end()) {
    if (std::unique_ptr<Encoder> shifted = shift(*found->second)) return shifted;
  }
  std::vector<std::string> choices;
  for (const auto& [other, encoder] : encoders) {
    if (shift(*encoder) != nullptr) choices.push_back(other);
  }
  throw OptionError("data.shifted", fmt::format("expected the name of a data layer with a `tokens` "
                                                "or `subwords` block, or a `history`, got \"{}\"{}",
                                                name, Suggest(name, choices)));
}

// The role of each layer that some loss uses as its target or its weights, by name.
std::map<std::string, NumberRole> FindTargetRoles(const ModelConfig& model) {
  std::map<std::string, NumberRole> roles;
  for (const LayerConfig& loss : model.layer()) {
    if (!ComparesWithTarget(loss)) continue;
    const bool is_regression = TraitsOf(loss).compares_with_target == LossKind::kValues;
    NumberRole& role = roles[loss.input(1)];
    role = std::max(role, is_regression ? NumberRole::kTarget : NumberRole::kProbability);
    if (HasSampleWeights(loss)) roles[loss.input(2)] = NumberRole::kWeight;
  }
  return roles;
}

std::unique_ptr<Encoder> MakeEncoder(const TrainerConfig& config, const LayerConfig& layer,
                                     NumberRole role, const Encoders& earlier) {
  if (!ReadsColumns(layer))
    return TakesImages(layer) ? MakeImageEncoder(layer) : MakePlainEncoder(layer);
  const DataLayerConfig& data = layer.data();
  const std::vector<std::string> options = SetOptions(data);
  RequireOption(options.size() == 1, "data." + options[0],
                "\"{}\" cannot stand beside \"{}\", which decides the layer's values", options[0],
                options.back());
  if (data.has_text()) return MakeTextEncoder(layer);
  if (data.has_tokens()) return MakeTokenEncoder(layer);
  if (data.has_shifted()) return Shift(data.shifted(), earlier);
  if (data.subwords().has_token_types_of()) return SubwordEncoder::ForTokenTypes(layer, earlier);
  if (data.has_subwords()) return std::make_unique<SubwordEncoder>(layer);
  if (data.has_category()) return MakeCategoryEncoder(layer);
  if (data.has_label()) return MakeLabelEncoder(layer);
  if (data.has_words()) return MakeWordsEncoder(layer);
  if (data.has_tags()) return std::make_unique<TagsEncoder>(layer, earlier);
  if (data.has_history()) return MakeHistoryEncoder(layer);
  if (data.has_binned()) return MakeBinnedEncoder(layer);
  if (data.has_window()) return std::make_unique<WindowEncoder>(config, layer, earlier);
  return MakeNumbersEncoder(layer, role);
}

// `joined` lists, in both directions, the pairs of encoders that have been joined. This gives each
// connected group of them one vocabulary.
void JoinConnectedGroups(std::multimap<Encoder*, Encoder*> joined) {
  while (!joined.empty()) {
    std::vector<Encoder*> group = {joined.begin()->first};
    for (size_t i = 0; i < group.size(); ++i) {
      while (const auto pair = joined.extract(group[i])) group.push_back(pair.mapped());
    }
    // A join may keep either side's vocabulary. The first round settles which one the first encoder
    // ends up with, and the second hands that one to all the others.
    for (int round = 0; round < 2; ++round) {
      for (Encoder* other : group) group[0]->JoinVocabulary(*other);
    }
  }
}

// A row of a shared table has to mean one thing, whichever data layer its id comes from.
void JoinVocabularies(const ConfigFile& config, Encoders& encoders) {
  const auto& layers = config.proto().model().layer();
  std::map<std::string_view, const LayerConfig*> by_name;
  for (const LayerConfig& layer : layers) by_name.emplace(layer.name(), &layer);
  const auto encoder_of = [&](const LayerConfig& layer) {
    const bool reads_data = TraitsOf(layer).is_embedding && layer.input_size() == 1 &&
                            encoders.contains(layer.input(0));
    return reads_data ? encoders[layer.input(0)].get() : nullptr;
  };
  std::multimap<Encoder*, Encoder*> joined;
  for (int index = 0; index < layers.size(); ++index) {
    if (!layers[index].has_share()) continue;
    const auto owner = by_name.find(layers[index].share());
    Encoder* ours = encoder_of(layers[index]);
    Encoder* theirs = owner == by_name.end() ? nullptr : encoder_of(*owner->second);
    if (ours == nullptr || theirs == nullptr || ours == theirs) continue;
    if (WithinLayer(config, index, [&] { return ours->JoinVocabulary(*theirs); }))
      joined.insert({{ours, theirs}, {theirs, ours}});
  }
  JoinConnectedGroups(std::move(joined));
}

// A tower embeds the user or the item that its first single category names.
void MarkIdsOfTowers(const ModelConfig& model, Encoders& encoders) {
  std::map<std::string_view, int> numbers;
  for (int index = 0; index < model.layer_size(); ++index)
    numbers.emplace(model.layer(index).name(), index);
  std::set<int> visited;
  const auto mark = [&](const std::string& tower) {
    int first = model.layer_size();
    for (std::vector<std::string_view> pending = {tower}; !pending.empty();) {
      const auto found = numbers.find(pending.back());
      pending.pop_back();
      if (found == numbers.end() || !visited.insert(found->second).second) continue;
      const LayerConfig& layer = model.layer(found->second);
      pending.insert(pending.end(), layer.input().begin(), layer.input().end());
      if (encoders.contains(layer.name()) && layer.data().has_category() &&
          !layer.data().category().multiple())
        first = std::min(first, found->second);
    }
    if (first < model.layer_size()) encoders.at(model.layer(first).name())->ExpectIds();
  };
  for (const LayerConfig& loss : model.layer()) {
    if (!TraitsOf(loss).compares_towers || loss.input_size() < 2) continue;
    mark(loss.input(loss.input_size() - 1));  // The items' ids, or else their tower.
    mark(loss.input(0));
  }
}

// A fine-tuned embedder reads every file that the published one reads, whatever its towers are
// called.
void LetTowersReadText(const ModelConfig& model, const Encoders& encoders) {
  const auto compares_towers = [](const auto& layer) { return TraitsOf(layer).compares_towers; };
  if (model.source().empty() || std::ranges::none_of(model.layer(), compares_towers)) return;
  for (const auto& [name, encoder] : encoders) {
    if (encoder->traits().subwords != nullptr) encoder->mutable_columns()[0].other_name = "text";
  }
}

void ShareWordsInCells(const DataConfig& options, const Encoders& encoders) {
  if (options.missing().empty() && options.units().empty()) return;
  const auto words = std::make_shared<DataConfig>();
  *words->mutable_missing() = options.missing();
  *words->mutable_units() = options.units();
  for (const auto& [name, encoder] : encoders) {
    for (ColumnRef& column : encoder->mutable_columns()) column.words_in_cells = words;
  }
}

}  // namespace

bool Encoder::JoinVocabulary(Encoder& other) {
  RequireOption(!learns() && !other.learns(), "share",
                "the two lookups' ids mean different things; let both read `text` or `category` "
                "layers, with buckets in both or in neither");
  return false;
}

WordAlignment WordReader::AlignWords(const Sentence& sentence) const {
  WordAlignment alignment{std::vector<int32_t>(sentence.size()), sentence.size()};
  std::iota(alignment.steps.begin(), alignment.steps.end(), 0);
  return alignment;
}

void Encoder::ChooseColumns(const LayerConfig& layer, const std::string& block,
                            const std::vector<std::string>& names,
                            const std::vector<int32_t>& positions, bool is_label) {
  RequireOption(names.empty() || positions.empty(), block + ".position",
                "give columns either by name or by position");
  for (const std::string& name : names) columns_.push_back({name, 0, is_label});
  for (const int32_t position : positions) {
    columns_.push_back(
        {"", CheckedOption(block + ".position", position, position > 0, "at least 1"), is_label});
  }
  if (columns_.empty()) columns_.push_back({layer.name(), 0, is_label});
}

Encoders MakeEncoders(const ConfigFile& config) {
  const ModelConfig& model = config.proto().model();
  std::map<std::string, NumberRole> roles = FindTargetRoles(model);
  Encoders encoders;
  for (const bool derived :
       {false, true}) {  // Derived encoders are copies of others, so come last.
    for (int index = 0; index < model.layer_size(); ++index) {
      const LayerConfig& layer = model.layer(index);
      const bool is_derived = layer.data().has_shifted() || layer.data().has_tags() ||
                              layer.data().subwords().has_token_types_of() ||
                              layer.data().window().has_future();
      if (!TraitsOf(layer).is_data || is_derived != derived) continue;
      const NumberRole role = roles.try_emplace(layer.name(), NumberRole::kInput).first->second;
      WithinLayer(config, index, [&] {
        encoders[layer.name()] = MakeEncoder(config.proto(), layer, role, encoders);
      });
    }
  }
  MarkIdsOfTowers(model, encoders);
  LetTowersReadText(model, encoders);
  JoinVocabularies(config, encoders);
  ShareWordsInCells(config.proto().train_data(), encoders);
  return encoders;
}

bool ReadsColumns(const LayerConfig& layer) {
  const DataLayerConfig& data = layer.data();
  return data.has_text() || data.has_category() || data.has_label() || data.has_numbers() ||
         data.has_tokens() || data.has_subwords() || data.has_shifted() || data.has_binned() ||
         data.has_words() || data.has_tags() || data.has_history() || data.has_window();
}

}  // namespace paddle_lite
