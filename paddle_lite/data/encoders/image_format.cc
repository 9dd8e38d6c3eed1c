#include "paddle_lite/data/encoders/image_format.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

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

// One axis is resized to `resized` pixels, and then `kept` of them are taken, from `first` on.
struct ResizeAxis {
  int64_t resized = 0;
  int64_t first = 0;
  int64_t kept = 0;
};

struct ResizePlan {
  ResizeAxis rows;
  ResizeAxis cols;
  int64_t channels = 3;  // 3 for RGB, or 1 for grey.
};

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

// One output pixel is a weighted sum of consecutive input pixels, from `first` on.
template <typename Weight>
struct FilterTaps {
  int64_t first = 0;
  std::vector<Weight> weights;
};

// Pillow's 8-bit weights are fixed-point numbers with this many bits after the point.
constexpr int kFilterWeightBits = 22;

// The triangle filter for a layer with no `filter` option. Saved models depend on its rounding.
std::vector<FilterTaps<float>> DefaultTaps(int64_t size, const ResizeAxis& axis) {
  const double step = static_cast<double>(size) / static_cast<double>(axis.resized);
  const double radius =
      std::max(step, 1.0);  // It widens when shrinking, which is the antialiasing.
  std::vector<FilterTaps<float>> all(axis.kept);
  for (int64_t i = 0; i < axis.kept; ++i) {
    const double centre = (static_cast<double>(axis.first + i) + 0.5) * step - 0.5;
    FilterTaps<float>& taps = all[i];
    taps.first = std::max<int64_t>(0, std::lround(std::floor(centre - radius)) + 1);
    float total = 0;
    for (int64_t at = taps.first; at < size && static_cast<double>(at) < centre + radius; ++at)
      total += taps.weights.emplace_back(1 - std::abs(static_cast<double>(at) - centre) / radius);
    for (float& weight : taps.weights) weight /= total;
  }
  return all;
}

