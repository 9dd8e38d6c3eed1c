#include "tests/support/image_files.h"

#include <spng.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

// This needs <cstdio> before it.
#include <jpeglib.h>

#include "base/check.h"

namespace paddle_lite {
namespace {

template <typename Value>
std::string EncodePng(int height, int width, const std::vector<Value>& values) {
  constexpr std::array<uint8_t, 4> kTypes = {
      SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, SPNG_COLOR_TYPE_TRUECOLOR,
      SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> png(spng_ctx_new(SPNG_CTX_ENCODER),
                                                           spng_ctx_free);
  spng_ihdr header{static_cast<uint32_t>(width), static_cast<uint32_t>(height), 8 * sizeof(Value),
                   kTypes.at(values.size() / height / width - 1)};
  spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_ihdr(png.get(), &header);
  int status = spng_encode_image(png.get(), values.data(), values.size() * sizeof(Value),
                                 SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
  Require(status == 0, "cannot make a PNG: {}", spng_strerror(status));
  size_t size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(spng_get_png_buffer(png.get(), &size, &status),
                                                     std::free);
  return {static_cast<const char*>(bytes.get()), size};
}

}  // namespace

std::string PngFile(int height, int width, const std::vector<uint8_t>& values) {
  return EncodePng(height, width, values);
}

std::string Png16File(int height, int width, const std::vector<uint16_t>& values) {
  return EncodePng(height, width, values);
}

// A big-endian TIFF header and one entry: tag 0x112, of type short.
std::string ExifBlock(int orientation) {
  using std::string_literals::operator""s;
  return "MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + static_cast<char>(orientation) +
         std::string(6, '\0');
}

std::string JpegFile(int height, int width, const std::vector<uint8_t>& values, int orientation,
                     bool progressive) {
  const int channels = static_cast<int>(values.size()) / height / width;
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_height = height;
  jpeg.image_width = width;
  jpeg.input_components = channels;
  jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : (channels == 3 ? JCS_RGB : JCS_CMYK);
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;  // No chroma subsampling.
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<uint8_t> rows = values;
  for (int i = 0; i < height; ++i) {
    JSAMPROW row = &rows[i * width * channels];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  if (orientation == 0) return file;

  using std::string_literals::operator""s;  // An APP1 segment of 34 bytes.
  return file.insert(2, "\xFF\xE1\0\x22"s + "Exif\0\0"s + ExifBlock(orientation));
}

std::vector<uint8_t> PixelsOf(const std::vector<uint8_t>& colour, int count) {
  std::vector<uint8_t> values;
  for (int i = 0; i < count; ++i) values.insert(values.end(), colour.begin(), colour.end());
  return values;
}

}  // namespace paddle_lite
