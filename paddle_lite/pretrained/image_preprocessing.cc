#include "paddle_lite/pretrained/image_preprocessing.h"

#include <cmath>

#include "base/json.h"
#include "paddle_lite/io/image_file.h"

namespace paddle_lite {
namespace {

constexpr int kPillowBilinear = 2;
constexpr int kPillowBicubic = 3;

// What each of transformers' image processors assumes where its file is silent.
constexpr std::string_view kProcessorDefaults = R"({
  "ViT": {"resample": 2, "size": 224, "image_mean": 0.5, "image_std": 0.5},
  "ConvNext": {"resample": 3, "size": 384, "crop_pct": 0.875, "image_mean": 0.5, "image_std": 0.5},
  "Bit": {"resample": 3, "size": 224, "do_center_crop": true, "crop_size": 224,
          "image_mean": [0.48145466, 0.4578275, 0.40821073],
          "image_std": [0.26862954, 0.26130258, 0.27577711]}
})";

int32_t ImageSide(double pixels) {
  Require(pixels >= 1 && pixels <= kLongestImageSide, "an image's side should be 1 to {}, got {}",
          kLongestImageSide, pixels);
  return static_cast<int32_t>(pixels);
}

// `size` is one number, or has a height and a width.
void SetImageShape(const Json& size, DataLayerConfig& data) {
  data.add_shape(3);
  for (const char* axis : {"height", "width"})
    data.add_shape(ImageSide(size.is_number() ? size : size.at(axis)));
}

void SetNormalization(const Json& mean, const Json& deviation, ImageConfig& image) {
  for (const Json& value : mean) image.add_mean(value);  // A lone number iterates as itself.
  for (const Json& value : deviation) image.add_std(value);
}

DataLayerConfig FromTimm(const Json& settings) {
  DataLayerConfig data;
  ImageConfig& image = *data.mutable_image();
  const Json& size = settings.at("input_size");
  Require(size.at(0) == 3 && size.at(1) == size.at(2),
          "unsupported input_size {}; expected a square image in RGB", size.dump());
  SetImageShape(size.at(1), data);
  const std::string mode = settings.value("crop_mode", "center");
  Require(mode == "center", "unsupported crop_mode \"{}\"; expected \"center\"", mode);
  image.set_shorter_side(ImageSide(size.at(1).get<double>() / settings.value("crop_pct", 0.875)));
  const std::string filter = settings.value("interpolation", "bicubic");
  Require(filter == "bilinear" || filter == "bicubic",
          "unsupported interpolation \"{}\"; expected \"bilinear\" or \"bicubic\"", filter);
  image.set_filter(filter == "bicubic" ? ImageConfig::BICUBIC : ImageConfig::BILINEAR);
  SetNormalization(settings.at("mean"), settings.at("std"), image);
  return data;
}

// The start of the processor's class name, which is a key of kProcessorDefaults.
std::string ProcessorFamily(const Json& file, const std::string& model_type) {
  const std::string name =
      file.value("image_processor_type", file.value("feature_extractor_type", ""));
  if (name.empty())
    return model_type == "resnet" ? "ConvNext" : (model_type == "dinov2" ? "Bit" : "ViT");
  for (const std::string family : {"ViT", "ConvNext", "Bit"}) {
    if (name.starts_with(family + "ImageProcessor") || name == family + "FeatureExtractor")
      return family;
  }
  Fail("unsupported image processor \"{}\"; expected that of ViT, ConvNext or Bit", name);
}

void SetResizing(const std::string& family, const Json& settings, DataLayerConfig& data) {
  constexpr int kConvNextStretchesFrom = 384;
  ImageConfig& image = *data.mutable_image();
  const Json& size = settings.at("size");
  const bool crops = settings.value("do_center_crop", false);
  if (size.contains("height") || (family == "ViT" && size.is_number())) {
    Require(!crops || settings.at("crop_size") == size,
            "do_center_crop is supported only where the size is a shortest_edge");
    image.set_resize(ImageConfig::STRETCH);
    return SetImageShape(size, data);
  }
  Require(size.is_number() || size.value("longest_edge", Json()).is_null(),
          "size.longest_edge is not supported");
  const int32_t edge = ImageSide(size.is_number() ? size : size.at("shortest_edge"));
  if (family == "ConvNext" && crops) {
    const Json& crop = settings.at("crop_size");
    Require(crop == edge || crop == Json{{"height", edge}, {"width", edge}},
            "do_center_crop to another crop_size is not supported after ConvNext's own crop");
  }
  if (family == "ConvNext" && edge >= kConvNextStretchesFrom) {
    image.set_resize(ImageConfig::STRETCH);
    return SetImageShape(edge, data);
  }
  image.set_crop_rounding(ImageConfig::DOWN);
  if (family == "ConvNext") {
    image.set_shorter_side(ImageSide(edge / settings.at("crop_pct").get<double>()));
    return SetImageShape(edge, data);
  }
  Require(crops, "without do_center_crop, images would differ in size, which is not supported");
  image.set_shorter_side(edge);
  SetImageShape(settings.at("crop_size"), data);
}