// The triangle, or Keys's cubic with a = -0.5, at a distance in pixels.
double FilterWeight(ImageConfig::Filter filter, double x) {
  if (filter == ImageConfig::BILINEAR) return std::max(0.0, 1 - x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? -0.5 * (((x - 5) * x + 8) * x - 4) : 0;
}

// The weights that Pillow uses, each passed through `convert`.
template <typename Convert>
auto PillowTaps(int64_t size, const ResizeAxis& axis, ImageConfig::Filter filter, Convert convert) {
  const double step = static_cast<double>(size) / static_cast<double>(axis.resized);
  const double widening = std::max(step, 1.0);
  const double radius = (filter == ImageConfig::BICUBIC ? 2 : 1) * widening;
  std::vector<FilterTaps<decltype(convert(0.0))>> all(axis.kept);
  std::vector<double> weights;
  for (int64_t i = 0; i < axis.kept; ++i) {
    const double centre = (static_cast<double>(axis.first + i) + 0.5) * step;
    const auto rounded = [](double x) { return static_cast<int64_t>(std::floor(x + 0.5)); };
    all[i].first = std::max<int64_t>(0, rounded(centre - radius));
    weights.clear();
    double total = 0;
    for (int64_t at = all[i].first; at < std::min(size, rounded(centre + radius)); ++at) {
      const double distance = std::abs(static_cast<double>(at) - centre + 0.5) * (1 / widening);
      total += weights.emplace_back(FilterWeight(filter, distance));
    }
    for (const double weight : weights) all[i].weights.push_back(convert(weight / total));
  }
  return all;
}

template <typename Value>
void ResizeInFloats(const std::vector<Value>& values, int64_t image_width,
                    const std::vector<FilterTaps<float>>& rows,
                    const std::vector<FilterTaps<float>>& cols, int64_t channels,
                    std::span<Value> pixels) {
  constexpr float kWhite = std::numeric_limits<Value>::max();
  std::vector<float> line(3 * image_width);
  for (size_t row = 0; row < rows.size(); ++row) {
    std::ranges::fill(line, 0);
    for (const Value* from = &values[rows[row].first * line.size()];
         const float weight : rows[row].weights) {
      for (float& value : line) value += weight * static_cast<float>(*from++);
    }
    for (size_t col = 0; col < cols.size(); ++col) {
      std::array<float, 3> colour{};
      for (const float* from = &line[3 * cols[col].first]; const float weight : cols[col].weights) {
        for (float& value : colour) value += weight * *from++;
      }
      // Grey is the luma of ITU-R BT.601.
      if (channels == 1) colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
      for (int64_t c = 0; c < channels; ++c) {
        pixels[(c * rows.size() + row) * cols.size() + col] =
            static_cast<Value>(std::lrint(std::clamp(colour.at(c), 0.0F, kWhite)));
      }
    }
  }
}

// Resizes the middle axis of bytes of shape [outer, size, inner], and rounds them to bytes again.
std::vector<uint8_t> ResizeByteAxis(std::span<const uint8_t> bytes, int64_t size, int64_t inner,
                                    const std::vector<FilterTaps<int32_t>>& all) {
  const int64_t outer = std::ssize(bytes) / (size * inner);
  std::vector<uint8_t> resized(outer * all.size() * inner);
  uint8_t* to = resized.data();
  for (int64_t i = 0; i < outer; ++i) {
    for (const FilterTaps<int32_t>& taps : all) {
      const uint8_t* from = &bytes[(i * size + taps.first) * inner];
      for (int64_t j = 0; j < inner; ++j) {
        int32_t sum = 1 << (kFilterWeightBits - 1);
        for (size_t k = 0; k < taps.weights.size(); ++k)
          sum += taps.weights[k] * from[k * inner + j];
        *to++ = std::clamp(sum >> kFilterWeightBits, 0, 255);
      }
    }
  }
  return resized;
}

void ResizeAsPillow(const RgbImage& image, ImageConfig::Filter filter, const ResizePlan& plan,
                    std::span<uint8_t> pixels) {
  const int64_t channels = plan.channels;
  std::vector<uint8_t> grey(channels == 1 ? image.height * image.width : 0);
  for (size_t i = 0; i < grey.size(); ++i) {  // BT.601's luma, in 16-bit fixed point.
    const uint8_t* rgb = &image.bytes[3 * i];
    grey[i] = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + (1 << 15)) >> 16;
  }
  const std::vector<uint8_t>& input = channels == 1 ? grey : image.bytes;

  const auto fixed_point = [](double weight) {
    return static_cast<int32_t>(std::lround(weight * (1 << kFilterWeightBits)));
  };
  const auto resize_rows = [&](const std::vector<uint8_t>& bytes, int64_t width) {
    return ResizeByteAxis(bytes, image.height, width * channels,
                          PillowTaps(image.height, plan.rows, filter, fixed_point));
  };
  const auto resize_cols = [&](const std::vector<uint8_t>& bytes) {
    return ResizeByteAxis(bytes, image.width, channels,
                          PillowTaps(image.width, plan.cols, filter, fixed_point));
  };
  // Each pass rounds, so their order shows in the result. Pillow 13 does the width first, unless
  // the height shrinks by over twice as many pixels.
  const int64_t fewer_rows = image.height - plan.rows.resized;
  const std::vector<uint8_t> result =
      fewer_rows > std::max<int64_t>(0, 2 * (image.width - plan.cols.resized))
          ? resize_cols(resize_rows(input, image.width))
          : resize_rows(resize_cols(input), plan.cols.kept);
  const int64_t plane = plan.rows.kept * plan.cols.kept;
  for (int64_t c = 0; c < channels; ++c) {
    for (int64_t i = 0; i < plane; ++i) pixels[c * plane + i] = result[i * channels + c];
  }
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

// Antialiased resizing, which computes only the pixels that the centre crop keeps.

void ImageFormat::Fit(const RgbImage& image, std::span<uint8_t> pixels) const {
  const ResizePlan plan = PlanResize(image, config_, *this);
  if (config_.has_filter()) return ResizeAsPillow(image, config_.filter(), plan, pixels);
  ResizeInFloats(image.bytes, image.width, DefaultTaps(image.height, plan.rows),
                 DefaultTaps(image.width, plan.cols), plan.channels, pixels);
}

void ImageFormat::Fit(const RgbImage& image, std::span<uint16_t> pixels) const {
  const ResizePlan plan = PlanResize(image, config_, *this);
  const auto to_float = [](double weight) { return static_cast<float>(weight); };
  ResizeInFloats(
      image.values16, image.width, PillowTaps(image.height, plan.rows, config_.filter(), to_float),
      PillowTaps(image.width, plan.cols, config_.filter(), to_float), plan.channels, pixels);
}

}  // namespace paddle_lite
