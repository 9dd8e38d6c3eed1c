// The decoders behind ReadImageFile.
#pragma once

#include <cstdint>
#include <string_view>

#include "paddle_lite/io/image_file.h"

namespace paddle_lite {

// An image as its file stores it, which may be rotated or mirrored.
struct StoredImage {
  RgbImage pixels;
  int orientation = 1;  // Exif's code: 1 is upright, and from 5 on rows are stored as columns.
};

StoredImage DecodePng(std::string_view file);
StoredImage DecodeJpeg(std::string_view file);

// Decoders call this before they allocate, because a tiny file can claim any size.
void CheckImageSize(int64_t height, int64_t width);

// The orientation in a block of Exif data, or 1 if it has none.
int ExifOrientation(std::string_view exif);
inline constexpr std::string_view kExifSignature{"Exif\0\0", 6};

}  // namespace paddle_lite
