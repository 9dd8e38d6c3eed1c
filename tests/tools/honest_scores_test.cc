// A reported score is what new rows will get, and rare classes are found.

#include <sstream>

#include "math/philox.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class HonestScoresTest : public TableTest {
 protected:
  // From 0 to count - 1.
  static int Lot(int row, int column, int count) {
    return static_cast<int>(Below(count, Draw64(7, row, column)));
  }

  // One row in 20 is fraud, and has an x that is higher by 40.
  static std::string FraudRow(int i) {
    const bool is_fraud = i % 20 == 7;
    return fmt::format("{},{},{}", Lot(i, 0, 50) + Lot(i, 1, 50) + (is_fraud ? 40 : 0),
                       Lot(i, 2, 1000), is_fraud ? "fraud" : "ok");
  }

  // Writes net.prototxt, a logistic regression of y on x and z.
  void WriteClassifier(const std::string& settings) const {
    Write("net.prototxt", R"(model {
      layer { name: "x" type: "data" data { numbers { column: ["x", "z"] } } }
      layer { name: "y" type: "data" data { label {} } }
      layer { name: "logits" type: "fc" input: "x" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "y"] }
    }
    optimizer { learning_rate: 0.05 } train_data { path: "t.csv" } )" +
                              settings);
  }

  std::string Draft(const std::string& flags = "") const {
    return Succeed("init --train_data=t.csv --target=y " + flags).out;
  }

  static constexpr const char* kTable =
      "train --train_data=t.csv --target=y --save_dir=run --overwrite ";
};

TEST_F(HonestScoresTest, WithTooFewDistinctRowsAllAreTrainedOn) {
  Write("t.csv", Rows("x,z,y", 200,
                      [](int i) { return fmt::format("{},{},{}", i % 2, i / 2 % 2, i % 4 == 3); }));
  WriteClassifier("validation_share: 0.2 early_stopping {} num_passes: 12");
  const auto result = ResultOf(kTrain);
  EXPECT_EQ(result["data"], "train");
  EXPECT_EQ(result["samples"], 200);
  EXPECT_EQ(result["accuracy"], 1);
}

TEST_F(HonestScoresTest, CopiesAreKeptTogetherHoweverTheyAreSpelled) {
  Write("t.csv", Rows("x,z,y", 210, [](int i) {
          return fmt::format("{}{},{},{}", i % 70, i < 70 ? ".0" : "", Lot(i % 70, 0, 1000),
                             i % 2 == 0 ? "a" : "b");
        }));
  WriteClassifier("validation_share: 0.2");
  const auto result = ResultOf(std::string(kTrain) + "--folds=4");
  EXPECT_EQ(result["samples"], 3 * 14);
  for (const auto& fold : result["cross_validation"]["folds"])
    EXPECT_EQ(fold["samples"].get<int>() % 3, 0);
}

TEST_F(HonestScoresTest, EachFoldHasTheRareClass) {
  Write("t.csv", Rows("x,z,y", 100, FraudRow));
  WriteClassifier("");
  const auto folds = ResultOf(std::string(kTrain) + "--folds=5")["cross_validation"]["folds"];
  for (const auto& fold : folds) {
    EXPECT_EQ(fold["samples"], 20);
    EXPECT_TRUE(fold["auc"].is_number());
  }
}

TEST_F(HonestScoresTest, NewPatientsGetAScoreOfTheirOwn) {
  Write("t.csv", Rows("patient,reading,y", 600, [](int i) {
          return fmt::format("p{},{},{}", i / 6, Lot(i, 0, 1000), "ab"[Lot(i / 6, 1, 2)]);
        }));
  EXPECT_THAT(Draft(), HasSubstr(R"(unseen: ["patient"])"));
  const std::string train = std::string(kTable) + "--num_passes=12 ";
  const auto result = ResultOf(train);
  EXPECT_GT(result["accuracy"], 0.9);
  EXPECT_LT(result["unseen"]["patient"]["accuracy"], 0.75);
  EXPECT_EQ(result["unseen"]["patient"]["samples"], 120);

  // This model knows every patient, so none would be new to a trial that starts from it.
  const auto tuned = ResultOf(
      "train --config=run/config.prototxt --init_model=run/model.safetensors --save_dir=tuned "
      "--num_passes=1");
  EXPECT_EQ(tuned["samples"], result["samples"]);
  EXPECT_FALSE(tuned.contains("unseen"));

  const auto grouped = ResultOf(train + "--group=patient");
  EXPECT_EQ(grouped["samples"], 90);
  EXPECT_LT(grouped["accuracy"], 0.75);
  EXPECT_FALSE(grouped.contains("unseen"));
}

TEST_F(HonestScoresTest, AGroupAppliesToAConfigToo) {
  Write("t.csv", Rows("shop,x,z,y", 140, [](int i) {
          return fmt::format("{}{},{}", i % 3 == 0 ? "Shop" : "SHOP", i / 7, FraudRow(i));
        }));
  WriteClassifier("");
  const auto result = ResultOf(std::string(kTrain) + "--group=shop");
  EXPECT_EQ(result["data"], "validation");
  EXPECT_EQ(result["samples"], 4 * 7);
}

