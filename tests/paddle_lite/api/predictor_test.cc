#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "tests/paddle_lite/allocation_count.h"
#include "tests/paddle_lite/api/served_model.h"
#include "tests/support/image_files.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using PredictorTest = ServingTest;

constexpr const char* kPlainInputs = R"(
  layer { name: "x" type: "data" data { shape: 2 } }
  layer { name: "ids" type: "data" data { vocab_size: 5 first_id: 1 sequence: true } }
  output: ["x", "ids"])";

TEST_F(PredictorTest, RawTextGivesWhatItsFileGives) {
  const Model model = TextClassifier();
  std::ostringstream lines;
  model.Predict({Write("in.txt", "My CARD is lost\n")}, lines);
  const nlohmann::json expected = nlohmann::json::parse(lines.str())["topic"];

  Predictor predictor(model);
  const Output& output = predictor.Predict("  My CARD is lost\r\n");
  ASSERT_EQ(output.labels.size(), 3U);
  EXPECT_EQ(output.labels[0].name, "a card that has gone missing");
  for (size_t rank = 0; rank < 3; ++rank) {
    EXPECT_EQ(output.labels[rank].name, expected[rank]["label"].get<std::string>());
    EXPECT_EQ(output.labels[rank].probability, expected[rank]["probability"].get<float>());
  }
}

TEST_F(PredictorTest, AnOutputOutlivesLaterPredictionsAndItsModel) {
  std::optional<Predictor> predictor(TextClassifier());
  const Output card = predictor->Predict("I lost my card");
  const std::vector<float> logits = CopyOf(card.floats);
  const Output& rate = predictor->Predict("what is the rate");
  const auto all = predictor->outputs();
  predictor->Predict("send money abroad");
  predictor.reset();
  EXPECT_EQ(card.name, "topic");
  EXPECT_EQ(CopyOf(card.floats), logits);
  EXPECT_EQ(card.labels[0].name, "a card that has gone missing");
  EXPECT_EQ(rate.labels[0].name, "rates");
  EXPECT_EQ(all[0].labels[0].name, "rates");
}

TEST_F(PredictorTest, MatchesOutliveLaterSearchesAndTheirIndex) {
  const Model model = WithWeights("output: 'x' layer { name: 'x' type: 'data' data { shape: 2 } }");
  std::optional<Searcher> searcher(
      Index::OfVectors(model, {1, 0, 0, 1}, {.layers = {"x"}}).Named({"east", "north"}));
  const auto east = searcher->SearchVectors(std::vector<float>{1, 0}, 1);
  const auto north = searcher->SearchVectors(std::vector<float>{0, 1}, 1);
  searcher.reset();
  EXPECT_EQ(east[0].name, "east");
  EXPECT_EQ(north[0].name, "north");
}

TEST_F(PredictorTest, FillsTheCallersBuffer) {
  Predictor predictor(WithWeights(kPlainInputs), {.layers = {"x"}});
  std::vector<float> buffer(3, -1);
  EXPECT_EQ(predictor.PredictInto({{"x", {1, 2}}}, buffer).size(), 2U);
  EXPECT_THAT(buffer, ElementsAre(1, 2, -1));
  EXPECT_THAT(ErrorOf([&] { predictor.PredictInto({{"x", {1, 2, 3, 4}}}, buffer); }),
              HasSubstr("expected room for the 4 floats of \"x\", got 3"));
}

TEST_F(PredictorTest, AnImageIsAPathOrItsFloats) {
  const std::string path = Write("a.png", PngFile(1, 2, {0, 255}));
  const std::string layer = "output: 'x' layer { name: 'x' type: 'data' data { shape: [1, 1, 2] ";
  Predictor predictor(WithWeights(layer + "image { mean: 0.5 } } }"));
  EXPECT_THAT(CopyOf(predictor.Predict(path).FloatsOf(0)), ElementsAre(-0.5, 0.5));
  EXPECT_THAT(CopyOf(predictor.Predict(std::vector{3.0F, 4.0F}).FloatsOf(0)), ElementsAre(3, 4));
  // Without the block, no text that a host passes on can make it open a file.
  EXPECT_THAT(ErrorOf([&] { Predictor(WithWeights(layer + "} }")).Predict(path); }),
              HasSubstr("expected 2 values"));
}

