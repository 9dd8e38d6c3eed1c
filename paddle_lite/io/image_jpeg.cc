// Decodes JPEG files with libjpeg-turbo. Its libjpeg API is used because that reports each warning,
// which lets harmless quirks be told from missing pixels.

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// These need <cstdio> before them, in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/check.h"
#include "paddle_lite/io/image_decoders.h"

namespace paddle_lite {
namespace {

class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Abandon;
    errors_.emit_message = OnWarning;
    progress_.progress_monitor = LimitScans;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  StoredImage Decode(std::string_view file) {
    Call([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    CheckImageSize(jpeg_.image_height, jpeg_.image_width);
    const bool is_cmyk = jpeg_.out_color_space == JCS_CMYK;
    if (!is_cmyk) jpeg_.out_color_space = JCS_RGB;

    StoredImage image{{jpeg_.image_height, jpeg_.image_width, {}, {}}, Orientation()};
    std::vector<uint8_t>& bytes = image.pixels.bytes;
    const size_t row_size = size_t{jpeg_.image_width} * (is_cmyk ? 4 : 3);
    bytes.resize(jpeg_.image_height * row_size);
    Call([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = &bytes[jpeg_.output_scanline * row_size];
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    Require(!lacks_end_marker_ || HasAllScans(), "the JPEG is cut short: its last scan is missing");
    if (is_cmyk) CmykToRgb(bytes);
    return image;
  }

 private:
  // Each scan of a progressive JPEG goes over the whole image, and needs only a few bytes.
  static constexpr int kMaxScans = 500;

  // libjpeg leaves `body` by longjmp on an error, so `body` must own nothing with a destructor.
  template <typename Body>
  void Call(const Body& body) {
    if (setjmp(on_error_) == 0) return body();
    Require(jpeg_.input_scan_number <= kMaxScans, "the JPEG has more than {} scans", kMaxScans);
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    Fail("{}: {}", lacks_end_marker_ ? "the JPEG is cut short" : "cannot decode the JPEG",
         message.data());
  }

  static JpegDecoder& Owner(j_common_ptr jpeg) {
    return *static_cast<JpegDecoder*>(jpeg->client_data);
  }

  static void Abandon(j_common_ptr jpeg) { std::longjmp(Owner(jpeg).on_error_, 1); }

  static void LimitScans(j_common_ptr jpeg) {
    if (Owner(jpeg).jpeg_.input_scan_number > kMaxScans) Abandon(jpeg);
  }

  static void OnWarning(j_common_ptr jpeg, int level) {
    if (level >= 0) return;  // These are trace messages.
    switch (jpeg->err->msg_code) {
      case JWRN_JPEG_EOF:  // If pixels are missing too, another warning follows.
        Owner(jpeg).lacks_end_marker_ = true;
        return;
      case JWRN_ADOBE_XFORM:
      case JWRN_EXTRANEOUS_DATA:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return;  // Cameras and editors write such files, and no pixel is lost.
      default:
        Abandon(jpeg);  // libjpeg would go on, and fill what is missing with grey.
    }
  }

  // A file that ends exactly between two scans draws no warning about missing pixels.
  bool HasAllScans() {
    // Arithmetic coding draws none wherever the file ends.
    if (jpeg_.arith_code != FALSE) return false;
    if (jpeg_.progressive_mode == FALSE) return jpeg_has_multiple_scans(&jpeg_) == FALSE;
    // For each coefficient, libjpeg counts the low bits that no scan has given yet.
    return std::all_of(jpeg_.coef_bits, jpeg_.coef_bits + jpeg_.num_components, [](auto& missing) {
      return std::ranges::all_of(missing, [](int bits) { return bits == 0; });
    });
  }

  int Orientation() const {
    for (jpeg_saved_marker_ptr app1 = jpeg_.marker_list; app1 != nullptr; app1 = app1->next) {
      const std::string_view body(reinterpret_cast<const char*>(app1->data), app1->data_length);
      if (body.starts_with(kExifSignature)) return ExifOrientation(body);
    }
    return 1;
  }

  // A JPEG stores CMYK inverted, so that 255 means no ink.
  static void CmykToRgb(std::vector<uint8_t>& bytes) {
    const size_t pixels = bytes.size() / 4;
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      const int black = bytes[4 * pixel + 3];
      for (size_t c = 0; c < 3; ++c)
        bytes[3 * pixel + c] = (bytes[4 * pixel + c] * black + 127) / 255;
    }
    bytes.resize(3 * pixels);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf on_error_{};
  bool lacks_end_marker_ = false;
};

}  // namespace

StoredImage DecodeJpeg(std::string_view file) { return JpegDecoder().Decode(file); }

}  // namespace paddle_lite