DataLayerConfig FromTransformers(const Json& file, const std::string& model_type) {
  const std::string family = ProcessorFamily(file, model_type);
  Json settings = ParseJson(kProcessorDefaults).at(family);
  for (const auto& [key, value] : file.items()) {
    if (!value.is_null()) settings[key] = value;
  }
  for (const char* step : {"do_resize", "do_rescale"})
    Require(settings.value(step, true), "\"{}\": false is not supported", step);
  Require(std::abs(255 * settings.value("rescale_factor", 1.0 / 255) - 1) < 1e-6,
          "unsupported rescale_factor; expected 1/255");

  Require(!settings.value("do_pad", false) || !settings.contains("pad_size"),
          "do_pad with a pad_size is not supported");

  DataLayerConfig data;
  SetResizing(family, settings, data);
  const Json& resample = settings.at("resample");
  Require(resample == kPillowBilinear || resample == kPillowBicubic,
          "unsupported resample {}; expected 2 (bilinear) or 3 (bicubic)", resample.dump());
  ImageConfig& image = *data.mutable_image();
  image.set_filter(resample == kPillowBicubic ? ImageConfig::BICUBIC : ImageConfig::BILINEAR);
  if (settings.value("do_normalize", true))
    SetNormalization(settings.at("image_mean"), settings.at("image_std"), image);
  return data;
}

Json ForEachChannel(const google::protobuf::RepeatedField<float>& values, float absent) {
  if (values.size() > 1) return std::vector(values.begin(), values.end());
  return std::vector(3, values.empty() ? absent : values[0]);
}

int64_t ShorterSideOf(const DataLayerConfig& data) {
  Require(data.image().has_shorter_side() || data.shape(1) == data.shape(2),
          "a crop that is not square can be exported only with a shorter_side");
  return data.image().has_shorter_side() ? data.image().shorter_side() : data.shape(1);
}

}  // namespace

DataLayerConfig ReadImagePreprocessing(const ModelFolder& folder, const std::string& model_type) {
  if (model_type.starts_with("timm/")) {
    return folder.WithJson("config.json",
                           [](const Json& file) { return FromTimm(file.at("pretrained_cfg")); });
  }
  return folder.WithJson(kPreprocessorFile,
                         [&](const Json& file) { return FromTransformers(file, model_type); });
}

Json ToPreprocessorSettings(const DataLayerConfig& data) {
  const ImageConfig& image = data.image();
  const Json shape = {{"height", data.shape(1)}, {"width", data.shape(2)}};
  Json settings = {
      {"image_processor_type", "ViTImageProcessor"},
      {"size", shape},
      {"resample", image.filter() == ImageConfig::BICUBIC ? kPillowBicubic : kPillowBilinear},
      {"image_mean", ForEachChannel(image.mean(), 0)},
      {"image_std", ForEachChannel(image.std(), 1)}};
  if (image.resize() == ImageConfig::STRETCH) return settings;
  settings.update({{"image_processor_type", "BitImageProcessor"},
                   {"size", {{"shortest_edge", ShorterSideOf(data)}}},
                   {"crop_size", shape}});
  return settings;
}

void UpdateTimmSettings(const DataLayerConfig& data, Json& settings) {
  const ImageConfig& image = data.image();
  const bool stretches = image.resize() == ImageConfig::STRETCH;
  const int64_t side = stretches ? data.shape(1) : ShorterSideOf(data);
  // timm divides by crop_pct and rounds down, so this aims at the middle of the pixel.
  const double crop_share = static_cast<double>(data.shape(1)) / (static_cast<double>(side) + 0.5);
  settings.update(
      {{"input_size", {data.shape(0), data.shape(1), data.shape(2)}},
       {"crop_mode", stretches ? "squash" : "center"},
       {"crop_pct", side == data.shape(1) ? 1 : crop_share},
       {"interpolation", image.filter() == ImageConfig::BICUBIC ? "bicubic" : "bilinear"},
       {"mean", ForEachChannel(image.mean(), 0)},
       {"std", ForEachChannel(image.std(), 1)}});
}

void OverrideImageOptions(const DataLayerConfig& own, DataLayerConfig& data) {
  Require(own.has_image() && (own.shape().empty() || own.shape_size() == 3),
          "this is an image model, so its input should be a data layer with `image {{}}`, and with "
          "either no shape or one such as [3, 224, 224]");
  ImageConfig& image = *data.mutable_image();
  // The model's shorter_side suits only its own crop.
  if (own.shape_size() > 0 || own.image().has_resize()) image.clear_shorter_side();
  // Protobuf's merging appends to a repeated option, but the user means to replace it.
  if (own.shape_size() > 0) data.clear_shape();
  if (own.image().mean_size() > 0) image.clear_mean();
  if (own.image().std_size() > 0) image.clear_std();
  data.MergeFrom(own);
}

}  // namespace paddle_lite
