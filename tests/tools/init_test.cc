// From a table to a config and a model.

#include <array>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class InitTest : public TableTest {
 protected:
  // The config and the notes for a table of `x`, which is 0 to 6, and these further columns.
  template <typename MakeRow>
  std::string Draft(const std::string& header, const MakeRow& make_row,
                    const std::string& flags = "--target=y") const {
    Write("d.csv", Rows("x," + header, 120,
                        [&](int i) { return fmt::format("{},{}", i % 7, make_row(i)); }));
    const Outcome outcome =
        Succeed("init --train_data=d.csv --output=d.prototxt --overwrite " + flags);
    Succeed("check --config=d.prototxt --samples=1");
    return outcome.err + Read("d.prototxt");
  }
};

TEST_F(InitTest, EachKindOfColumnIsRecognised) {
  const std::string draft = Draft("row,same,code,city,shop_id,day,review,y", [](int i) {
    return fmt::format("{},k,c{}x,city{},{},2025-03-{:02},it was {} of {} stars,{}", i, i * 37,
                       i % 3, i % 4, i % 28 + 1, i, i % 9, i * i % 11 + 0.5);
  });
  EXPECT_THAT(draft, AllOf(HasSubstr("left out: \"row\", because it numbers the rows"),
                           HasSubstr("left out: \"same\", because it is constant"),
                           HasSubstr("left out: \"code\", because nearly every row"),
                           HasSubstr(R"(name: "city" type: "data" data { category)"),
                           HasSubstr(R"(name: "shop_id" type: "data" data { category)"),
                           HasSubstr(R"(name: "review" type: "data" data { text)"),
                           HasSubstr(R"(column: ["x"])"), HasSubstr(R"(date: ["day"])"),
                           HasSubstr("square_error"), Not(HasSubstr("warning"))));
}

TEST_F(InitTest, TheTargetsValuesChooseTheTask) {
  const auto codes = [](int i) { return std::to_string(i % 3); };
  EXPECT_THAT(Draft("y", codes), AllOf(HasSubstr("softmax_cross"), HasSubstr("--task=regression")));
  EXPECT_THAT(Draft("y", codes, "--target=Y --task=regression"), HasSubstr("square_error"));
  EXPECT_THAT(Draft("y", [](int i) { return i % 2 == 0 ? "yes" : "no"; }), HasSubstr("2 classes"));
  EXPECT_THAT(FailureOf("init --train_data=d.csv --target=y --task=regression"),
              HasSubstr("regression needs numbers"));
  EXPECT_THAT(FailureOf("init --train_data=t.csv --target=prize"), HasSubstr("\"price\""));
}

TEST_F(InitTest, TheOnlyTellingColumnGetsAWarningIfItGivesTheTargetAway) {
  EXPECT_THAT(Draft("tax,y", [](int i) { return fmt::format("{},{}", i * i * 0.2, i * i + 0.5); }),
              HasSubstr("warning: \"tax\" gives the target away"));
}

TEST_F(InitTest, NumbersAndDatesAsPeopleWriteThem) {
  const std::string draft = Draft("a,cost,weight,day,paid,packed,y", [](int i) {
    const int day = i * 5 % 28 + 1;
    return fmt::format("\"{},5\",{},{} kg,{}/03/2025,{}-Mar-25,202503{:02},c{}", i % 9,
                       i == 7 ? "n.v.t." : fmt::format("${}", i % 20), i % 40, day, day, day,
                       i * i % 11 % 2);
  });
  EXPECT_THAT(draft, AllOf(HasSubstr(R"(column: ["x", "a", "cost", "weight"])"),
                           HasSubstr(R"(date: ["day", "paid", "packed"])")));
  Write("d.csv",
        Rows("day,y", 50, [](int i) { return fmt::format("{}/03/2025,c{}", i % 12 + 1, i % 5); }));
  EXPECT_THAT(FailureOf("init --train_data=d.csv --target=y"),
              AllOf(HasSubstr("more than one way"), HasSubstr("date_order")));
}

