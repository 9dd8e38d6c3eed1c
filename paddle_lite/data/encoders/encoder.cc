#include "paddle_lite/data/encoders/encoder.h"

#include <algorithm>

#include "math/suggestion.h"
#include "paddle_lite/config/layer_order.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/data/encoders/token_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

std::unique_ptr<Encoder> Shift(const std::string& name, const Encoders& encoders) {
  std::vector<std::string> choices;
  for (const auto& [other, encoder] : encoders) {
    const auto* tokens = dynamic_cast<const TokenEncoder*>(encoder.get());
    if (tokens == nullptr || !tokens->learns()) continue;
    if (other == name) return tokens->Shifted();
    choices.push_back(other);
  }
  throw OptionError(
      "data.shifted",
      fmt::format("expected the name of a data layer with a `tokens` block, got \"{}\"{}", name,
                  Suggest(name, choices)));
}

std::unique_ptr<Encoder> MakeEncoder(const ModelConfig& model, const LayerConfig& layer,
                                     const Encoders& earlier) {
  if (!ReadsColumns(layer))
    return TakesImages(layer) ? MakeImageEncoder(layer) : MakePlainEncoder(layer);
  const DataLayerConfig& data = layer.data();
  const std::vector<std::string> options = SetOptions(data);
  RequireOption(options.size() == 1, "data." + options[0],
                "\"{}\" cannot stand beside \"{}\", which decides the layer's values", options[0],
                options.back());
  if (data.has_text()) return MakeTextEncoder(layer);
  if (data.has_tokens()) return std::make_unique<TokenEncoder>(layer);
  if (data.has_shifted()) return Shift(data.shifted(), earlier);
  if (data.has_category()) return MakeCategoryEncoder(layer);
  if (data.has_label()) return MakeLabelEncoder(layer);
  NumberRole role = NumberRole::kInput;
  for (const LayerConfig& reader : model.layer()) {
    if (!ComparesWithTarget(reader) || reader.input(1) != layer.name()) continue;
    role = std::max(
        role, reader.type() == "square_error" ? NumberRole::kTarget : NumberRole::kProbability);
  }
  return MakeNumbersEncoder(layer, role);
}

// A row of a shared table has to mean one thing, whichever data layer its id comes from.
bool JoinVocabularies(const ConfigFile& config, Encoders& encoders) {
  const auto& layers = config.proto().model().layer();
  const auto encoder_of = [&](const LayerConfig& layer) {
    const bool reads_data =
        layer.type() == "lookup" && layer.input_size() == 1 && encoders.contains(layer.input(0));
    return reads_data ? encoders[layer.input(0)].get() : nullptr;
  };
  bool joined = false;
  for (int index = 0; index < layers.size(); ++index) {
    if (!layers[index].has_share()) continue;
    const auto owner = std::ranges::find(layers, layers[index].share(), &LayerConfig::name);
    Encoder* ours = encoder_of(layers[index]);
    Encoder* theirs = owner == layers.end() ? nullptr : encoder_of(*owner);
    if (ours == nullptr || theirs == nullptr || ours == theirs) continue;
    joined = WithinLayer(config, index, [&] { return ours->JoinVocabulary(*theirs); }) || joined;
  }
  return joined;
}

}  // namespace

bool Encoder::JoinVocabulary(Encoder& other) {
  RequireOption(!learns() && !other.learns(), "share",
                "the two lookups' ids mean different things; let both read `text` or `category` "
                "layers, with buckets in both or in neither");
  return false;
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
  Encoders encoders;
  for (const bool shifted : {false, true}) {  // A shifted layer's is made from another's.
    for (int index = 0; index < model.layer_size(); ++index) {
      const LayerConfig& layer = model.layer(index);
      if (layer.type() != "data" || layer.data().has_shifted() != shifted) continue;
      WithinLayer(config, index,
                  [&] { encoders[layer.name()] = MakeEncoder(model, layer, encoders); });
    }
  }
  while (JoinVocabularies(config, encoders)) {  // One join can call for another.
  }
  return encoders;
}

bool ReadsColumns(const LayerConfig& layer) {
  const DataLayerConfig& data = layer.data();
  return data.has_text() || data.has_category() || data.has_label() || data.has_numbers() ||
         data.has_tokens() || data.has_shifted();
}

std::vector<std::string> SplitField(std::string_view field, char separator) {
  return SplitList(field, field.starts_with(kListMark) ? kListMark : separator);
}

const Tensor& LearnedTensor(const Safetensors& file, const std::string& name) {
  Require(file.tensors.contains(name),
          "expected a tensor \"{}\" with what the data layer learned in training", name);
  return file.tensors.at(name);
}

}  // namespace paddle_lite
