// Numbers and labels keep their meaning, whether they come from files or from a host's memory.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "paddle_lite/c_api.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/io/array_file.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class DataValuesTest : public testing::Test, protected TempFolder {
 protected:
  using Texts = std::vector<std::string>;

  static Config Regression() {
    return Config::Parse(R"(model {
        layer { name: "x" type: "data" data { numbers {} } }
        layer { name: "y" type: "data" data { numbers {} } }
        layer { name: "line" type: "fc" input: "x" }
        layer { name: "loss" type: "square_error" input: ["line", "y"] } }
      optimizer { type: "sgd" learning_rate: 0.4 } num_passes: 20)");
  }

  static Config Classifier(const std::string& label = "", const std::string& loss = "softmax") {
    return Config::Parse(fmt::format(R"(model {{
        layer {{ name: "x" type: "data" data {{ category {{}} }} }}
        layer {{ name: "y" type: "data" data {{ label {{ {} }} }} }}
        layer {{ name: "vector" type: "lookup" input: "x" size: 4 }}
        layer {{ name: "logits" type: "fc" input: "vector" }}
        layer {{ name: "loss" type: "{}_cross_entropy" input: ["logits", "y"] }} }}
      optimizer {{ learning_rate: 0.1 }} num_passes: 30)",
                                     label, loss));
  }

  RunOptions Noting() {
    RunOptions run;
    run.threads = 1;
    run.on_notice = [this](const std::string& notice) { notices_ += notice + '\n'; };
    return run;
  }

  Model Fit(const Config& config, const Texts& x, const Texts& y) {
    notices_.clear();
    return Train(config, {.train_samples = {{"x", x}, {"y", y}}}, Noting()).model;
  }

  // What the network gets for `value`, in a column that was trained on `x`.
  float Standardized(const Texts& x, const std::string& value) {
    Predictor predictor(Fit(Regression(), x, Texts(x.size(), "1")), {.layers = {"x"}});
    return predictor.Predict(value).floats[0];
  }

  Texts TagsLearnedFrom(const std::string& field, const std::string& options = "") {
    Predictor predictor(Fit(Classifier("multiple: true " + options, "sigmoid"), {"a"}, {field}),
                        {.k = 9});
    Texts tags;
    for (const Label& label : predictor.Predict("a").labels) tags.emplace_back(label.name);
    std::ranges::sort(tags);
    return tags;
  }

  const std::string& notices() const { return notices_; }

 private:
  std::string notices_;
};

TEST_F(DataValuesTest, RoundingNoiseIsNotMagnified) {
  EXPECT_NEAR(Standardized({"0.7", "0.699999988079071"}, "0.8"), 0.1, 1e-6);
  EXPECT_THAT(notices(), HasSubstr("only by rounding"));
  EXPECT_NEAR(Standardized({"0.3", "0.30000000000000004"}, "0.4"), 0.1, 1e-6);
  EXPECT_NEAR(Standardized({"0", "5.551115123125783e-17"}, "0.1"), 0.1, 1e-6);
}

TEST_F(DataValuesTest, SmallDifferencesThatAreRealAreKept) {
  EXPECT_FLOAT_EQ(Standardized({"1800000000", "1800000002"}, "1800000003"), 2);
  EXPECT_FLOAT_EQ(Standardized({"1.6e-19", "4.8e-19"}, "0"), -2);
  Texts latitudes;
  for (int i = 10; i <= 30; ++i) latitudes.push_back(fmt::format("59.913900{}", i));
  EXPECT_GT(Standardized(latitudes, latitudes.back()), 1.5);
  EXPECT_EQ(notices(), "");
  EXPECT_THAT(ErrorOf([&] { Standardized({"0", "1e-9"}, "1e38"); }), HasSubstr("overflows"));
}

TEST_F(DataValuesTest, ALargeTargetKeepsItsDigitsInEveryOutput) {
  const Model model = Fit(Regression(), {"0", "10"}, {"4000000000", "4000000010"});
  constexpr double kExpected = 4000000003.5;
  EXPECT_NEAR(Predictor(model).Predict(3.5).DoublesOf(0)[0], kExpected, 1e-3);

  const PredictOptions options{Write("x.csv", "x\n3.5\n")};
  for (const std::string name : {"y.csv", "y.jsonl"}) {
    model.Predict(options, PathOf(name));
    const std::string text = Read(name);
    EXPECT_NEAR(std::stod(text.substr(text.find('4'))), kExpected, 1e-3) << text;
  }
  model.Predict(options, PathOf("y.npy"));
  double stored = 0;
  ReadNpy(PathOf("y.npy")).Read(0, 1, &stored);
  EXPECT_NEAR(stored, kExpected, 1e-3);

  model.Save(PathOf("model.safetensors"));
  PaddleLiteModel* loaded = paddle_lite_load_model(PathOf("model.safetensors").c_str());
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(loaded, nullptr, 1, 1);
  const double x = 3.5;
  const PaddleLiteInput input{"x", PADDLE_LITE_DOUBLE, &x, 1};
  ASSERT_NE(paddle_lite_predict(predictor, &input, 1), nullptr);
  EXPECT_NEAR(*paddle_lite_doubles(predictor, 0), kExpected, 1e-3);
  EXPECT_EQ(paddle_lite_doubles(predictor, 1), nullptr);
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(loaded);
}

