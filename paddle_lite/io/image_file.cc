#include "paddle_lite/io/image_file.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <utility>

#include "base/base64.h"
#include "base/check.h"
#include "paddle_lite/io/image_decoders.h"
#include "paddle_lite/io/random_access_file.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG";
constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";

RgbImage TurnUpright(StoredImage stored) {
  const int orientation = stored.orientation;
  RgbImage& image = stored.pixels;
  if (orientation < 2 || orientation > 8) return std::move(image);
  const bool transposes = orientation >= 5;
  const bool reverses_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool reverses_cols = orientation == 2 || orientation == 3 || orientation >= 7;
  const auto turn = [&](auto& values) {
    if (values.empty()) return;
    const auto original = values;
    for (int64_t i = 0; i < image.height; ++i) {
      for (int64_t j = 0; j < image.width; ++j) {
        const int64_t row = reverses_rows ? image.height - 1 - i : i;
        const int64_t col = reverses_cols ? image.width - 1 - j : j;
        const int64_t to = transposes ? col * image.height + row : row * image.width + col;
        std::copy_n(&original[3 * (i * image.width + j)], 3, &values[3 * to]);
      }
    }
  };
  turn(image.bytes);
  turn(image.values16);
  if (transposes) std::swap(image.height, image.width);
  return std::move(image);
}

// A download that is named .jpg is often something else.
std::string_view DescribeOtherFormat(std::string_view file) {
  const auto has = [&](size_t offset, std::string_view signature) {
    return file.size() >= offset && file.substr(offset).starts_with(signature);
  };
  if (file.empty()) return "empty";
  if (has(0, "GIF8")) return "a GIF; convert it";
  if (has(0, "RIFF") && has(8, "WEBP")) return "a WebP image; convert it";
  if (has(4, "ftyp")) return "a HEIC or AVIF image, or a video; convert it";
  if (has(0, "II*") || (has(0, "MM") && has(3, "*"))) return "a TIFF; convert it";
  if (has(0, "BM")) return "a BMP; convert it";
  return Trim(file).starts_with('<') ? "HTML or XML" : "neither";
}

void RequireImageSignature(std::string_view start, const std::string& name) {
  if (!start.starts_with(kPngSignature) && !start.starts_with(kJpegSignature))
    Fail("{}: expected a PNG or a JPEG, but the file is {}", name, DescribeOtherFormat(start));
}

RgbImage DecodeImage(std::string_view bytes, const std::string& name) {
  return AtPlace(name, [&] {
    return TurnUpright(bytes.starts_with(kPngSignature) ? DecodePng(bytes) : DecodeJpeg(bytes));
  });
}

}  // namespace

void CheckImageSize(int64_t height, int64_t width) {
  Require(std::max(height, width) <= kLongestImageSide && height * width <= kMostImagePixels,
          "the image is {} x {} pixels, but may have at most {} million, and {} on a side", width,
          height, kMostImagePixels / 1'000'000, kLongestImageSide);
}

int ExifOrientation(std::string_view exif) {
  constexpr size_t kMaxExifSize = 0xFFFE;  // libexif reads no further.
  if (exif.empty()) return 1;
  // libexif needs the signature, which JPEG has and PNG normally lacks.
  std::string block(exif.starts_with(kExifSignature) ? std::string_view() : kExifSignature);
  block += exif.substr(0, kMaxExifSize);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new(), exif_data_unref);
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(block.data()),
                      block.size());
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

RgbImage ReadImageFile(const std::filesystem::path& path) {
  constexpr int64_t kBytesThatTellTheFormat = 4096;
  const RandomAccessFile file(path);
  // The start is checked first, so that a huge file of another kind is refused without reading it.
  std::string start(std::min(file.size(), kBytesThatTellTheFormat), '\0');
  file.Read(0, start);
  RequireImageSignature(start, path.string());
  const std::shared_ptr<const char> whole = file.ReadCopy(0, file.size());
  return DecodeImage(std::string_view(whole.get(), file.size()), path.string());
}

bool IsImageDataUrl(std::string_view text) { return text.starts_with("data:image/"); }

bool IsImageInBase64(std::string_view text) {
  return text.starts_with("iVBORw0KGg") || text.starts_with("/9j/");  // The two signatures.
}

RgbImage DecodeBase64Image(std::string_view text, const std::string& name) {
  const auto bytes = DecodeBase64(IsImageDataUrl(text) ? text.substr(text.find(',') + 1) : text);
  if (!bytes)
    Fail("{}: expected an image in base64, but it is cut short or has other characters", name);
  RequireImageSignature(*bytes, name);
  return DecodeImage(*bytes, name);
}

bool BeginsAsImage(const std::filesystem::path& path) {
  std::error_code ignored;  // Whoever reads the file reports the error.
  std::string start(kPngSignature.size(), ' ');
  if (is_regular_file(path, ignored)) std::ifstream(path).read(start.data(), std::ssize(start));
  return start == kPngSignature || start.starts_with(kJpegSignature);
}

bool HasImageEnding(const std::filesystem::path& path) {
  const std::string ending = FoldCase(path.extension().string());
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending == ".jpe" ||
         ending == ".jfif";
}

}  // namespace paddle_lite
