// --set, --keep, --folds, splits, weight columns and weight averaging.

#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class RunOptionsTest : public TableTest {
 protected:
  RunOptionsTest() { WriteLinearConfig(); }

  nlohmann::json TrainWith(const std::string& settings, const std::string& flags = "") const {
    return ResultOf(fmt::format("{} --set='{}' {}", kTrain, settings, flags));
  }
  std::string Predict(const std::string& flags) const {
    return Succeed(std::string("predict") + kModel + flags).out;
  }
};

TEST_F(RunOptionsTest, SetGivesWhatAnEditedFileGives) {
  TrainWith(R"(batch_size: 7 model { layer { name: "y" bias: false } })");
  const std::string changed = Read("run/model.safetensors");
  std::string config = Read("net.prototxt") + "batch_size: 7";
  Write("net.prototxt", config.insert(config.find("input: \"size\""), "bias: false "));
  Succeed(kTrain);
  EXPECT_EQ(Read("run/model.safetensors"), changed);
}

TEST_F(RunOptionsTest, ErrorsInSetShowTheirPlace) {
  const auto error_of = [&](const char* settings) {
    return FailureOf(fmt::format("{} --set='{}'", kTrain, settings));
  };
  EXPECT_THAT(error_of("optimizer { lerning_rate: 1 }"),
              AllOf(HasSubstr("--set:1:"), HasSubstr("learning_rate")));
  EXPECT_THAT(error_of("optimizer { learning_rate: -1 }"),
              AllOf(HasSubstr("--set:1:13"), HasSubstr("^")));
  EXPECT_THAT(error_of(R"(model { layer { name: "y" size: -2 } })"), HasSubstr("--set:1:27"));
  EXPECT_THAT(error_of(R"(model { layer { name: "los" size: 2 } })"),
              HasSubstr("did you mean \"loss\""));
}

TEST_F(RunOptionsTest, KeptColumnsAreCopiedAsWritten) {
  Succeed(kTrain);
  Write("q.csv", "id,size,price\n007,1,1.50\n\"a,\"\"b\",2,\n");
  Predict("--input=q.csv --keep=id,price --output=o.csv");
  EXPECT_THAT(Read("o.csv"), AllOf(HasSubstr("id,price,predicted_price\n007,1.50,"),
                                   HasSubstr("\n\"a,\"\"b\",,")));
  Write("q.jsonl", R"({"id":123456789012345678901234.50,"tag":{"a":[1]},"size":3})");
  EXPECT_THAT(Predict("--input=q.jsonl --keep=id,tag"),
              testing::StartsWith(R"({"id":123456789012345678901234.50,"tag":{"a":[1]},"price":)"));
  EXPECT_THAT(FailureOf(std::string("predict --input=q.csv --keep=idd") + kModel),
              HasSubstr("\"idd\""));
  EXPECT_THAT(FailureOf(std::string("predict --input=q.csv --keep=id --output=o.npy") + kModel),
              HasSubstr("write .csv or .jsonl"));
}

// A model that has seen only prices of 0 and 2 is off by 999 on each of the others.
TEST_F(RunOptionsTest, ASplitByTimeHoldsOutTheLatestRows) {
  Write("t.csv", Rows("day,size,price", 100, [](int i) {
          const int year = 1900 + i * 37 % 100;
          return fmt::format("{}-01-01,{},{}", year, i % 3, year >= 1980 ? 1000 : i % 2 * 2);
        }));
  const auto result = TrainWith(R"(validation_share: 0.2 validation_split { time: "day" })");
  EXPECT_EQ(result["samples"], 20);
  EXPECT_NEAR(result["mae"], 999, 1);
}

TEST_F(RunOptionsTest, FoldsByGroupKeepEachGroupWhole) {
  Write("t.csv", Rows("shop,size,price", 130,
                      [](int i) { return fmt::format("s{},{},{}", i % 10, i % 3, i % 7); }));
  const auto folds =
      TrainWith(R"(validation_split { group: "shop" })", "--folds=3")["cross_validation"];
  int samples = 0;
  double rmse = 0;
  for (const auto& fold : folds["folds"]) {
    EXPECT_EQ(fold["samples"].get<int>() % 13, 0);
    samples += fold["samples"].get<int>();
    rmse += fold["rmse"].get<double>() / 3;
  }
  EXPECT_EQ(samples, 130);
  EXPECT_NEAR(folds["mean"]["rmse"], rmse, 1e-9);
  EXPECT_EQ(TrainWith("", "--folds=5")["cross_validation"]["folds"][4]["samples"], 26);
}

TEST_F(RunOptionsTest, AWeightColumnGivesTheWeightedMean) {
  Write("t.csv", "size,price,w\n1,0,1\n1,8,3\n2,0,1\n2,8,3\n");
  const std::string weighted = R"(num_passes: 300 model {
    layer { name: "w" type: "data" data { numbers {} } } layer { name: "loss" input: ["y", "price", "w"] } })";
  TrainWith(weighted);
  Write("q.csv", "size\n1\n");
  EXPECT_NEAR(nlohmann::json::parse(Predict("--input=q.csv"))["price"], 6, 0.01);
  Write("t.csv", "size,price,w\n1,0,1\n2,8,-3\n");
  EXPECT_THAT(FailureOf(fmt::format("{} --set='{}'", kTrain, weighted)), HasSubstr("t.csv:3"));
}

TEST_F(RunOptionsTest, AnAverageOfTheWeightsIsSavedAndResumed) {
  const double last = TrainWith("")["loss"];
  EXPECT_DOUBLE_EQ(TrainWith("weight_average { decay: 0 every_steps: 1 }")["loss"], last);
  WriteLinearConfig("weight_average {}");
  const double averaged = ResultOf(kTrain)["loss"];
  EXPECT_NE(averaged, last);
  EXPECT_NEAR(ResultOf(std::string("test --test_data=t.csv") + kModel)["loss"], averaged, 1e-6);
  Succeed("train --config=net.prototxt --save_dir=parts --num_passes=1");
  Succeed("train --config=net.prototxt --save_dir=parts --resume");
  EXPECT_EQ(Read("parts/model.safetensors"), Read("run/model.safetensors"));
}

}  // namespace
}  // namespace paddle_lite
