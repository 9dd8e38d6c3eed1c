#include "tests/support/image_files.h"

#include <spng.h>
#include <turbojpeg.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "math/check.h"

namespace paddle_lite {

std::string PngFile(int height, int width, const std::vector<uint8_t>& values) {
  constexpr std::array<uint8_t, 4> kTypes = {
      SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, SPNG_COLOR_TYPE_TRUECOLOR,
      SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> png(spng_ctx_new(SPNG_CTX_ENCODER),
                                                           spng_ctx_free);
  spng_ihdr header{static_cast<uint32_t>(width), static_cast<uint32_t>(height), 8,
                   kTypes.at(values.size() / height / width - 1)};
  spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_ihdr(png.get(), &header);
  int status = spng_encode_image(png.get(), values.data(), values.size(), SPNG_FMT_PNG,
                                 SPNG_ENCODE_FINALIZE);
  Require(status == 0, "cannot make a PNG: {}", spng_strerror(status));
  size_t size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(spng_get_png_buffer(png.get(), &size, &status),
                                                     std::free);
  return {static_cast<const char*>(bytes.get()), size};
}

std::string JpegFile(int height, int width, const std::vector<uint8_t>& values, int orientation) {
  const size_t channels = values.size() / height / width;
  const std::unique_ptr<void, int (*)(tjhandle)> jpeg(tjInitCompress(), tjDestroy);
  unsigned char* bytes = nullptr;
  size_t size = 0;
  const int status = tjCompress2(jpeg.get(), values.data(), width, 0, height,
                                 channels == 1 ? TJPF_GRAY : (channels == 3 ? TJPF_RGB : TJPF_CMYK),
                                 &bytes, &size, channels == 1 ? TJSAMP_GRAY : TJSAMP_444, 100, 0);
  Require(status == 0, "cannot make a JPEG: {}", tjGetErrorStr2(jpeg.get()));
  std::string file(bytes, bytes + size);
  tjFree(bytes);
  if (orientation == 0) return file;

  // A segment of 34 bytes with a big-endian TIFF header and one entry: tag 0x112, one short.
  using std::string_literals::operator""s;
  return file.insert(2, "\xFF\xE1\0\x22"s +
                            "Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
                            static_cast<char>(orientation) + std::string(6, '\0'));
}

std::vector<uint8_t> PixelsOf(const std::vector<uint8_t>& colour, int count) {
  std::vector<uint8_t> values;
  for (int i = 0; i < count; ++i) values.insert(values.end(), colour.begin(), colour.end());
  return values;
}

}  // namespace paddle_lite
