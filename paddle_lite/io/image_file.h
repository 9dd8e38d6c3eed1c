#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace paddle_lite {

inline constexpr int64_t kMostImagePixels = 100'000'000;
inline constexpr int64_t kLongestImageSide = 65'535;

struct RgbImage {
  int64_t height = 0;
  int64_t width = 0;
  std::vector<uint8_t> bytes;  // Red, green and blue for each pixel, row by row.
};

// A PNG or a JPEG, whatever its ending. It comes upright, and without its transparency.
RgbImage ReadImageFile(const std::filesystem::path& path);

// Whether the ending is one of PNG's or JPEG's.
bool HasImageEnding(const std::filesystem::path& path);
// Whether the file begins as one of those does. A pipe is left unread, and is not taken for one.
bool BeginsAsImage(const std::filesystem::path& path);

}  // namespace paddle_lite
