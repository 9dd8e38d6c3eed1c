// Windows over time series.

#include "tests/tools/forecast_test.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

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
  EXPECT_THAT(error_of("03/04/2025,5\n"), HasSubstr("expected a number"));
}

TEST_F(ForecastTest, CopiesAndSpellingsMakeNoOtherSeries) {
  Succeed(kTrain);
  const std::string header = "series,time,value\n";
  EXPECT_EQ(Forecast(header + "NORTH,1,5\nNorth,2,6\nNorth,3,7\nNorth,2,6.0\nnorth ,4,8\n").out,
            Forecast(header + "North,1,5\nNorth,2,6\nNorth,3,7\nNorth,4,8\n").out);

  Write("t.csv", Rows("series,time,value", 20, [](int i) {
          return fmt::format("{},{},{}", i % 2 == 0 ? "ab" : "AB", i / 2, i);
        }));
  EXPECT_THAT(FailureOf(kTrain), HasSubstr("which has other values"));
  Succeed(std::string(kTrain) + "--data_options='keep_case: true'");
  EXPECT_THAT(ForecastsOf(Read("t.csv")), testing::SizeIs(2));
}

TEST_F(ForecastTest, EachSeriesIsScaledByItself) {
  Write("t.csv", Rows("series,time,value", 120, [](int i) {
          return fmt::format("{},{},{}", i < 60 ? "bytes" : "errors", i % 60,
                             (i < 60 ? 1e12 : 1) * (1 + i % 4));
        }));
  Succeed(std::string(kTrain) + "--num_passes=60");
  const std::vector<nlohmann::json> forecasts = ForecastsOf(
      Read("t.csv") + "new,1,900000001\nnew,2,900000002\nnew,3,900000003\nnew,4,900000004\n");
  EXPECT_NEAR(forecasts.at(0)["value"]["0.5"][1], 2e12, 2e11);
  EXPECT_NEAR(forecasts.at(1)["value"]["0.5"][1], 2, 0.2);
  EXPECT_NEAR(forecasts.at(2)["value"]["0.5"][1], 900000002, 0.2);

  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  EXPECT_EQ(predictor.Predict({{"value", "1 2 3 4"}, {"series", "Errors"}}).doubles[3],
            forecasts[1]["value"]["0.5"][1]);
  const std::vector rows = {predictor.Encode("[900000001, 900000002, 900000003, 900000004]")};
  predictor.PredictRows(rows);
  EXPECT_NEAR(nlohmann::json::parse(predictor.JsonOf(0))["value"]["0.5"][1], 900000002, 0.2);
}

TEST_F(ForecastTest, OnlyWhatWasNegativeIsForecastBelowZero) {
  Write("t.csv", Rows("series,time,value", 120, [](int i) {
          return fmt::format("{},{},{}", i < 60 ? "stock" : "balance", i % 60,
                             (i < 60 ? 59 : 110) - i);
        }));
  Succeed(std::string(kTrain) + "--num_passes=60");
  const std::vector<nlohmann::json> forecasts = ForecastsOf(Rows("series,time,value", 8, [](int i) {
    return fmt::format("{},{},{}", i < 4 ? "stock" : "balance", i % 4, 3 - i % 4);
  }));
  EXPECT_EQ(forecasts.at(0)["value"]["0.1"].dump(), "[0,0]");
  EXPECT_NEAR(forecasts.at(1)["value"]["0.5"][1], -2, 1);
}

TEST_F(ForecastTest, IntervalsAreCalibratedForEachStep) {
  // One short epoch leaves the quantiles far from right.
  const auto row = [](int i) { return fmt::format("{},{}", i, 100 + Noise(i) + Noise(i + 1)); };
  Write("t.csv", Rows("time,value", 3000, row));
  Write("later.csv", Rows("time,value", 1500, [&](int i) { return row(3000 + i); }));
  Succeed(std::string(kTrain) + "--set='validation_share: 0.5' --batch_size=256");
  const auto report = ResultOf(std::string("test --test_data=later.csv --report=r.html") + kModel);
  ASSERT_EQ(report["horizon"].size(), 2U);
  for (const auto& step : report["horizon"]) EXPECT_NEAR(step["coverage"], 0.8, 0.05);
  EXPECT_NEAR(report["horizon"][0]["baseline_mae"], 2.0 / 3, 0.05);
  EXPECT_NEAR(report["horizon"][0]["mae"].get<double>() + report["horizon"][1]["mae"].get<double>(),
              2 * report["mae"].get<double>(), 1e-9);
  EXPECT_THAT(Read("r.html"), AllOf(HasSubstr("class=\"band\""), HasSubstr("Error by horizon")));
}

TEST_F(ForecastTest, AdaptiveIntervalsFollowAWilderSeason) {
  std::string config = Read("net.prototxt");
  Write("net.prototxt", config.insert(config.find("future: 2"), "adaptive_intervals: true "));
  const auto rows = [](int first, int count, double spread) {
    return Rows("time,value", count, [&](int i) {
      return fmt::format("{},{}", first + i, 50 + spread * Noise(first + i));
    });
  };
  Write("t.csv", rows(0, 600, 1));
  Succeed(std::string(kTrain) + "--set='validation_share: 0.5' --num_passes=10");
  // Without adapting, an interval from -0.8 to 0.8 would cover 40% of these.
  Write("later.csv", rows(600, 600, 2));
  EXPECT_GT(ResultOf(std::string("test --test_data=later.csv") + kModel)["coverage"], 0.58);

  const auto forecast_from = [&](int first, int end) {
    const std::vector<nlohmann::json> forecasts = ForecastsOf(rows(first, end - first, 2));
    EXPECT_EQ(forecasts.size(), 1U);
    const nlohmann::json& value = forecasts.at(0)["value"];
    return std::pair(value["0.5"][0].get<double>(),
                     value["0.9"][0].get<double>() - value["0.1"][0].get<double>());
  };
  const auto [median, width] = forecast_from(696, 700);
  EXPECT_NEAR(forecast_from(600, 700).first, median, 1e-5);
  EXPECT_GT(forecast_from(600, 700).second, 1.3 * width);
  // The time that the network learned says nothing of its errors.
  EXPECT_NEAR(forecast_from(100, 200).second, forecast_from(196, 200).second, 1e-5);
}

}  // namespace
}  // namespace paddle_lite
