#include "paddle_lite/io/image_file.h"

#include <libexif/exif-data.h>
#include <spng.h>
#include <turbojpeg.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "math/check.h"
#include "paddle_lite/io/mapped_file.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kPngStart = "\x89PNG";
constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";

// Comes before any memory is taken, since a tiny file can claim any size.
RgbImage BlankImage(int64_t height, int64_t width, int64_t bytes_in_pixel = 3) {
  Require(std::max(height, width) <= kLongestImageSide && height * width <= kMostImagePixels,
          "the image is {} x {} pixels, but may have at most {} million, and {} on a side", width,
          height, kMostImagePixels / 1'000'000, kLongestImageSide);
  return {height, width, std::vector<uint8_t>(height * width * bytes_in_pixel)};
}

RgbImage DecodePng(std::string_view file) {
  constexpr size_t kMostBytesOfNotes = 64 << 20;  // Text and profiles, which are compressed too.
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> png(spng_ctx_new(0), spng_ctx_free);
  const auto check = [](int status) {
    Require(status == 0, "the PNG is damaged or cut short: {}", spng_strerror(status));
  };
  check(spng_set_chunk_limits(png.get(), kMostBytesOfNotes, kMostBytesOfNotes));
  check(spng_set_png_buffer(png.get(), file.data(), file.size()));
  spng_ihdr header{};
  check(spng_get_ihdr(png.get(), &header));
  RgbImage image = BlankImage(header.height, header.width);
  check(spng_decode_image(png.get(), image.bytes.data(), image.bytes.size(), SPNG_FMT_RGB8, 0));
  return image;
}

// A JPEG holds its inks inverted: 255 is none.
void TurnInksToLight(RgbImage& image) {
  const int64_t pixels = image.height * image.width;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    const int black = image.bytes[4 * pixel + 3];
    for (int64_t c = 0; c < 3; ++c)
      image.bytes[3 * pixel + c] = (image.bytes[4 * pixel + c] * black + 127) / 255;
  }
  image.bytes.resize(3 * pixels);
}

// As Exif numbers them: 1 is upright, and from 5 on the rows are stored as columns.
int ReadOrientation(const unsigned char* file, size_t size) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(file, std::min<size_t>(size, INT32_MAX)), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

RgbImage TurnUpright(RgbImage stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool swaps = orientation >= 5;
  const bool reverses_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool reverses_cols = orientation == 2 || orientation == 3 || orientation >= 7;
  RgbImage upright =
      swaps ? BlankImage(stored.width, stored.height) : BlankImage(stored.height, stored.width);
  for (int64_t i = 0; i < stored.height; ++i) {
    for (int64_t j = 0; j < stored.width; ++j) {
      const int64_t row = reverses_rows ? stored.height - 1 - i : i;
      const int64_t col = reverses_cols ? stored.width - 1 - j : j;
      const int64_t to = swaps ? col * upright.width + row : row * upright.width + col;
      std::copy_n(&stored.bytes[3 * (i * stored.width + j)], 3, &upright.bytes[3 * to]);
    }
  }
  return upright;
}

RgbImage DecodeJpeg(std::string_view file) {
  const std::unique_ptr<void, int (*)(tjhandle)> jpeg(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    Require(status == 0, "cannot decode the JPEG: {}", tjGetErrorStr2(jpeg.get()));
  };
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  tjDecompressHeader3(jpeg.get(), bytes, file.size(), &width, &height, &sampling, &colours);
  // That also fails on a rare sampling of the colours, which can be decoded all the same.
  Require(width > 0 && height > 0, "the JPEG is damaged or cut short: it gives no size");
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  RgbImage image = BlankImage(height, width, has_inks ? 4 : 3);
  // Otherwise what is missing from a damaged file would be filled with grey.
  check(tjDecompress2(jpeg.get(), bytes, file.size(), image.bytes.data(), width, 0, height,
                      has_inks ? TJPF_CMYK : TJPF_RGB, TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS));
  if (has_inks) TurnInksToLight(image);
  return TurnUpright(std::move(image), ReadOrientation(bytes, file.size()));
}

}  // namespace

RgbImage ReadImageFile(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    if (file.bytes().starts_with(kPngStart)) return DecodePng(file.bytes());
    if (file.bytes().starts_with(kJpegStart)) return DecodeJpeg(file.bytes());
    Fail("expected a PNG or a JPEG, but the file is {}",
         file.bytes().empty() ? "empty" : "neither");
  } catch (const Error& error) {
    Fail("{}: {}", path.string(), error.what());
  }
}

bool BeginsAsImage(const std::filesystem::path& path) {
  std::error_code unknown;  // Then reading it says why.
  std::string start(kPngStart.size(), ' ');
  if (is_regular_file(path, unknown)) std::ifstream(path).read(start.data(), std::ssize(start));
  return start == kPngStart || start.starts_with(kJpegStart);
}

bool HasImageEnding(const std::filesystem::path& path) {
  const std::string ending = FoldCase(path.extension().string());
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending == ".jpe" ||
         ending == ".jfif";
}

}  // namespace paddle_lite
