// The encoder for images: a column holds a file's path or its bytes, and the layer gets its pixels.

#include <cstring>
#include <limits>

#include "base/check.h"
#include "base/portable.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/image_format.h"

namespace paddle_lite {
namespace {

class ImageEncoder : public Encoder {
 public:
  explicit ImageEncoder(const LayerConfig& layer) : format_(layer.data()) {
    ChooseColumn(layer, "data.image", layer.data().image());
    first_column().is_image = true;
    if (!layer.data().has_image()) plain_ = MakePlainEncoder(layer);
  }

  bool learns() const override { return false; }
  void Describe(DataLayerConfig& /*data*/) const override {}

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    const std::string& field = fields.values[0];
    const bool is_plain = plain_ && !fields.is_image_file && !HoldsBytes(fields) &&
                          (fields.folder == nullptr || !HasImageEnding(field));
    if (is_plain) {
      words.push_back(kNumbers);
      return plain_->Encode(fields, tally, words);
    }

    const RgbImage image = ReadImage(fields);
    words.push_back(image.values16.empty() ? kPixels8 : kPixels16);
    image.values16.empty() ? PackPixels<uint8_t>(image, words) : PackPixels<uint16_t>(image, words);
  }

  // A black image.
  void EncodeBlank(const Fields& /*fields*/, std::vector<int32_t>& words) const override {
    words.push_back(kPixels8);
    words.resize(words.size() + DivideRoundingUp(format_.size(), sizeof(int32_t)));
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    if (words[0] == kNumbers) return plain_->Unpack(words.subspan(1), column);
    words[0] == kPixels8 ? UnpackPixels<uint8_t>(words.subspan(1), column)
                         : UnpackPixels<uint16_t>(words.subspan(1), column);
  }

 private:
  // An encoded sample starts with one of these, which says what follows.
  static constexpr int32_t kPixels8 = 0;
  static constexpr int32_t kNumbers = 1;
  static constexpr int32_t kPixels16 = 2;

  // Base64 alone could also be a path, so it counts only where no path does.
  static bool HoldsBytes(const Fields& fields) {
    return IsImageDataUrl(fields.values[0]) ||
           (!fields.may_name_files && IsImageInBase64(fields.values[0]));
  }

  RgbImage ReadImage(const Fields& fields) const {
    const std::string& field = fields.values[0];
    const std::string column = columns()[0].Describe();
    const bool holds_bytes = HoldsBytes(fields);
    Require(holds_bytes || fields.may_name_files,
            "{}: expected the bytes of a PNG or a JPEG, in base64 or as a data: URL; paths and "
            "other URLs are not opened",
            column);
    Require(!field.empty(), "{}: expected the path of an image, got an empty field", column);
    Require(format_.channels() == 1 || format_.channels() == 3,
            "{}: an image file gives 1 or 3 channels, but the data layer has {}",
            holds_bytes ? column : field, format_.channels());
    if (holds_bytes) return DecodeBase64Image(field, column);
    return ReadImageFile(fields.folder == nullptr ? std::filesystem::path(field)
                                                  : *fields.folder / field);
  }

  // Pixels wait for their batch as integers, which take less memory than floats.
  template <typename Value>
  void PackPixels(const RgbImage& image, std::vector<int32_t>& words) const {
    std::vector<Value> pixels(format_.size());
    format_.Fit(image, std::span(pixels));
    const size_t first = words.size();
    words.resize(first + DivideRoundingUp(format_.size() * sizeof(Value), sizeof(int32_t)));
    std::memcpy(&words[first], pixels.data(), pixels.size() * sizeof(Value));
  }

  template <typename Value>
  void UnpackPixels(std::span<const int32_t> words, Column& column) const {
    column.floats.resize(column.floats.size() + format_.size());
    const std::span<float> sample = std::span(column.floats).last(format_.size());
    const std::byte* bytes = std::as_bytes(words).data();
    for (size_t i = 0; i < sample.size(); ++i) {
      Value value = 0;
      std::memcpy(&value, bytes + i * sizeof value, sizeof value);
      sample[i] = static_cast<float>(value) / std::numeric_limits<Value>::max();
    }
    format_.Normalize(sample);
  }

  ImageFormat format_;
  // A layer with an image's shape but no `image` block also accepts numbers, which this encodes.
  // Such a layer treats a field as a path only if the field comes from a data file.
  std::unique_ptr<Encoder> plain_;
};

}  // namespace

std::unique_ptr<Encoder> MakeImageEncoder(const LayerConfig& layer) {
  return std::make_unique<ImageEncoder>(layer);
}

}  // namespace paddle_lite
