// From a user's folders of images to a model that reads the same.

#include "tests/support/image_files.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class ImageDataTest : public TrainerTest {
 protected:
  static constexpr const char* kTrain =
      "train --config=net.prototxt --save_dir=run --overwrite --train_data=";
  static constexpr const char* kPredict = "predict --model=run/model.safetensors ";

  void WriteImage(const std::string& path, const std::vector<uint8_t>& colour, int side = 4) {
    const std::vector<uint8_t> pixels = PixelsOf(colour, side * 5);
    Write(path, path.ends_with(".png") ? PngFile(side, 5, pixels) : JpegFile(side, 5, pixels));
  }

  void WriteFruit(int count = 10) {
    for (int i = 0; i < count; ++i) {
      const auto shade = static_cast<uint8_t>(i % 10 * 9);
      WriteImage(fmt::format("fruit/cherry/{}.png", i), {200, shade, 30}, 3 + i % 10);
      WriteImage(fmt::format("fruit/lime, ripe/{}.JPG", i), {shade, 200, 30}, 3 + i % 10);
    }
  }

  void WriteNet(const std::string& image, const std::string& label = "label {}") {
    Write("net.prototxt", "model { layer { name: 'image' type: 'data' data { " + image +
                              " } }"
                              "layer { name: 'label' type: 'data' data { " +
                              label + " } }" + R"(
          layer { name: "logits" type: "fc" input: "image" }
          layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } }
          optimizer { type: "adam" learning_rate: 0.1 } num_passes: 9)");
  }

  // What the data layer makes of the first sample.
  std::string FirstImage(const std::string& data) {
    return ResultOf("check --config=net.prototxt --samples=1 --train_data=" +
                    data)["samples"][0]["image"];
  }
};

TEST_F(ImageDataTest, TheResidualExampleLearnsFromFoldersAndNamesTheFiles) {
  WriteFruit();
  const nlohmann::json result =
      ResultOf("train --config=" PADDLE_LITE_SOURCE_DIR
               "/examples/small_resnet.prototxt "
               "--train_data=fruit --test_data=fruit --batch_size=4 --num_passes=8 --save_dir=run");
  EXPECT_EQ(result["samples"], 20);
  EXPECT_EQ(result["accuracy"], 1);

  WriteImage("new/b.jpeg", {10, 210, 20});
  WriteImage("new/a/c.png", {210, 10, 20});
  Succeed(kPredict +
          std::string("--input=new,fruit/cherry/0.png --k=1 --batch_size=2 --output=out.csv"));
  EXPECT_THAT(Read("out.csv"),
              testing::MatchesRegex(
                  "file,label,label_probability\nnew/a/c.png,cherry,[0-9.]+\n"
                  "new/b.jpeg,\"lime, ripe\",[0-9.]+\nfruit/cherry/0.png,cherry,[0-9.]+\n"));
  EXPECT_THAT(Succeed(kPredict + std::string("--input=new/b.jpeg")).out,
              testing::StartsWith(R"({"file":"new/b.jpeg","label":[{"label":"lime, ripe",)"));
}

TEST_F(ImageDataTest, FilesTablesAndIdxBytesAreNormalisedAlike) {
  WriteNet("shape: [3, 1, 1] image { mean: [0, 0.2, 1] std: 0.5 }", "vocab_size: 2");
  WriteImage("set/1/a.png", {51, 102, 0});
  EXPECT_EQ(FirstImage("set"), "0.4 0.4 -2");
  Write("set/list.csv", "label,image\r\n1,1/a.png\r\n");
  EXPECT_EQ(FirstImage("set/list.csv"), "0.4 0.4 -2");
  Write("images", std::string("\0\0\x08\x02\0\0\0\x01\0\0\0\x03\x33\x66\0", 15));
  Write("labels", std::string("\0\0\x08\x01\0\0\0\x01\x01", 9));
  EXPECT_EQ(FirstImage("images,labels"), "0.4 0.4 -2");
}

TEST_F(ImageDataTest, ALayerWithOnlyTheShapeTakesFilesAndNumbers) {
  WriteNet("shape: [1, 2]");
  WriteImage("set/a/1.png", {51});
  EXPECT_EQ(FirstImage("set"), "0.2 0.2");
  Succeed(kTrain + std::string("set"));
  WriteImage("upload", {51});
  EXPECT_EQ(Succeed(kPredict + std::string("--input=upload --layers=image")).out,
            "{\"file\":\"upload\",\"image\":[[0.2,0.2]]}\n");
  Write("numbers.csv", "image,label\n3 4,a\n");
  EXPECT_EQ(FirstImage("numbers.csv"), "3 4");
}

