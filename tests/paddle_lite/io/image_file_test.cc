#include "paddle_lite/io/image_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/image_files.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class ImageFileTest : public testing::Test, protected TempFolder {
 protected:
  using Pixels = std::vector<uint8_t>;

  static Pixels Noise(size_t size) {
    Pixels noise(size);
    for (size_t i = 0; i < size; ++i) noise[i] = i * i * 37 % 251;
    return noise;
  }

  // Inserts a short chunk before the one of type `next`. Its CRC is wrong, which must not matter.
  static std::string WithChunk(std::string png, const char* next, const char* type,
                               const std::string& body) {
    return png.insert(png.find(next) - 4,
                      std::string(3, '\0') + static_cast<char>(body.size()) + type + body + "CRC!");
  }

  RgbImage Decode(const std::string& bytes) { return ReadImageFile(Write("picture", bytes)); }

  std::string FaultIn(const std::string& bytes) {
    const std::string message = ErrorOf([&] { Decode(bytes); });
    EXPECT_THAT(message, testing::StartsWith(PathOf("picture") + ": "));
    return message;
  }

  // A grey image, as a data layer with these options gets it.
  Pixels Fitted(const std::string& options, int height, int width, const Pixels& values) {
    const Config config = Config::Parse("model { layer { data { " + options + " } } }");
    const ImageFormat format(config.file().proto().model().layer(0).data());
    Pixels pixels(format.size());
    format.Fit(Decode(PngFile(height, width, values)), pixels);
    return pixels;
  }
};

MATCHER(IsAboutThatByte, "") { return std::abs(std::get<0>(arg) - std::get<1>(arg)) <= 2; }

