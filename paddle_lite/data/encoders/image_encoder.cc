// The encoder that reads the image file whose path a column holds.

#include <algorithm>

#include "math/check.h"
#include "math/portable.h"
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

  // The first word tells what follows: the plain encoder's words, or four pixels in each.
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    const std::string& path = fields.values[0];
    const bool is_plain =
        plain_ && !fields.is_image_file && (fields.folder == nullptr || !HasImageEnding(path));
    words.push_back(static_cast<int32_t>(is_plain));
    if (is_plain) return plain_->Encode(fields, tally, words);

    Require(!path.empty(), "{}: expected the path of an image, got an empty field",
            columns()[0].Describe());
    Require(format_.channels() == 1 || format_.channels() == 3,
            "{}: an image file gives 1 or 3 channels, but the data layer has {}", path,
            format_.channels());
    const RgbImage image = ReadImageFile(fields.folder == nullptr ? std::filesystem::path(path)
                                                                  : *fields.folder / path);
    const size_t first = words.size();
    words.resize(first + DivideRoundingUp(format_.size(), sizeof(int32_t)));
    format_.Fit(image, std::span(reinterpret_cast<uint8_t*>(&words[first]), format_.size()));
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    if (words[0] != 0) return plain_->Unpack(words.subspan(1), column);
    const auto* pixels = reinterpret_cast<const uint8_t*>(&words[1]);
    column.floats.insert(column.floats.end(), pixels, pixels + format_.size());
    const std::span<float> sample = std::span(column.floats).last(format_.size());
    for (float& value : sample) value /= 255;
    format_.Normalize(sample);
  }

 private:
  ImageFormat format_;
  // A layer with only the shape of an image takes numbers too, and paths only from files.
  std::unique_ptr<Encoder> plain_;
};

}  // namespace

std::unique_ptr<Encoder> MakeImageEncoder(const LayerConfig& layer) {
  return std::make_unique<ImageEncoder>(layer);
}

}  // namespace paddle_lite
