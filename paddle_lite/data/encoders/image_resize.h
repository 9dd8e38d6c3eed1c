// Antialiased resizing, which computes only the pixels that the centre crop keeps.
#pragma once

#include <cstdint>
#include <span>

#include "paddle_lite/io/image_file.h"
#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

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

// Both write planar pixels (CHW). With `config.filter`, 8-bit results equal those of Pillow's
// Image.resize. Without it, the filter is bilinear and the result is rounded only once.
void ResizeAndCrop(const RgbImage& image, const ImageConfig& config, const ResizePlan& plan,
                   std::span<uint8_t> pixels);
// For an image with 16 bits a channel.
void ResizeAndCrop(const RgbImage& image, const ImageConfig& config, const ResizePlan& plan,
                   std::span<uint16_t> pixels);

}  // namespace paddle_lite
