#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

inline constexpr int64_t kMostImagePixels = 100'000'000;
inline constexpr int64_t kLongestImageSide = 65'535;

struct RgbImage {
  int64_t height = 0;
  int64_t width = 0;
  // Red, green and blue for each pixel, row by row (HWC). Exactly one of the two is filled.
  std::vector<uint8_t> bytes;
  std::vector<uint16_t> values16;  // From a PNG with 16 bits a channel.
};

// Reads a PNG or a JPEG, whatever its file extension. The image is turned upright as its Exif
// orientation says, and its alpha channel is dropped.
RgbImage ReadImageFile(const std::filesystem::path& path);

// An image file may also be given as text: in base64, alone or as a `data:image/...;base64,` URL.
bool IsImageDataUrl(std::string_view text);
bool IsImageInBase64(std::string_view text);
// Takes either form. Errors begin with `name`.
RgbImage DecodeBase64Image(std::string_view text, const std::string& name);

// Whether the file extension is one of PNG's or JPEG's.
bool HasImageEnding(const std::filesystem::path& path);
// Whether the file starts with PNG's or JPEG's signature. False for a pipe, which is left unread.
bool BeginsAsImage(const std::filesystem::path& path);

}  // namespace paddle_lite
