#include "paddle_lite/data/encoders/image_format.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "layers/option_error.h"

namespace paddle_lite {
namespace {

// The old pixels of a line that one new pixel is made of.
struct Blend {
  int64_t first = 0;
  std::vector<float> weights;
};

// For the middle `kept` pixels of a line that is scaled from `size` to `scaled`. The weights form a
// triangle, which widens as the line shrinks so that no old pixel is passed over.
std::vector<Blend> BlendsAlong(int64_t size, int64_t scaled, int64_t kept) {
  const double step = static_cast<double>(size) / static_cast<double>(scaled);
  const double reach = std::max(step, 1.0);
  const double margin = std::nearbyint(static_cast<double>(scaled - kept) / 2);
  std::vector<Blend> blends(kept);
  for (int64_t i = 0; i < kept; ++i) {
    const double centre = (margin + static_cast<double>(i) + 0.5) * step - 0.5;
    Blend& blend = blends[i];
    blend.first = std::max<int64_t>(0, std::lround(std::floor(centre - reach)) + 1);
    float total = 0;
    for (int64_t at = blend.first; at < size && static_cast<double>(at) < centre + reach; ++at)
      total += blend.weights.emplace_back(1 - std::abs(static_cast<double>(at) - centre) / reach);
    for (float& weight : blend.weights) weight /= total;
  }
  return blends;
}

// The height and the width that an image is scaled to, before its middle is cut out.
std::array<int64_t, 2> ScaledSize(const RgbImage& image, const ImageConfig& config, int64_t height,
                                  int64_t width) {
  if (config.resize() == ImageConfig::STRETCH) return {height, width};
  if (config.has_shorter_side()) height = width = config.shorter_side();
  if (height * image.width > width * image.height)
    return {height, height * image.width / image.height};
  return {width * image.height / image.width, width};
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
                "shorter_side goes with `resize: CROP`");
  const int32_t side = config_.shorter_side();
  CheckedOption("data.image.shorter_side", side, side >= longer && side <= kLongestImageSide,
                fmt::format("{} to {}", longer, kLongestImageSide));
}

void ImageFormat::Fit(const RgbImage& image, std::span<uint8_t> pixels) const {
  const auto [scaled_height, scaled_width] = ScaledSize(image, config_, height_, width_);
  const std::vector<Blend> rows = BlendsAlong(image.height, scaled_height, height_);
  const std::vector<Blend> cols = BlendsAlong(image.width, scaled_width, width_);
  std::vector<float> line(3 * image.width);
  for (int64_t row = 0; row < height_; ++row) {
    std::ranges::fill(line, 0);
    for (const uint8_t* from = &image.bytes[rows[row].first * line.size()];
         const float weight : rows[row].weights) {
      for (float& value : line) value += weight * static_cast<float>(*from++);
    }
    for (int64_t col = 0; col < width_; ++col) {
      std::array<float, 3> colour{};
      for (const float* from = &line[3 * cols[col].first]; const float weight : cols[col].weights) {
        for (float& value : colour) value += weight * *from++;
      }
      // ITU-R BT.601's shares of the brightness.
      if (channels_ == 1) colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
      for (int64_t c = 0; c < channels_; ++c)
        pixels[(c * height_ + row) * width_ + col] = static_cast<uint8_t>(std::lrint(colour.at(c)));
    }
  }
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
