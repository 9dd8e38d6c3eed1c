#include "paddle_lite/tasks/report/verdict.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "paddle_lite/tasks/generate/written_scores.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {
namespace {

// Samples from `first` up to `end` are right.
SampleScores RightBetween(int first, int end, int samples) {
  SampleScores scores{"accuracy"};
  for (int i = 0; i < samples; ++i) scores.Add(i >= first && i < end ? 1 : 0);
  return scores;
}

OrderedJson VerdictOn(const SampleScores& model, const SampleScores& trivial) {
  return Verdict({model, "a guess", trivial}, "some samples").Json();
}

TEST(VerdictTest, AnAccuracyHasWilsonsInterval) {
  const OrderedJson usual = VerdictOn(RightBetween(0, 81, 263), RightBetween(0, 0, 263));
  EXPECT_NEAR(usual["low"], 0.2553, 1e-4);  // The first example of Newcombe (1998).
  EXPECT_NEAR(usual["high"], 0.3662, 1e-4);
  const OrderedJson all_wrong = VerdictOn(RightBetween(0, 0, 20), RightBetween(0, 0, 20));
  EXPECT_NEAR(all_wrong["low"], 0, 1e-12);
  EXPECT_NEAR(all_wrong["high"], 0.1611, 1e-4);
}

TEST(VerdictTest, ComparesSampleBySample) {
  const SampleScores model = RightBetween(0, 510, 1000);
  // The gap is ten samples each time. Only in the first are they all the samples that differ.
  EXPECT_EQ(VerdictOn(model, RightBetween(0, 500, 1000))["trivial"]["outcome"], "better");
  EXPECT_EQ(VerdictOn(model, RightBetween(300, 800, 1000))["trivial"]["outcome"], "within_noise");
  EXPECT_EQ(VerdictOn(model, RightBetween(0, 520, 1000))["trivial"]["outcome"], "worse");
  EXPECT_EQ(VerdictOn(RightBetween(0, 4, 4), RightBetween(0, 0, 4))["trivial"]["outcome"],
            "within_noise");
}

TEST(VerdictTest, AFewErrorsThatAreFarApartDiffer) {
  SampleScores model{"rmse", SampleScores::Form::kRootError};
  SampleScores trivial = model;
  for (const double error : {1, 2, 3, 4, 2, 5}) {
    model.Add(error * error);
    trivial.Add(400 * error * error);
  }
  EXPECT_EQ(VerdictOn(model, trivial)["trivial"]["outcome"], "better");
}

TEST(VerdictTest, ScoresOfAnotherSettingAreNotCompared) {
  SampleScores rival = RightBetween(0, 0, 100);
  rival.setting = "among 9 candidates";
  const OrderedJson verdict = VerdictOn(RightBetween(0, 90, 100), rival);
  EXPECT_EQ(verdict["trivial"]["outcome"], "not_comparable");
  EXPECT_THAT(verdict["text"].get<std::string>(), testing::HasSubstr("among 9 candidates"));
}

TEST(VerdictTest, AnErrorsIntervalCoversItAndEqualModelsSeldomDiffer) {
  constexpr int kTrials = 1000;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test has to repeat.
  std::normal_distribution<double> error(0, 2);
  int covered = 0;
  int told_apart = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::array<SampleScores, 2> both;
    for (SampleScores& scores : both) {
      scores = {"rmse", SampleScores::Form::kRootError};
      for (int i = 0; i < 100; ++i) scores.Add(std::pow(error(random), 2));
    }
    const OrderedJson verdict = VerdictOn(both[0], both[1]);
    covered += verdict["low"] <= 2 && verdict["high"] >= 2 ? 1 : 0;
    told_apart += verdict["trivial"]["outcome"] != "within_noise" ? 1 : 0;
  }
  EXPECT_NEAR(covered, 950, 25);
  EXPECT_NEAR(told_apart, 50, 25);
}

TEST(WrittenScoresTest, ChrFIsThatOfSacreBleu) {
  NgramCounts counts("The cat sat on the mat.", "A cat sat on a mat");
  EXPECT_NEAR(counts.ChrF(), 0.4319827, 1e-6);
  counts.Add({"Zürich", "Zurich is far"});
  counts.Add({"no", "not at all"});
  counts.Add({"something", ""});
  EXPECT_NEAR(counts.ChrF(), 0.3233570, 1e-6);
  EXPECT_EQ(NgramCounts("a b", "ab").ChrF(), 1);
}

TEST(WrittenScoresTest, AFieldIsRightIfItsWholeValueIs) {
  const AnswerScore score(R"({"a": 1, "b": {"c": 2}, "d": "x"})", R"({"b": {"c": 3}, "a": 1.0})");
  EXPECT_TRUE(score.is_json);
  EXPECT_FALSE(score.is_exact);
  EXPECT_DOUBLE_EQ(score.all_fields.F1(), 2.0 / 5);
  EXPECT_EQ(score.fields.at("a").F1(), 1);
  EXPECT_TRUE(AnswerScore(R"({"a": 1, "b": 2})", R"( {"b":2,"a":1})").is_exact);
  EXPECT_DOUBLE_EQ(AnswerScore("[1, 1, 2]", "[2, 1]").all_fields.F1(), 4.0 / 5);
  for (const std::string& broken :
       {std::string(R"({"a": 1)"), std::string("7"), std::string(999, '[')}) {
    EXPECT_FALSE(AnswerScore(R"({"a": 1})", broken).is_json);
    EXPECT_EQ(AnswerScore(R"({"a": 1})", broken).all_fields.F1(), 0);
  }
}

TEST(WrittenScoresTest, ACallsArgumentsAreFields) {
  const AnswerScore score(R"({"name": "add", "arguments": {"x": 1, "y": 2}})",
                          "Let me see.\n"
                          R"({"name": "add", "arguments": {"x": 1, "y": 3}})");
  EXPECT_DOUBLE_EQ(score.all_fields.F1(), 2.0 / 3);
  EXPECT_EQ(score.fields.at("add.y").F1(), 0);
}

TEST(TextChangesTest, MarksWholeWords) {
  EXPECT_EQ(TextChanges("a cheap café here", "a dear café").dump(),
            R"([["=","a "],["-","cheap"],["+","dear"],["="," café"],["-"," here"]])");
}

}  // namespace
}  // namespace paddle_lite
