// Decodes PNG files with libspng.

#include <spng.h>

#include <algorithm>
#include <memory>
#include <string>

#include "base/check.h"
#include "paddle_lite/io/image_decoders.h"

namespace paddle_lite {
namespace {

// Returns the file without its ancillary chunks. Of those only eXIf matters here, and it may stand
// after the pixels. The others (text, colour profiles) are often faulty and can be huge.
std::string CriticalPngChunks(std::string_view file, std::string_view& exif) {
  constexpr size_t kSignatureSize = 8;
  constexpr size_t kFrameSize = 12;  // A chunk's length, type and CRC.
  std::string kept(file.substr(0, kSignatureSize));
  file.remove_prefix(kept.size());
  while (file.size() >= kFrameSize) {
    size_t length = 0;
    for (const char byte : file.substr(0, 4)) length = length << 8 | static_cast<uint8_t>(byte);
    const std::string_view type = file.substr(4, 4);
    const std::string_view chunk = file.substr(0, kFrameSize + length);
    if (type == "eXIf" && exif.empty()) exif = chunk.substr(8, length);
    if (type[0] < 'a') kept += chunk;  // The type of a critical chunk starts with a capital.
    if (type == "IEND") break;
    file.remove_prefix(chunk.size());
  }
  return kept;
}

}  // namespace

StoredImage DecodePng(std::string_view file) {
  std::string_view exif;
  const std::string chunks = CriticalPngChunks(file, exif);
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> png(spng_ctx_new(0), spng_ctx_free);
  const auto check = [](int status) {
    Require(status == 0, "the PNG is damaged or cut short: {}", spng_strerror(status));
  };
  check(spng_set_png_buffer(png.get(), chunks.data(), chunks.size()));
  spng_ihdr header{};
  check(spng_get_ihdr(png.get(), &header));
  CheckImageSize(header.height, header.width);

  RgbImage image{header.height, header.width, {}, {}};
  const size_t pixels = image.height * image.width;
  if (header.bit_depth < 16) {
    image.bytes.resize(3 * pixels);
    check(spng_decode_image(png.get(), image.bytes.data(), 3 * pixels, SPNG_FMT_RGB8, 0));
  } else {
    // libspng has no 16-bit output without alpha.
    std::vector<uint16_t>& values = image.values16;
    values.resize(4 * pixels);
    check(spng_decode_image(png.get(), values.data(), 8 * pixels, SPNG_FMT_RGBA16, 0));
    for (size_t pixel = 1; pixel < pixels; ++pixel)
      std::copy_n(&values[4 * pixel], 3, &values[3 * pixel]);
    values.resize(3 * pixels);
  }
  return {std::move(image), ExifOrientation(exif)};
}

}  // namespace paddle_lite