TEST_F(ImageDataTest, StrayFilesChangeNothingAndAreTold) {
  WriteNet("shape: [3, 2, 2] image { flip: true }");
  WriteFruit();
  const nlohmann::json clean = ResultOf(kTrain + std::string("fruit"));
  WriteImage("fruit/cover.png", {0});
  WriteImage("fruit/.thumbnails/0.png", {0});
  WriteImage("fruit/__MACOSX/cherry/0.png", {0});
  for (const std::string stray : {"._0.png", "Thumbs.db", "notes.txt"})
    Write("fruit/cherry/" + stray, "no image");
  EXPECT_EQ(ResultOf(kTrain + std::string("fruit/"))["loss"], clean["loss"]);
  const std::string notes = Succeed(kTrain + std::string("fruit")).err;
  EXPECT_THAT(notes, testing::HasSubstr(
                         "neither PNG nor JPEG are left out: 1, such as \"cherry/notes.txt\""));
  EXPECT_THAT(notes, testing::HasSubstr(
                         "outside the classes' folders are left out: 1, such as \"cover.png\""));
}

TEST_F(ImageDataTest, AnImageInAFolderIsKnownByItsContents) {
  WriteNet("shape: [3, 2, 2]");
  WriteFruit(1);
  WriteImage("fruit/cherry/no_extension", {200, 0, 0});
  WriteImage("fruit/cherry/photo.jpg_large", {200, 0, 0});
  Write("fruit/cherry/really_a_png.jpg", PngFile(1, 1, {200, 0, 0}));
  EXPECT_EQ(ResultOf(kTrain + std::string("fruit"))["samples"], 5);
}

TEST_F(ImageDataTest, SixteenBitPixelsReachTheNetwork) {
  WriteNet("shape: [1, 3] image {}");
  Write("set/a/1.png", Png16File(1, 3, {0, 13107 + 100, 65535}));
  EXPECT_THAT(FirstImage("set"), testing::MatchesRegex("0 0.2015[0-9]* 1"));
}

// With the classes one after the other, the second would undo what the first taught.
TEST_F(ImageDataTest, ImagesThatOverflowTheBufferComeWithTheirClassesMixed) {
  WriteFruit(20);
  Write("net.prototxt", R"(model {
      layer { name: "image" type: "data" data { shape: [3, 300, 300] } }
      layer { name: "label" type: "data" data { label {} } }
      layer { name: "colour" type: "pool" input: "image" pool { kind: AVERAGE global: true } }
      layer { name: "norm" type: "batch_norm" input: "colour" batch_norm { momentum: 1 } }
      layer { name: "logits" type: "fc" input: "norm" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] } }
      optimizer { type: "adam" learning_rate: 0.3 } batch_size: 10 train_data { buffer_mb: 1 })");
  const nlohmann::json result = ResultOf(kTrain + std::string("fruit --num_passes=2"));
  EXPECT_EQ(result["samples"], 40);
  EXPECT_EQ(result["accuracy"], 1);
}

TEST_F(ImageDataTest, FaultsNameTheFile) {
  const auto expect = [&](const std::string& data, const std::string& message) {
    EXPECT_THAT(FailureOf(kTrain + data), testing::HasSubstr("error: " + message));
  };
  WriteNet("shape: [3, 2, 2]");
  WriteFruit(1);
  create_directory(path() / "empty");
  Write("list.csv", "image,label\nfruit/none.png,a\n");
  expect("empty", "empty: there is no PNG or JPEG file in this folder");
  expect("fruit/cherry", "fruit/cherry: its images are not in class folders");
  expect("fruit/cherry/0.png", "fruit/cherry/0.png: an image on its own has no class");
  expect("fruit,list.csv", "fruit,list.csv: images and other files cannot be mixed");
  expect("list.csv", "list.csv:2: fruit/none.png: cannot open");
  Write("fruit/cherry/1.jpg", "<html>");
  expect("fruit", "fruit/cherry/1.jpg: expected a PNG or a JPEG");
  WriteNet("shape: [3, 2, 2]", "vocab_size: 2");
  expect("fruit", "fruit/cherry/0.png: column \"label\": expected an integer id, got \"cherry\"");
  WriteNet("shape: 12");
  expect("fruit", "fruit: expected a file of data, got a folder or an image");
  WriteNet("shape: [3, 2, 2] image { mean: 127 }");
  EXPECT_THAT(FailureOf("check --config=net.prototxt"),
              testing::HasSubstr("mean should be 0 to 1, as pixels are, got 127"));
}

}  // namespace
}  // namespace paddle_lite
