#include "paddle_lite/data/encoders/image_format.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/image_resize.h"

namespace paddle_lite {
namespace {

// The height and the width that an image is resized to, before the centre crop.
std::array<int64_t, 2> ScaledSize(const RgbImage& image, const ImageConfig& config, int64_t height,
                                  int64_t width) {
  if (config.resize() == ImageConfig::STRETCH) return {height, width};
  if (config.has_shorter_side()) height = width = config.shorter_side();
  if (height * image.width > width * image.height)
    return {height, height * image.width / image.height};
  return {width * image.height / image.width, width};
}

ResizePlan PlanResize(const RgbImage& image, const ImageConfig& config, const ImageFormat& format) {
  const auto centre_crop = [&](int64_t resized, int64_t kept) {
    const double margin = static_cast<double>(resized - kept) / 2;
    const bool floors = config.crop_rounding() == ImageConfig::DOWN;
    return ResizeAxis{resized, std::lrint(floors ? std::floor(margin) : margin), kept};
  };
  const auto [height, width] = ScaledSize(image, config, format.height(), format.width());
  return {centre_crop(height, format.height()), centre_crop(width, format.width()),
          format.channels()};
}

float OfChannel(const google::protobuf::RepeatedField<float>& values, int64_t channel,
                float absent) {
  return values.empty() ? absent : values[values.size() == 1 ? 0 : static_cast<int>(channel)];
}

bool HasImageShape(const DataLayerConfig& data) {
  return !data.has_vocab_size() && !data.sequence() &&
         (data.shape_size() == 2 || data.shape_size() == 3) &&
         std::ranges::all_of(data.shape(),
                             [](int64_t size) { return size > 0 && size <= kLongestImageSide; });
}

}  // namespace

bool TakesImages(const LayerConfig& layer) {
  const DataLayerConfig& data = layer.data();
  return data.has_image() || (HasImageShape(data) &&
                              (data.shape_size() == 2 || data.shape(0) == 1 || data.shape(0) == 3));
}

ImageFormat::ImageFormat(const DataLayerConfig& data) : config_(data.image()) {
  RequireOption(HasImageShape(data), "data.image",
                "an image needs a shape such as `shape: [3, 32, 32]`, each size 1 to {}, and no "
                "vocab_size or sequence",
                kLongestImageSide);
  if (data.shape_size() == 3) channels_ = data.shape(0);
  height_ = data.shape(data.shape_size() - 2);
  width_ = data.shape(data.shape_size() - 1);

  for (const auto& [name, count] :
       {std::pair{"mean", config_.mean_size()}, {"std", config_.std_size()}}) {
    RequireOption(count <= 1 || count == channels_, fmt::format("data.image.{}", name),
                  "expected one {}, or one for each of the {} channels, got {}", name, channels_,
                  count);
  }
  for (const float mean : config_.mean())
    CheckedOption("data.image.mean", mean, mean >= 0 && mean <= 1, "0 to 1, as pixels are");
  for (const float deviation : config_.std())
    CheckedOption("data.image.std", deviation, deviation >= 1e-6F && deviation <= 1,
                  "above 0 and at most 1, as pixels are");

  const int64_t longer = std::max(height_, width_);
  const int32_t padding = config_.crop_padding();
  CheckedOption("data.image.crop_padding", padding, padding >= 0 && padding < longer,
                fmt::format("0 to {}", longer - 1));
  if (!config_.has_shorter_side()) return;
  RequireOption(config_.resize() == ImageConfig::CROP, "data.image.shorter_side",
                "shorter_side needs `resize: CROP`");
  const int32_t side = config_.shorter_side();
  CheckedOption("data.image.shorter_side", side, side >= longer && side <= kLongestImageSide,
                fmt::format("{} to {}", longer, kLongestImageSide));
}

void ImageFormat::Fit(const RgbImage& image, std::span<uint8_t> pixels) const {
  ResizeAndCrop(image, config_, PlanResize(image, config_, *this), pixels);
}

void ImageFormat::Fit(const RgbImage& image, std::span<uint16_t> pixels) const {
  ResizeAndCrop(image, config_, PlanResize(image, config_, *this), pixels);
}

float ImageFormat::Normalized(float brightness, int64_t channel) const {
  return (brightness - OfChannel(config_.mean(), channel, 0)) /
         OfChannel(config_.std(), channel, 1);
}

void ImageFormat::Normalize(std::span<float> sample) const {
  for (int64_t c = 0; c < channels_; ++c) {
    const float mean = OfChannel(config_.mean(), c, 0);
    const float deviation = OfChannel(config_.std(), c, 1);
    for (float& value : sample.subspan(c * height_ * width_, height_ * width_))
      value = (value - mean) / deviation;
  }
}

}  // namespace paddle_lite