TEST_F(PredictorTest, ABatchOfTextsHasLabelsForEach) {
  Predictor predictor(TextClassifier(), {.k = 1});  // It outlives the model's last other owner.
  const Output& output = predictor.Predict({{"text", {"what is the rate", "", "send money"}}});
  EXPECT_EQ(output.samples, 3);
  EXPECT_EQ(output.LabelsOf(0)[0].name, "rates");
  EXPECT_EQ(output.LabelsOf(2)[0].name, "transfers to other countries");
  EXPECT_EQ(output.FloatsOf(1).size(), 3U);
  EXPECT_THAT(ErrorOf([&] { output.LabelsOf(3); }), HasSubstr("there is no sample 3"));
  EXPECT_EQ(predictor.Predict(std::vector<std::string>()).samples, 0);
}

TEST_F(PredictorTest, RunningTextKeepsItsBlanksAndIsNotGivenAsIds) {
  const Config config = Config::Parse(R"(model {
      layer { name: "text" type: "data" data { tokens { window: 2 } } }
      layer { name: "next" type: "data" data { shifted: "text" } }
      layer { name: "logits" type: "lookup" input: "text" size: 4 }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "next"] } })");
  Predictor predictor(Train(config, {Write("t.txt", "aa aa a")}).model, {.layers = {"text"}});
  EXPECT_THAT(predictor.Predict(" a ").ids, ElementsAre(3, 2, 3));
  EXPECT_THAT(ErrorOf([&] { predictor.Predict({{"text", {3, 2}}}); }),
              HasSubstr("expected text, got numbers"));
}

TEST_F(PredictorTest, RowsColumnsAndNumbersGiveTheSameInTheTargetsUnits) {
  Predictor predictor(PriceModel());
  const std::vector<std::string> header = {"Wood", "note", "height", "width"};
  const std::vector<std::vector<std::string>> rows = {{"oak", "", "5", "1.1"},
                                                      {"pine", "x", "NA", "4"}};
  const std::vector<float> prices = CopyOf(predictor.Predict(Rows{header, rows}).floats);
  EXPECT_THAT(prices, ElementsAre(testing::FloatNear(111, 5), testing::FloatNear(40, 5)));

  const std::vector<std::string> woods = {"oak", "pine"};
  EXPECT_EQ(
      CopyOf(predictor.Predict({{"width", {1.1, 4.0}}, {"height", {"5", ""}}, {"wood", woods}})
                 .floats),
      prices);
  EXPECT_EQ(CopyOf(predictor.Predict({{"size", {1.1F, 5.0F, 4.0F, NAN}}, {"wood", woods}}).floats),
            prices);
}

TEST_F(PredictorTest, ANumberGivenForACategoryIsItsNameAndNotItsId) {
  const Model model = TrainOn(R"(
      layer { name: "user" type: "data" data { category {} } }
      layer { name: "y" type: "data" data { numbers {} } }
      layer { name: "row" type: "lookup" input: "user" size: 1 }
      layer { name: "loss" type: "square_error" input: ["row", "y"] })",
                              "user,y\n1000000,1\n1000000,1\n1,2\n");
  Predictor predictor(model, {.layers = {"user"}});
  EXPECT_THAT(predictor.Predict({{"user", {1000000, 1, 2}}}).ids, ElementsAre(1, 2, 0));
  EXPECT_THAT(predictor.Predict(1e6).ids, ElementsAre(1));
}