TEST_F(HonestScoresTest, LaterRowsGiveTheScoreAndAreLearnedToo) {
  // The level jumps in the last of six years, and the rows are in no order.
  Write("t.csv", Rows("day,z,y", 288, [](int i) {
          const int week = i * 101 % 288;
          return fmt::format("{}-{:02}-{:02},{},{}", 2020 + week / 48, week / 4 % 12 + 1,
                             week % 4 * 7 + 1, Lot(i, 0, 1000),
                             (week < 240 ? 0 : 100) + Lot(i, 1, 5));
        }));
  const auto result = ResultOf(std::string(kTable) + "--num_passes=12");
  EXPECT_EQ(result["later_rows_by"], "day");
  EXPECT_EQ(result["samples"], 48);
  EXPECT_NEAR(result["mae"], 100, 5);
  Write("q.csv", "day,z\n2025-09-01,500\n");
  const Outcome answer = Succeed(std::string("predict --input=q.csv") + kModel);
  EXPECT_NEAR(nlohmann::json::parse(answer.out)["y"], 102, 20);

  Write("t.csv", "date_of_birth" + Read("t.csv").substr(3));
  EXPECT_THAT(Draft(), Not(HasSubstr("trials")));
}

TEST_F(HonestScoresTest, ALikelyLeakIsDroppedOrTrusted) {
  const auto write = [&](int weight_of_complaints) {
    Write("t.csv", Rows("complaints,left_on,y", 300, [=](int i) {
            const bool has_left = Lot(i, 0, 10) * weight_of_complaints + Lot(i, 1, 10) > 6;
            return fmt::format("{},{},{}", Lot(i, 0, 10),
                               has_left && i != 9 ? fmt::format("2025-03-{:02}", i % 28 + 1) : "",
                               has_left);
          }));
  };
  write(1);
  EXPECT_THAT(FailureOf(kTable), AllOf(HasSubstr("--drop=left_on"), HasSubstr("--trust=left_on")));
  EXPECT_THAT(Draft("--drop=left_on"), Not(HasSubstr("date:")));
  EXPECT_THAT(Draft("--trust=left_on"), HasSubstr(R"(date: ["left_on"])"));
  EXPECT_THAT(FailureOf(std::string(kTable) + "--drop=leftt_on"), HasSubstr("\"left_on\""));
  write(0);  // There is nothing else to learn from.
  EXPECT_THAT(Draft(), HasSubstr(R"(date: ["left_on"])"));
}

TEST_F(HonestScoresTest, AmountsThatTellOneByOneAreCategoriesToo) {
  const auto write = [&](const auto& is_good) {
    Write("t.csv", Rows("bonus,z,y", 2000, [&](int i) {
            const int amount = i % 5 == 0 ? 1000 + 50 * Lot(i, 0, 40) : 0;
            return fmt::format("{},{},{}", amount, i, amount > 0 && is_good(amount));
          }));
  };
  write([](int amount) { return amount > 2000; });
  EXPECT_THAT(Draft(), Not(HasSubstr("amounts: true")));
  write([](int amount) { return Lot(amount, 1, 2) == 0; });
  EXPECT_THAT(Draft(), HasSubstr(R"(category { column: "bonus" amounts: true)"));

  Succeed(std::string(kTable) + "--num_passes=1");
  Write("q.csv", "bonus\n1050\n\"$1,050.00\"\n1051\n");
  std::istringstream lines(
      Succeed(std::string("predict --input=q.csv --layers=bonus_amount") + kModel).out);
  std::vector<std::string> ids;
  for (std::string line; std::getline(lines, line);) ids.push_back(line);
  EXPECT_THAT(ids, testing::ElementsAre(ids.at(1), ids.at(0), testing::Ne(ids.at(0))));
}

TEST_F(HonestScoresTest, EarlyStoppingWaitsForARareClass) {
  Write("t.csv", Rows("x,z,y", 100, FraudRow));
  WriteClassifier(
      "validation_share: 0.2 batch_size: 2 num_passes: 50 early_stopping { patience: 1 }");
  EXPECT_GE(ResultOf(kTrain)["pass"], 800 / 40);
  EXPECT_LT(ResultOf(std::string(kTrain) + "--set='early_stopping { min_passes: 1 }'")["pass"], 20);
}

TEST_F(HonestScoresTest, TheThresholdIsKeptAndDecidesEveryAnswer) {
  Write("t.csv", Rows("x,z,y", 600, FraudRow));
  EXPECT_THAT(Draft(), HasSubstr("decision_threshold {}"));
  WriteClassifier("validation_share: 0.3 num_passes: 10 decision_threshold {}");
  const double threshold = ResultOf(kTrain)["threshold"];
  EXPECT_THAT(threshold, AllOf(testing::Ge(0.1), testing::Lt(0.5)));

  std::istringstream lines(Succeed(std::string("predict --input=t.csv --k=1") + kModel).out);
  int right = 0;
  int unlikelier = 0;
  int row = 0;
  for (std::string line; std::getline(lines, line); ++row) {
    const auto answer = nlohmann::json::parse(line)["y"][0];
    const bool is_flagged = answer["label"] == "fraud";
    const double probability = answer["probability"];
    EXPECT_EQ(is_flagged, (is_flagged ? probability : 1 - probability) > threshold);
    right += is_flagged == (row % 20 == 7) ? 1 : 0;
    unlikelier += probability < 0.5 ? 1 : 0;
  }
  EXPECT_GT(unlikelier, 0);
  const auto report = ResultOf(std::string("test --test_data=t.csv --report=r.html") + kModel);
  EXPECT_EQ(report["threshold"], threshold);
  EXPECT_DOUBLE_EQ(report["accuracy"], right / 600.0);
  EXPECT_THAT(Read("r.html"), AllOf(HasSubstr("Precision and recall"), HasSubstr("<polyline")));
}

}  // namespace
}  // namespace paddle_lite
