#pragma once

#include <cstdint>
#include <span>

#include "paddle_lite/io/image_file.h"
#include "proto/layer_config.pb.h"

namespace paddle_lite {

// Whether a data layer can read image files: it has an `image` block, or the shape of an image.
bool TakesImages(const LayerConfig& layer);

// A data layer's image preprocessing: its shape, resizing, centre crop and normalisation.
class ImageFormat {
 public:
  // Throws OptionError.
  explicit ImageFormat(const DataLayerConfig& data);

  int64_t channels() const { return channels_; }
  int64_t height() const { return height_; }
  int64_t width() const { return width_; }
  int64_t size() const { return channels_ * height_ * width_; }

  // Resizes and crops the image into size() values (CHW). The type must match the image's depth.
  // With the option `filter`, 8-bit results equal those of Pillow's Image.resize. Without it, the
  // filter is bilinear and the result is rounded only once.
  void Fit(const RgbImage& image, std::span<uint8_t> pixels) const;
  void Fit(const RgbImage& image, std::span<uint16_t> pixels) const;

  // (brightness - mean) / std, for a brightness of 0 to 1.
  float Normalized(float brightness, int64_t channel) const;
  void Normalize(std::span<float> sample) const;

 private:
  ImageConfig config_;
  int64_t channels_ = 1;
  int64_t height_ = 0;
  int64_t width_ = 0;
};

}  // namespace paddle_lite