TEST_F(InitTest, MeasurementsAreKeptAndCodesAreNames) {
  const std::string draft = Draft("area,year,zip,height,y", [](int i) {
    return fmt::format("{},{},{:05},{},{}", 20 + i * 37 % 120, 1900 + i, i % 15 * 997,
                       i % 5 == 0 ? "unknown" : std::to_string(i % 31), i * i % 11 + 0.5);
  });
  EXPECT_THAT(draft, AllOf(HasSubstr(R"(column: ["x", "area", "year", "height"])"),
                           HasSubstr(R"(name: "zip" type: "data" data { category)")));
}

TEST_F(InitTest, TextWithoutSpacesIsText) {
  const std::array words = {"ฉัน", "แมว", "ข้าว", "บ้าน", "วันนี้"};
  const std::array parts = {"shop", "cart", "help", "news", "shoes"};
  const std::string draft = Draft("review,path,y", [&](int i) {
    return fmt::format("{}{}ชอบ{},/{}/{}/{},{}", words[i % 5], words[i / 5 % 5], words[i / 25],
                       parts[i % 5], parts[i / 5 % 5], parts[i / 25], i * i % 11 + 0.5);
  });
  EXPECT_THAT(draft, AllOf(HasSubstr(R"(name: "review" type: "data" data { text)"),
                           HasSubstr(R"(name: "path" type: "data" data { text)")));
}

TEST_F(InitTest, ATargetNamedLikeClassesHasThemHoweverMany) {
  const auto numbered = [](int i) { return i == 5 ? "-" : std::to_string(i % 40); };
  EXPECT_THAT(Draft("label", numbered, "--target=label"), HasSubstr("40 classes"));
  EXPECT_THAT(Draft("y", numbered), HasSubstr("regression of \"y\" from 119 rows"));
}

TEST_F(InitTest, NaIsAClassAmongCodesAndOtherwiseNeedsAnOption) {
  EXPECT_THAT(Draft("y", [](int i) { return std::array{"EU", "NA", "APAC"}[i % 3]; }),
              HasSubstr("3 classes"));
  EXPECT_THAT(Draft("y", [](int i) { return i < 4 ? "NA" : std::array{"M", "F"}[i % 2]; }),
              HasSubstr("2 classes"));
  const auto answers = [](int i) { return std::array{"yes", "NA", "no"}[i % 3]; };
  EXPECT_THAT(Draft("y", answers, "--target=y --data_options='na_is_missing: false'"),
              HasSubstr("3 classes"));
  EXPECT_THAT(FailureOf("init --train_data=d.csv --target=y"), HasSubstr("na_is_missing"));
}

TEST_F(InitTest, AKeyThatTheFirstJsonRowLacksIsAColumn) {
  Write("d.jsonl", Rows(R"({"x": 1, "y": 2})", 60, [](int i) {
          return fmt::format(R"({{"late": {}, "x": {}, "y": {}}})", i % 5, i % 7, i * i % 11 + 0.5);
        }));
  Succeed("train --train_data=d.jsonl --target=y --save_dir=run --num_passes=1");
  EXPECT_THAT(Read("run/config.prototxt"), HasSubstr(R"(column: ["x", "late"])"));
}

TEST_F(InitTest, AModelReadsOneRowAsItsTrainingDataWasWritten) {
  Write("d.csv", Rows("day;cost;y", 60, [](int i) {
          return fmt::format("{:02}/03/2025;{}.{:03},5;{}", i % 28 + 1, i % 7 + 1, i * 17 % 1000,
                             i * i % 11);
        }));
  Succeed("train --train_data=d.csv --target=y --task=regression --save_dir=run --num_passes=1");
  const auto answer = [&](const std::string& rows) {
    Write("q.csv", rows);
    return Succeed(std::string("predict --input=q.csv") + kModel).out;
  };
  const std::string expected = answer("day,cost\n2025-03-04,2400\n");
  EXPECT_EQ(answer("day;cost\n04/03/2025;2.400\n"), expected);
  EXPECT_EQ(answer("day,cost\n\"March 4, 2025\",\"2,400\"\n"), expected);
  EXPECT_THAT(answer("day,cost\n03/04/2025,2400\n03/25/2025,1\n"), testing::StartsWith(expected));

  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  EXPECT_FLOAT_EQ(predictor.Predict({{"day", "04/03/2025"}, {"cost", "2.400"}}).floats[0],
                  nlohmann::json::parse(expected)["y"]);
}