TEST_F(DataValuesTest, TestDataMaySpellAClassAnotherWay) {
  const Model model = Fit(Classifier(), {"a", "b"}, {"1", "no"});
  EXPECT_EQ(model.Test(Write("t.csv", "x,y\na,1.0\nb,No\n")).loss,
            model.Test(Write("u.csv", "x,y\na,1\nb,no\n")).loss);
  EXPECT_EQ(notices(), "");
}

TEST_F(DataValuesTest, TagsInAListAreNeverCutWronglyInSilence) {
  const Texts expected = {"new york", "o'clock"};
  for (const char* field : {R"(['new york', "o'clock"])", R"(('new york' 'o\'clock'))",
                            R"(["new\u0020york","o'clock"])"}) {
    EXPECT_EQ(TagsLearnedFrom(field), expected) << field;
    EXPECT_EQ(TagsLearnedFrom(field, "separator: ','"), expected) << field;
  }
  EXPECT_EQ(TagsLearnedFrom("[bug] c++"), (Texts{"[bug]", "c++"}));
  EXPECT_THAT(ErrorOf([&] { TagsLearnedFrom("red; green"); }), HasSubstr("`separator: \";\"`"));
  EXPECT_EQ(TagsLearnedFrom("red; green", "separator: ';'"), (Texts{"green", "red"}));
  EXPECT_EQ(TagsLearnedFrom("red; green", "separator: ' '"), (Texts{"green", "red;"}));
  TagsLearnedFrom("red|green");
  EXPECT_THAT(notices(), HasSubstr("`separator: \"|\"`"));
  TagsLearnedFrom("[red, green]", "separator: ','");
  EXPECT_THAT(notices(), HasSubstr("brackets"));
}

TEST_F(DataValuesTest, AClassThatOnlyTheTestDataHasIsAMiss) {
  const Model model = Fit(Classifier(), {"a", "b"}, {"yes", "no"});
  const Evaluation known = model.Test(Write("known.csv", "x,y\na,yes\nb,no\nb,no\n"));
  const Texts x = {"a", "a", "b", "b"};
  const Texts y = {"yes", "perhaps", "no", "no"};
  const std::string file = Write("t.csv", "x,y\na,yes\na,perhaps\nb,no\nb,no\n");
  const auto during_training = [&](TrainOptions options) {
    options.train_data = Write("train.csv", "x,y\na,yes\nb,no\n");
    return Train(Classifier(), options, Noting()).evaluation;
  };
  for (const Evaluation& all :
       {model.Test(file), model.Test(file, 1), during_training({.test_data = file}),
        during_training({.test_samples = {{"x", x}, {"y", y}}})}) {
    EXPECT_EQ(all.samples, 4);
    EXPECT_NEAR(all.loss, known.loss, 1e-6);
    EXPECT_THAT(all.metrics, testing::Contains(testing::Pair("accuracy", 0.75)));
  }
  EXPECT_THAT(notices(), AllOf(HasSubstr("t.csv: column \"y\": 1 of 4 rows"),
                               HasSubstr("test_samples: column \"y\": 1 of 4 rows")));
  EXPECT_THAT(ErrorOf([&] { model.Test(Write("none.csv", "x,y\na,0\n")); }),
              HasSubstr("no row has one of the model's classes"));
  std::ostringstream ignored;
  EXPECT_THAT(ErrorOf([&] { model.Predict({file, {"loss"}}, ignored); }),
              HasSubstr("t.csv:3: column \"y\": the label \"perhaps\""));
}

TEST_F(DataValuesTest, APlainLayerTakesAListAsPandasSavesIt) {
  const Config config =
      Config::Parse(R"(model { layer { name: "x" type: "data" data { shape: [2, 2] } } })");
  const auto samples =
      ShowSamples(config.file(), 2,
                  ChooseFiles(config.file(), DataUse::kTrain,
                              Write("t.csv", "x\n\"[[1, 2.5], [3, 4]]\"\n[1. 2.5 3. 4.]\n"), {}));
  ASSERT_EQ(samples.size(), 2U);
  for (const SampleView& sample : samples) EXPECT_EQ(sample[0].second, "1 2.5 3 4");
}

}  // namespace
}  // namespace paddle_lite
