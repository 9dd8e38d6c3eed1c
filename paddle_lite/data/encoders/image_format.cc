#include "paddle_lite/data/encoders/image_format.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "layers/option_error.h"

namespace paddle_lite {
namespace {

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
