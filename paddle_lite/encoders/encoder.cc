#include "paddle_lite/encoders/encoder.h"

#include <algorithm>

#include "paddle_lite/files/text.h"
#include "paddle_lite/network/layer_order.h"

namespace paddle_lite {
namespace {

std::unique_ptr<Encoder> MakeEncoder(const ModelConfig& model, const LayerConfig& layer) {
  if (!ReadsColumns(layer)) return MakePlainEncoder(layer);
  const DataLayerConfig& data = layer.data();
  const std::vector<std::string> options = SetOptions(data);
  RequireOption(options.size() == 1, "data." + options[0],
                "\"{}\" cannot stand beside \"{}\", which decides the layer's values", options[0],
                options.back());
  if (data.has_text()) return MakeTextEncoder(layer);
  if (data.has_category()) return MakeCategoryEncoder(layer);
  if (data.has_label()) return MakeLabelEncoder(layer);
  return MakeNumbersEncoder(layer,
                            std::ranges::any_of(model.layer(), [&](const LayerConfig& reader) {
                              return ComparesWithTarget(reader) && reader.input(1) == layer.name();
                            }));
}

}  // namespace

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
  for (int index = 0; index < model.layer_size(); ++index) {
    const LayerConfig& layer = model.layer(index);
    if (layer.type() != "data") continue;
    WithinLayer(config, index, [&] { encoders[layer.name()] = MakeEncoder(model, layer); });
  }
  return encoders;
}

bool ReadsColumns(const LayerConfig& layer) {
  const DataLayerConfig& data = layer.data();
  return data.has_text() || data.has_category() || data.has_label() || data.has_numbers();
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
