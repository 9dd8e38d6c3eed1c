// Windows over time series.

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ForecastTest : public TableTest {
 protected:
  ForecastTest() {
    Write("net.prototxt", R"(model {
      layer { name: "past" type: "data" data { window { column: "value" past: 4 } } }
      layer { name: "value" type: "data" data { window { future: 2 } } }
      layer { name: "y" type: "fc" input: "past" }
      layer { name: "loss" type: "quantile_loss" input: ["y", "value"] quantile_loss { levels: [0.1, 0.5, 0.9] } }
    }
    optimizer { learning_rate: 0.03 schedule { type: "cosine" } } train_data { path: "t.csv" })");
    Write("t.csv",
          Rows("time,value", 100, [](int i) { return fmt::format("{},{}", i, 10 * (i % 4)); }));
  }

  Outcome Forecast(const std::string& rows, const std::string& flags = "") const {
    Write("q.csv", rows);
    return Succeed(std::string("predict --input=q.csv") + kModel + flags);
  }

  // Trains on these times, and returns the two after them.
  std::string TimesAfter(const std::vector<std::string>& times) const {
    Write("t.csv", Rows("time,value", static_cast<int>(times.size()),
                        [&](int i) { return fmt::format("{},{}", times[i], i); }));
    Succeed(kTrain);
    return nlohmann::json::parse(Forecast(Read("t.csv")).out)["time"].dump();
  }
};

TEST_F(ForecastTest, EachSeriesIsContinuedFromItsEnd) {
  Succeed(std::string(kTrain) + "--num_passes=100");
  const std::string rows =
      "series,time,value\na,0,0\nb,8,10\na,1,10\na,2,20\na,3,30\nb,9,20\nb,10,30\nb,11,0\n";
  const std::string lines = Forecast(rows).out;
  const auto second = nlohmann::json::parse(lines.substr(lines.find('\n')));
  EXPECT_EQ(second["series"], "b");
  EXPECT_NEAR(second["value"]["0.5"][0], 10, 1);
  EXPECT_NEAR(second["value"]["0.5"][1], 20, 1);
  Forecast(rows, "--output=o.csv");
  EXPECT_THAT(Read("o.csv"), AllOf(HasSubstr("series,time,value_0.1,value_0.5,value_0.9\na,4,"),
                                   HasSubstr("\nb,13,")));

  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  const Output& output = predictor.Predict({{"value", "10 20 30 0"}});
  EXPECT_THAT(output.levels, testing::SizeIs(3));
  EXPECT_FLOAT_EQ(output.floats[3], second["value"]["0.5"][1]);

  const auto report = ResultOf(std::string("test --test_data=t.csv") + kModel);
  EXPECT_EQ(report["samples"], 95);
  EXPECT_EQ(report["baseline"]["guess"], "repeating the last 4 steps");
}

TEST_F(ForecastTest, NoWindowLiesAcrossTheValidationSplit) {
  // Of the 95 windows, the last 19 are held out, and the one before them shares a step with those.
  const Outcome outcome =
      Succeed(std::string(kTrain) + "--set='validation_share: 0.2' --batch_size=1");
  EXPECT_THAT(outcome.out, HasSubstr("samples 19"));
  EXPECT_THAT(Read("run/metrics.jsonl"),
              AllOf(HasSubstr("\"step\":75"), testing::Not(HasSubstr("\"step\":76"))));
}

TEST_F(ForecastTest, GapsAndDisorderAreHandledOrNamed) {
  Succeed(kTrain);
  const std::string clean = Forecast("time,value\n1,5\n2,6\n3,6\n4,8\n").out;
  const Outcome unsorted = Forecast("time,value\n4,8\n1,5\n3,6\n2,6\n5,\n");
  EXPECT_EQ(unsorted.out, clean);
  EXPECT_THAT(unsorted.err, HasSubstr("are sorted"));
  const Outcome gap = Forecast("time,value\n1,5\n2,6\n4,8\n");
  EXPECT_EQ(gap.out, clean);
  EXPECT_THAT(gap.err, HasSubstr("q.csv:4"));
  EXPECT_EQ(Forecast("time,value\n-3,0\n-2,0\n-1,5\n2,6\n3,6\n4,8\n").out, clean);

  const auto error_of = [&](const std::string& rows) {
    Write("q.csv", "time,value\n" + rows);
    return FailureOf(std::string("predict --input=q.csv") + kModel);
  };
  EXPECT_THAT(error_of("1,5\n2,6\n2,7\n"), AllOf(HasSubstr("q.csv:4"), HasSubstr("q.csv:3")));
  EXPECT_THAT(error_of("1,5\n2,6\n3,7\n4.5,1\n"), HasSubstr("evenly spaced"));
  EXPECT_THAT(error_of("2,5\n4,6\n6,7\n"), HasSubstr("1 apart, as in training"));
  EXPECT_THAT(error_of("03/04/2025,5\n"), HasSubstr("date_order"));
}

TEST_F(ForecastTest, TheCalendarDecidesTheNextTimes) {
  EXPECT_EQ(TimesAfter({"2023-08-31", "2023-09-30", "2023-10-31", "2023-11-30", "2023-12-31",
                        "2024-01-31"}),
            R"(["2024-02-29","2024-03-31"])");
  EXPECT_EQ(TimesAfter({"06.03.2025", "07.03.2025", "10.03.2025", "11.03.2025", "12.03.2025",
                        "13.03.2025"}),
            R"(["2025-03-14","2025-03-17"])");
  EXPECT_EQ(
      TimesAfter({"2025-10-26T00:00+02:00", "2025-10-26T01:00+02:00", "2025-10-26T02:00+02:00",
                  "2025-10-26T02:00+01:00", "2025-10-26 3:00 AM +0100", "2025-10-26T04:00:00+01"}),
      R"(["2025-10-26 05:00:00+01:00","2025-10-26 06:00:00+01:00"])");
}

}  // namespace
}  // namespace paddle_lite
