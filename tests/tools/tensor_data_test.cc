// IDX and safetensors files as data. Predicting a data layer shows what was read.

#include <cmath>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class TensorDataTest : public TrainerTest {
 protected:
  TensorDataTest() {
    Write("net.prototxt", R"(model {
      layer { name: "x" type: "data" data { shape: [1, 2] } }
      layer { name: "label" type: "data" data { vocab_size: 3 first_id: 1 } }
      layer { name: "words" type: "data" data { vocab_size: 9 sequence: true } }
      layer { name: "loss" type: "square_error" input: ["x", "x"] }
    })");
    WriteSafetensors(PathOf("none.safetensors"), {});
    Write("images", Idx(0x08, {2, 1, 2}, {0, '\xFF', 51, 0}));
    Write("labels", Idx(0x08, {2}, {3, 1}));
  }

  static std::string Idx(char type, const std::vector<char>& shape, const std::string& data) {
    std::string bytes = {0, 0, type, static_cast<char>(shape.size())};
    for (const char size : shape) bytes += {0, 0, 0, size};
    return bytes + data;
  }

  std::string Tensors(const NamedTensors& tensors) const {
    WriteSafetensors(PathOf("data.safetensors"), tensors);
    return "data.safetensors";
  }

  static std::string Show(const std::string& layers, const std::string& files) {
    return "predict --config=net.prototxt --model=none.safetensors --layers=" + layers +
           " --input=" + files;
  }
};

TEST_F(TensorDataTest, IdxPixelsAreScaledAndLabelsAreNot) {
  const std::string expected = "{\"x\":[[0,1]],\"label\":3}\n{\"x\":[[0.2,0]],\"label\":1}\n";
  EXPECT_EQ(Succeed(Show("x,label", "images,labels")).out, expected);
  Shell("gzip images labels");
  EXPECT_EQ(Succeed(Show("x,label", "images.gz,labels.gz")).out, expected);
}

TEST_F(TensorDataTest, IdxNumbersAreBigEndian) {
  Write("shorts", Idx(0x0B, {1, 2}, {1, 2, '\xFF', '\xFE'}));
  EXPECT_EQ(Succeed(Show("x", "shorts")).out, "{\"x\":[[258,-2]]}\n");
}

TEST_F(TensorDataTest, IdxFaultsNameTheFileAndTheSample) {
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
           {Idx(0x08, {2}, {3, 0}),
            "labels: sample 1: layer \"label\" (data): id 0 is outside the range 1 to 3"},
           {Idx(0x08, {2}, {4, 1}), "labels: sample 0: layer \"label\" (data): id 4 is outside"},
           {Idx(0x08, {2}, {3}), "labels: sample 1: the file is cut short"},
           {Idx(0x08, {2}, {3, 1, 1}), "labels: there is more data than the 2 samples"},
           {Idx(0x08, {1}, {3}), "labels: \"label\" has 1 samples, but \"x\" in images has 2"},
           {Idx(0x08, {1, 3}, {1, 2, 3}), "labels: its U8 samples of shape [3] fit no data layer"},
           {Idx(0x08, {2}, "").substr(0, 6), "labels: the file is cut short inside its header"},
           {std::string("\0\0\x08\x03", 4) + std::string(12, '\xFF'),
            "labels: shape [4294967295, "},
           {"", "labels: "},
       }) {
    Write("labels", bytes);
    EXPECT_THAT(FailureOf(Show("x,label", "images,labels")), HasSubstr(message));
  }
  EXPECT_THAT(FailureOf(Show("x,label", "images")), HasSubstr("no data for layer \"label\""));
  Shell("gzip <images | head -c 20 >cut.gz");
  EXPECT_THAT(FailureOf(Show("x", "cut.gz")), HasSubstr("cut.gz: the gzip data is cut short"));
}

TEST_F(TensorDataTest, SequencesGoInAndOutWithTheirLengths) {
  const std::string file =
      Tensors({{"words", IdTensor({3}, {7, 8, 0})}, {"words.lengths", IdTensor({3}, {2, 0, 1})}});
  const std::string expected = "{\"words\":[7,8]}\n{\"words\":[]}\n{\"words\":[0]}\n";
  EXPECT_EQ(Succeed(Show("words", file)).out, expected);
  Succeed(Show("words", file) + " --batch_size=2 --output=out.safetensors");
  EXPECT_EQ(Succeed(Show("words", file + ",out.safetensors")).out, expected + expected);
}

TEST_F(TensorDataTest, HalfFloatsAreWidened) {
  const std::string file = Tensors({{"x", {ElementType::kF16, {1, 2}, "\x00\x3E\x00\xC0"}}});
  EXPECT_EQ(Succeed(Show("x", file)).out, "{\"x\":[[1.5,-2]]}\n");
}

TEST_F(TensorDataTest, TensorFaultsNameTheFileAndTheSample) {
  const auto expect = [&](const std::string& layer, const NamedTensors& tensors,
                          const std::string& message) {
    EXPECT_THAT(FailureOf(Show(layer, Tensors(tensors))),
                testing::AllOf(HasSubstr("data.safetensors: "), HasSubstr(message)));
  };
  expect("x", {{"X", FloatTensor({1, 2}, {1, 2})}}, "no tensor has its name. There are: X");
  expect("x", {{"x", FloatTensor({1, 3}, {1, 2, 3})}}, "got a tensor of shape [1, 3]");
  expect("x", {{"x", FloatTensor({0, 2}, {})}}, "there are no samples");
  expect("label", {{"label", FloatTensor({1}, {1})}}, "expected integer ids");
  expect("label", {{"label", IdTensor({2}, {1, (int64_t{1} << 32) + 1})}},
         "sample 1: layer \"label\" (data): id 4294967297 is outside the range 1 to 3");

  const Tensor words = IdTensor({3}, {0, 1, 9});
  expect("words", {{"words", words}}, "a sequence needs a tensor \"words.lengths\"");
  for (const auto& [first, second, message] :
       {std::tuple(1, 1, "adds up to 2, but \"words\" has 3 steps"),
        {-1, 4, "sample 0: \"words.lengths\" gives a length of -1"},
        {1, 3, "sample 1: \"words.lengths\" gives a length of 3"},
        {2, 1, "sample 1: layer \"words\" (data): id 9 is outside"}}) {
    expect("words", {{"words", words}, {"words.lengths", IdTensor({2}, {first, second})}}, message);
  }
}

TEST_F(TensorDataTest, TestRefusesValuesThatAreNotFinite) {
  EXPECT_THAT(
      FailureOf("test --config=net.prototxt --model=none.safetensors --test_data=" +
                Tensors({{"x", FloatTensor({2, 2}, {1, 2, NAN, 4})}})),
      HasSubstr("data.safetensors: sample 1: layer \"x\" (data): expected a finite number"));
}

}  // namespace
}  // namespace paddle_lite