TEST_F(InitTest, AHostsTextsAreReadAsAFilesCellsAre) {
  Write("d.csv", Rows("weight,cost,y", 60, [](int i) {
          return fmt::format("{} kg,{},{}.5", i % 17,
                             i % 4 == 0 ? "ask" : fmt::format("${}", 990 + i * 7 % 31), i % 9);
        }));
  Succeed("train --train_data=d.csv --target=y --save_dir=run --num_passes=1");
  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  const auto answer = [&](const char* weight, const char* cost) {
    return predictor.Predict({{"weight", weight}, {"cost", cost}}).floats[0];
  };
  EXPECT_EQ(answer("3 kg", "$1,005"), answer("3", "1005"));
  EXPECT_EQ(answer("3", "ask"), answer("3", ""));
  EXPECT_NE(answer("3", "1005"), answer("3", ""));
}

TEST_F(InitTest, ColumnNamesStayText) {
  const std::string draft = Draft("\"a \"\"b\"\"\n} $c #\",loss,größe\\,y", [](int i) {
    return fmt::format("w{},v{},{},c{}", i % 3, i % 4, i % 5, i % 11);
  });
  EXPECT_THAT(draft, AllOf(HasSubstr("größe"), HasSubstr("\"loss_\"")));
}

TEST_F(InitTest, AFileIsNotReplacedUnasked) {
  Write("mine.prototxt", "mine");
  EXPECT_THAT(FailureOf("init --train_data=t.csv --target=price --output=mine.prototxt"),
              HasSubstr("--overwrite"));
  EXPECT_EQ(Read("mine.prototxt"), "mine");
}

TEST_F(InitTest, OneCommandTrainsAModelThatThePredictorAgreesWith) {
  Write("t.csv", Read("t.csv") + "9001,,north,3,200,big\n9002,5,south,3,,small\n");
  const Outcome outcome =
      Succeed("train --train_data=t.csv --target=price --save_dir=run --num_passes=15");
  EXPECT_THAT(outcome.err, HasSubstr("left out: \"id\""));
  Succeed("check --config=run/config.prototxt");
  Write("q.csv", "size,area,noise,kind\n20,north,3,big\n");
  const auto line =
      nlohmann::json::parse(Succeed(std::string("predict --input=q.csv") + kModel).out);
  EXPECT_NEAR(line["price"], 300, 25);

  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  const Output& output =
      predictor.Predict({{"size", "20"}, {"area", "north"}, {"noise", "3"}, {"kind", "big"}});
  EXPECT_FLOAT_EQ(output.floats[0], line["price"]);
}

TEST_F(InitTest, ABinnedNumberHasItsValueItsRankAFlagAndItsBins) {
  Write("b.csv", "a,y\n0,1\n10,2\n40,3\n");
  Write("net.prototxt", R"(model {
    layer { name: "a" type: "data" data { binned { bins: 2 } } }
    layer { name: "y" type: "data" data { numbers {} } }
    layer { name: "p" type: "fc" input: "a" }
    layer { name: "loss" type: "square_error" input: ["p", "y"] } })");
  Succeed(std::string(kTrain) + "--train_data=b.csv");
  const auto row_of = [&](const std::string& value) {
    Write("q.csv", "a,y\n" + value + ",1\n");
    const Outcome outcome = Succeed(std::string("predict --input=q.csv --layers=a") + kModel);
    return nlohmann::json::parse(outcome.out)["a"][0].get<std::vector<float>>();
  };
  // 25 lies halfway through the second bin, and 0.4903 deviations above the mean.
  EXPECT_THAT(row_of("25"),
              testing::Pointwise(testing::FloatNear(1e-3), {0.4839, 0.866, 0.0, 0.25, 0.25}));
  EXPECT_THAT(row_of("NA"), testing::ElementsAre(0, 0, 1, 0, 0));
}

}  // namespace
}  // namespace paddle_lite