TEST_F(PredictorTest, SpansAndSequencesComeThroughAsTheyAre) {
  Predictor predictor(WithWeights(kPlainInputs));
  const std::vector<int64_t> ids = {5, 1, 2};
  const std::vector<int32_t> lengths = {1, 0, 2};
  const Output& x = predictor.Predict({{"ids", ids, lengths}, {"x", {1, 2, 3, 4, 5, 6}}});
  EXPECT_THAT(x.shape, ElementsAre(2));
  EXPECT_THAT(x.FloatsOf(2), ElementsAre(5, 6));
  EXPECT_THAT(predictor.output("ids").offsets, ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(predictor.output("ids").IdsOf(1), ElementsAre());
  EXPECT_THAT(predictor.output("ids").IdsOf(2), ElementsAre(1, 2));

  predictor.Predict({{"ids", ids}, {"x", "0.5 2"}});
  EXPECT_THAT(predictor.output("ids").IdsOf(0), ElementsAre(5, 1, 2));
  EXPECT_THAT(predictor.output("x").floats, ElementsAre(0.5, 2));
  EXPECT_THAT(ErrorOf([&] { predictor.output("idz"); }), HasSubstr(R"(did you mean "ids")"));
}

TEST_F(PredictorTest, FaultsInNumbersNameTheLayerAndTheSample) {
  Predictor predictor(WithWeights(kPlainInputs));
  const auto error = [&](const Inputs& inputs) {
    return ErrorOf([&] { predictor.Predict(inputs); });
  };
  const std::vector<float> x = {1, 2};
  const std::vector<int32_t> lengths = {1, 1};
  const std::vector<int32_t> negative = {3, -1};
  EXPECT_EQ(error({{"x", {1, 2, 3, 4}}, {"ids", {int64_t{1}, (int64_t{1} << 32) + 1}, lengths}}),
            R"(layer "ids" (data): sample 1: id 4294967297 is outside the range 1 to 5)");
  EXPECT_THAT(error({{"x", 1}, {"ids", 1}}), HasSubstr("expected 2 values for each sample, got 1"));
  EXPECT_THAT(error({{"x", x}, {"ids", 1.0}}), HasSubstr("expected integer ids, got floats"));
  EXPECT_THAT(error({{"x", x}, {"ids", 1, lengths}}), HasSubstr("add up to 2, but there are 1"));
  EXPECT_THAT(error({{"x", x}, {"ids", {1, 1}, negative}}), HasSubstr("at least 0, got -1"));
  EXPECT_THAT(error({{"x", x, lengths}, {"ids", 1}}), HasSubstr("not a sequence"));
  EXPECT_THAT(error({{"x", x}, {"ids", {1, 1}, lengths}}), HasSubstr(R"(as "x" has, got 2)"));
  EXPECT_THAT(error({{"x", x}, {"idz", 1}}), HasSubstr(R"(expected an input "ids")"));
  EXPECT_THAT(error({{"x", x}, {"x", x}}), HasSubstr(R"(two inputs are called "x")"));
  EXPECT_THAT(error(x), HasSubstr(R"(several are needed: "x", "ids")"));
  EXPECT_EQ(predictor.outputs()[0].samples, 0);
  EXPECT_THAT(predictor.Predict({{"x", x}, {"ids", 1}}).floats, ElementsAre(1, 2));
}

TEST_F(PredictorTest, FaultsInFieldsNameTheColumnAndTheSample) {
  Predictor predictor(PriceModel());
  const auto error = [&](const Inputs& inputs) {
    return ErrorOf([&] { predictor.Predict(inputs); });
  };
  EXPECT_THAT(error({{"size", {"1", "2", "3", "tall"}}, {"wood", {"oak", "oak"}}}),
              HasSubstr(R"(sample 1: column "height": expected a number, got "tall")"));
  EXPECT_THAT(error({{"size", {1, 2}}, {"wood", "\xff"}}), HasSubstr("expected UTF-8"));
  EXPECT_THAT(error({{"width", {1, 2}}, {"height", 1}, {"wood", "oak"}}),
              HasSubstr(R"(column "width" has 2 samples, but column "height" has 1)"));
  const std::vector<std::string> header = {"width", "height", "wood"};
  const std::vector<std::vector<std::string>> rows = {{"1", "2", "oak"}, {"1", "2"}};
  EXPECT_THAT(error(Rows{header, rows}),
              HasSubstr("sample 1: expected 3 fields in the row, got 2"));
}

TEST_F(PredictorTest, EachPredictionDrawsAnewAndASeedRepeatsThem) {
  const Model model = WithWeights(R"(layer { name: "w" type: "data" data { shape: [40, 2] } }
                                     layer { name: "id" type: "sampling_id" input: "w" })");
  const auto draws = [&](uint64_t seed) {
    Predictor predictor(model, {.seed = seed});
    const std::vector<float> weights(80, 1);
    return std::vector{CopyOf(predictor.Predict(weights).ids),
                       CopyOf(predictor.Predict(weights).ids)};
  };
  EXPECT_NE(draws(1)[0], draws(1)[1]);
  EXPECT_EQ(draws(1), draws(1));
  EXPECT_NE(draws(1), draws(2));
}

TEST_F(PredictorTest, NothingIsAllocatedOnceWarm) {
  if (!kCountsAllocations) GTEST_SKIP() << "allocations cannot be counted in this build";
  const Model model = TextClassifier();
  Predictor classifier(model);
  Predictor pricer(PriceModel());
  Predictor plain(WithWeights(kPlainInputs));
  Searcher searcher((Index(model)));
  const auto allocations_of = [&](const char* text, const char* wood, double width) {
    const int64_t before = AllocationCount();
    classifier.Predict(text);
    searcher.Search(text, 3);
    pricer.Predict({{"width", width}, {"height", "n/a"}, {"wood", wood}});
    plain.Predict({{"x", {1.0F, 2.0F}}, {"ids", {1, 2, 3}}});
    return AllocationCount() - before;
  };
  EXPECT_GT(
      allocations_of("I lost my card, I lost my card: wo ist sie geblieben, die schöne Karte?",
                     "a wood with a very, very long name", 1.0 / 3),
      0);
  EXPECT_EQ(
      allocations_of("what’s the RATE für Überweisungen", "another unseen kind of wood", 2. / 3),
      0);
  EXPECT_EQ(allocations_of("send money abroad", "oak", 2), 0);
}

TEST_F(PredictorTest, ASearchFindsWhatNearestFinds) {
  const Model model = TextClassifier();
  const Request request = Request("nearest")
                              .SetFromFlag("input", Write("in.txt", "lost card\nthe rate\n"))
                              .Set("k", "4");
  const auto outputs = nlohmann::json::parse(Session(model).Run(request).json)["outputs"];
  Searcher searcher((Index(model)));
  // NOLINTNEXTLINE(bugprone-dangling-handle): the searcher keeps its last results.
  const std::span<const Match> matches = searcher.Search({{"text", {"lost card", "the rate"}}}, 4);
  ASSERT_EQ(matches.size(), 8U);
  for (size_t i = 0; i < matches.size(); ++i) {
    const nlohmann::json& expected = outputs[i / 4]["nearest"][i % 4];
    EXPECT_EQ(matches[i].index, expected["index"].get<int64_t>());
    EXPECT_EQ(matches[i].name, expected["name"].get<std::string>());
    EXPECT_EQ(matches[i].score, expected["score"].get<float>());
  }
}

TEST_F(PredictorTest, GivenCandidatesAreScoredByDotProduct) {
  const Model model = WithWeights(R"(layer { name: "x" type: "data" data { shape: 2 } }
                                     layer { name: "unit" type: "row_l2_norm" input: "x" })");
  EXPECT_EQ(model.VectorLayer(), "unit");
  const Index index = Index::Of(model, {{"x", {0, 9, 3, 4, -1, 0}}});
  EXPECT_EQ(index.size(), 3);
  const auto match = [](int64_t place, float score) {
    return testing::FieldsAre(place, "", testing::FloatEq(score));
  };
  Searcher searcher(index);
  EXPECT_THAT(searcher.Search({{"x", {2, 0}}}),
              ElementsAre(match(1, 0.6), match(0, 0), match(2, -1)));
  EXPECT_THAT(ErrorOf([&] { const Index all(model); }), HasSubstr("Index::Of"));
}

}  // namespace
}  // namespace paddle_lite