TEST_F(ImageFileTest, EachKindOfPngGivesItsColours) {
  EXPECT_EQ(Decode(PngFile(1, 2, {7, 9})).bytes, Pixels({7, 7, 7, 9, 9, 9}));
  EXPECT_EQ(Decode(PngFile(1, 1, {7, 0})).bytes, Pixels({7, 7, 7}));
  EXPECT_EQ(Decode(PngFile(2, 1, {1, 2, 3, 4, 5, 6})).bytes, Pixels({1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(Decode(PngFile(1, 1, {1, 2, 3, 99})).bytes, Pixels({1, 2, 3}));
}

TEST_F(ImageFileTest, EachKindOfJpegGivesItsColours) {
  const auto expect = [&](const Pixels& stored, const Pixels& colour) {
    EXPECT_THAT(Decode(JpegFile(3, 5, PixelsOf(stored, 15))).bytes,
                testing::Pointwise(IsAboutThatByte(), PixelsOf(colour, 15)));
  };
  expect({80}, {80, 80, 80});
  expect({200, 100, 50}, {200, 100, 50});
  expect({200, 100, 50, 128}, {100, 50, 25});
}

TEST_F(ImageFileTest, APhotoIsTurnedUpright) {
  // What 10 20 30 above 40 50 60 stands for, by orientation.
  const std::vector<Pixels> upright = {{10, 20, 30, 40, 50, 60}, {30, 20, 10, 60, 50, 40},
                                       {60, 50, 40, 30, 20, 10}, {40, 50, 60, 10, 20, 30},
                                       {10, 40, 20, 50, 30, 60}, {40, 10, 50, 20, 60, 30},
                                       {60, 30, 50, 20, 40, 10}, {30, 60, 20, 50, 10, 40}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const RgbImage image = Decode(JpegFile(2, 3, upright[0], orientation));
    EXPECT_EQ(image.height, orientation < 5 ? 2 : 3);
    Pixels reds;
    for (size_t at = 0; at < image.bytes.size(); at += 3) reds.push_back(image.bytes[at]);
    EXPECT_THAT(reds, testing::Pointwise(IsAboutThatByte(), upright[orientation - 1]))
        << orientation;
  }
}

TEST_F(ImageFileTest, AFileThatIsCutShortIsRefused) {
  const Pixels noise = Noise(600);
  const std::string progressive = JpegFile(20, 30, noise, 0, true);
  std::string with_stray_bytes = JpegFile(20, 30, noise);
  with_stray_bytes.insert(with_stray_bytes.find("\xFF\xDB"), "stray");
  for (const std::string& file :
       {PngFile(20, 30, noise), JpegFile(20, 30, noise), progressive, with_stray_bytes}) {
    for (size_t size = 0; size < file.size() - 30; size += 7)
      EXPECT_NE(FaultIn(file.substr(0, size)), "");
  }
  EXPECT_THAT(FaultIn(progressive.substr(0, progressive.rfind("\xFF\xC4"))),
              testing::EndsWith("the JPEG is cut short: its last scan is missing"));
}

TEST_F(ImageFileTest, AnotherFormatIsNamed) {
  EXPECT_THAT(FaultIn("GIF89a"),
              testing::EndsWith("expected a PNG or a JPEG, but the file is a GIF; convert it"));
  EXPECT_THAT(FaultIn("RIFF1234WEBP"), testing::HasSubstr("a WebP image"));
  EXPECT_THAT(FaultIn("\n<html>"), testing::EndsWith("HTML or XML"));
  EXPECT_THAT(FaultIn("x"), testing::EndsWith("neither"));
}

TEST_F(ImageFileTest, FaultsThatLoseNoPixelsAreAccepted) {
  for (const bool progressive : {false, true}) {
    const std::string jpeg = JpegFile(20, 10, Noise(600), 0, progressive);
    const auto edited = [&](size_t at, size_t count, const std::string& text) {
      return Decode(std::string(jpeg).replace(at, count, text)).bytes;
    };
    const Pixels clean = Decode(jpeg).bytes;
    EXPECT_EQ(edited(jpeg.find("\xFF\xDB"), 0, "stray"), clean);
    EXPECT_EQ(edited(jpeg.size() - 2, 0, std::string(40, '\0')), clean);
    EXPECT_EQ(edited(jpeg.size(), 0, "a motion photo's video"), clean);
    EXPECT_EQ(edited(jpeg.size() - 2, 2, ""), clean);
    EXPECT_EQ(edited(jpeg.find("JFIF") + 5, 1, "\7"), clean);
    // Some phones write 0 for the last coefficient of a baseline scan.
    if (progressive) continue;
    EXPECT_EQ(edited(jpeg.find("\xFF\xDA") + 12, 1, std::string(1, '\0')), clean);
  }
  const std::string png = PngFile(1, 1, {1, 2, 3});
  for (const std::string& file :
       {png + "trailing bytes, a good many", png.substr(0, png.size() - 12),
        WithChunk(png, "IDAT", "iCCP", "broken")})
    EXPECT_EQ(Decode(file).bytes, Pixels({1, 2, 3}));
}

TEST_F(ImageFileTest, OrientationIsFoundWhereverItIsStored) {
  for (const char* next : {"IDAT", "IEND"}) {
    EXPECT_EQ(Decode(WithChunk(PngFile(1, 2, {7, 9}), next, "eXIf", ExifBlock(3))).bytes,
              Pixels({9, 9, 9, 7, 7, 7}));
    EXPECT_THAT(Decode(WithChunk(Png16File(1, 2, {7, 900}), next, "eXIf", ExifBlock(8))).values16,
                testing::ElementsAre(900, 900, 900, 7, 7, 7));
  }
  // A comment, and an APP1 segment that is not Exif, as XMP's is.
  for (const char* marker : {"\xFF\xFE", "\xFF\xE1"})
    EXPECT_EQ(
        Decode(JpegFile(2, 3, Noise(6), 6).insert(2, marker + std::string("\0\4ab", 4))).height, 3);
}

TEST_F(ImageFileTest, ASixteenBitPngKeepsItsLowBits) {
  EXPECT_THAT(Decode(Png16File(2, 1, {1, 2, 3, 9, 40'000, 5, 6, 9})).values16,
              testing::ElementsAre(1, 2, 3, 40'000, 5, 6));
}

TEST_F(ImageFileTest, AnOversizedImageIsRefusedByItsHeader) {
  std::string file = JpegFile(1, 1, {0});
  file.replace(file.find("\xFF\xC0") + 5, 4, "\xEA\x60\xC3\x50");
  EXPECT_THAT(FaultIn(file), testing::EndsWith("the image is 50000 x 60000 pixels, but may have at "
                                               "most 100 million, and 65535 on a side"));
  EXPECT_THAT(FaultIn(PngFile(1, 70'000, Pixels(70'000))), testing::HasSubstr("70000 x 1 pixels"));
}

TEST_F(ImageFileTest, IsScaledAndCroppedToTheShape) {
  EXPECT_EQ(Fitted("shape: [1, 1, 2]", 1, 4, {1, 2, 3, 4}), Pixels({2, 3}));
  EXPECT_EQ(Fitted("shape: [3, 1, 2]", 1, 2, {1, 2, 3, 4, 5, 6}), Pixels({1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(Fitted("shape: [1, 1]", 1, 1, {100, 200, 50}), Pixels({153}));
  // Growing blends the two nearest pixels. Halving weighs four by 1, 3, 3, 1, or what is there of
  // them.
  const std::string stretch = " image { resize: STRETCH }";
  EXPECT_EQ(Fitted("shape: [1, 4]" + stretch, 1, 2, {0, 200}), Pixels({0, 50, 150, 200}));
  EXPECT_EQ(Fitted("shape: [3, 1]" + stretch, 6, 1, {70, 0, 0, 80, 0, 140}), Pixels({30, 30, 71}));
  EXPECT_EQ(Fitted("shape: [2, 2] image { shorter_side: 4 }", 2, 2, {0, 200, 0, 200}),
            Pixels({50, 150, 50, 150}));
}

TEST_F(ImageFileTest, TheCropOffsetIsRoundedAsAsked) {
  EXPECT_EQ(Fitted("shape: [1, 1]", 1, 4, {1, 2, 3, 4}), Pixels({3}));
  EXPECT_EQ(Fitted("shape: [1, 1]", 1, 6, {1, 2, 3, 4, 5, 6}), Pixels({3}));
  EXPECT_EQ(Fitted("shape: [1, 1] image { crop_rounding: DOWN }", 1, 4, {1, 2, 3, 4}), Pixels({2}));
}

// The expected bytes are from Image.resize in Pillow 13, after convert("L") for grey.
TEST_F(ImageFileTest, AFilterResizesAsPillowDoes) {
  const auto resized = [&](const char* shape, const char* filter, int height, int width,
                           int channels) {
    return Fitted(fmt::format("shape: {} image {{ resize: STRETCH filter: {} }}", shape, filter),
                  height, width, Noise(height * width * channels));
  };
  EXPECT_EQ(resized("[3, 2, 2]", "BILINEAR", 5, 7, 3),
            Pixels({112, 117, 99, 143, 123, 171, 151, 157, 169, 167, 127, 128}));
  EXPECT_EQ(resized("[3, 2, 2]", "BICUBIC", 5, 7, 3),
            Pixels({110, 119, 97, 148, 121, 174, 152, 158, 169, 168, 123, 126}));
  EXPECT_EQ(resized("[1, 3, 4]", "BICUBIC", 2, 3, 3),
            Pixels({25, 70, 85, 61, 121, 134, 126, 101, 216, 197, 166, 141}));
  EXPECT_EQ(resized("[1, 4, 3]", "BICUBIC", 900, 2, 1),
            Pixels({132, 132, 132, 132, 132, 132, 132, 132, 132, 132, 133, 133}));
}

}  // namespace
}  // namespace paddle_lite
