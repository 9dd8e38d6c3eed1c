// The parts of the API that a server is built on.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

Model LoadTinyBert() { return Model::Load(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny/bert"); }

// Its output is the mean of a sample's steps, each of which has two values.
Model MakeAverager() {
  const Config config = Config::Parse(R"(model {
      layer { name: "x" type: "data" data { shape: 2 sequence: true } }
      layer { name: "y" type: "data" data { shape: 1 } }
      layer { name: "mean" type: "sequence_pool" input: "x" }
      layer { name: "guess" type: "fc" input: "mean" size: 1 }
      layer { name: "loss" type: "square_error" input: ["guess", "y"] }
      output: "mean" })");
  return Trainer(config, {.steps_in_pass = 1}).Snapshot();
}

TEST(EncodedRowsTest, GiveWhatInputsGive) {
  Predictor predictor(LoadTinyBert());
  const std::vector<std::string> texts = {"the cat", "a dog sat"};
  const std::vector<std::string> pairs = {"", "the mat"};
  const std::span<const float> floats =
      predictor.Predict({{"text", texts}, {"text_pair", pairs}}).floats;
  const std::vector<float> expected(floats.begin(), floats.end());
  const std::string second = predictor.JsonOf(1);

  const std::vector<EncodedRow> rows = {
      predictor.Encode(R"("the cat")"),
      predictor.Encode(R"({"text": "a dog sat", "text_pair": "the mat"})")};
  EXPECT_THAT(predictor.PredictRows(rows).floats, ElementsAreArray(expected));
  EXPECT_EQ(predictor.JsonOf(1), second);
  EXPECT_THAT(second, testing::StartsWith(R"({"label":[{"label":)"));
  EXPECT_EQ(rows[0].tokens, 4);
  EXPECT_THROW(predictor.JsonOf(2), Error);
}

TEST(EncodedRowsTest, AreOnlyForThePredictorThatMadeThem) {
  const Model model = LoadTinyBert();
  const Predictor first(model);
  Predictor second(model);
  for (const EncodedRow& row : {first.Encode("\"cat\""), EncodedRow()}) {
    EXPECT_THAT([&] { second.PredictRows({&row, 1}); },
                ThrowsMessage<Error>(HasSubstr("this predictor's Encode")));
  }
}

TEST(EncodedRowsTest, AListGivesTheColumnsThatHavePositions) {
  const Config config = Config::Parse(R"(model {
      layer { name: "x" type: "data" data { numbers { position: [3, 1] } } }
      layer { name: "y" type: "data" data { numbers { position: 2 } } }
      layer { name: "guess" type: "fc" input: "x" }
      layer { name: "loss" type: "square_error" input: ["guess", "y"] }
      output: "guess" })");
  const std::vector<std::vector<std::string>> table = {{"1", "2", "3"}, {"2", "7", "9"}};
  Predictor predictor(Train(config, {.train_samples = {{"", Rows{{}, table}}}}).model);
  const float expected = predictor.Predict(Rows{{}, table}).floats[1];
  const EncodedRow row = predictor.Encode("[2, null, 9]");
  EXPECT_FLOAT_EQ(predictor.PredictRows({&row, 1}).floats[0], expected);
  EXPECT_THAT(predictor.columns(),
              ElementsAre(Field(&InputColumn::name, "3"), Field(&InputColumn::name, "1")));
}

TEST(ArrayInputTest, ItsNumberOfSamplesCutsItIntoEqualSequences) {
  Predictor predictor(MakeAverager());
  const std::vector<float> values = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_THAT(predictor.Predict({Input{"x", values, {}, 2}}).floats, ElementsAre(2, 3, 6, 7));
  EXPECT_THROW(predictor.Predict({Input{"x", values, {}, 3}}), Error);
}

TEST(ArrayInputTest, BytesArePixelsAsInAFile) {
  Predictor predictor(MakeAverager());
  EXPECT_THAT(predictor.Predict(std::vector<uint8_t>{255, 51}).floats, ElementsAre(1, 0.2F));
}

TEST(IndexOfVectorsTest, FindsTheLargestDotProducts) {
  const Model model = MakeAverager();
  Searcher searcher(Index::OfVectors(model, {1, 0, 0, 2, -1, -1}, {{"mean"}}));
  EXPECT_THAT(searcher.SearchVectors(std::vector<float>{1, 1}, 2),
              ElementsAre(Field(&Match::index, 1), Field(&Match::index, 0)));
  EXPECT_THROW(searcher.SearchVectors(std::vector<float>{1, 1, 1}), Error);
  EXPECT_THROW(Index::OfVectors(model, {1, 0, 0}, {{"mean"}}), Error);
}

}  // namespace
}  // namespace paddle_lite
