// Forecasting in one command, with --target and --horizon.

#include "tests/tools/forecast_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kInitSales = "init --train_data=t.csv --target=sales --horizon=3 ";
constexpr const char* kTrainSales =
    "train --train_data=t.csv --target=sales --horizon=3 --save_dir=run ";

TEST_F(ForecastTest, TheTimeAndTheSeriesAreFound) {
  Write("t.csv", Rows("row,price,shop,item,opened,sold_on,sales", 240, [](int i) {
                   return fmt::format("{},{},{},{},{},{},{}", i, Noise(i),
                                      i % 2 == 0 ? "north" : "south", i / 2 % 2 + 7,
                                      Day(-1 - i % 2), Day(i / 4), i % 4 + i % 28);
                 }) + "239,0,south,8,2023-12-30,2024-02-29,18\n");
  EXPECT_THAT(
      Succeed(kInitSales).out,
      AllOf(HasSubstr(R"(time_column: "sold_on" series_column: "shop" subseries_column: "item")"),
            HasSubstr("past: 18"), HasSubstr("date_part: [WEEKDAY]")));
  Succeed(std::string(kTrainSales) + "--num_passes=1");
  Forecast(Read("t.csv"), "--output=o.csv");
  EXPECT_THAT(
      Read("o.csv"),
      AllOf(HasSubstr("shop,item,sold_on,sales_0.1,sales_0.5,sales_0.9\nnorth,7,2024-03-01,"),
            HasSubstr("\nsouth,8,2024-03-03,")));
}

TEST_F(ForecastTest, AnIndexWithoutANameIsTheTime) {
  Write("t.csv", Rows(",sales", 40, [](int i) { return fmt::format("{},{}", Day(i), i % 7); }));
  Succeed(std::string(kTrainSales) + "--num_passes=1");
  EXPECT_EQ(ForecastsOf(Read("t.csv")).at(0)["time"][0], Day(40));
}

TEST_F(ForecastTest, DoubtsAboutTheTimeAreErrors) {
  Write("t.csv", Rows("ordered,shipped,sales", 40,
                      [](int i) { return fmt::format("{},{},{}", Day(i), Day(i + 2), i); }));
  EXPECT_THAT(FailureOf(kInitSales), AllOf(HasSubstr("\"shipped\""), HasSubstr("--time")));
  EXPECT_THAT(Succeed(std::string(kInitSales) + "--time=Shipped").out,
              HasSubstr("time_column: \"shipped\""));
  Write("t.csv", Read("t.csv") + "2024-01-05,2024-01-07,99\n");
  EXPECT_THAT(FailureOf(std::string(kInitSales) + "--time=ordered"),
              AllOf(HasSubstr("t.csv:42"), HasSubstr("t.csv:6")));
  Write("t.csv", Rows("date,hour,sales", 240,
                      [](int i) { return fmt::format("{},{},{}", Day(i / 24), i % 24, i); }));
  EXPECT_THAT(FailureOf(kInitSales), HasSubstr("differ by \"hour\""));
  EXPECT_THAT(FailureOf("init --train_data=t.csv --target=sales --time=date"),
              HasSubstr("--horizon"));
}

TEST_F(ForecastTest, KnownColumnsAreInputsForTheStepsToCome) {
  const std::string past = Rows("day,holiday,discount,sales", 300, [](int i) {
    const bool is_holiday = Noise(i) > 0.7;
    const int discount = Noise(1000 + i) > 0.4 ? 10 : 0;
    return fmt::format("{},{},{},{}", i, is_holiday ? "Fair" : "", discount,
                       100 - (is_holiday ? 60 : 0) + 3 * discount + Noise(2000 + i));
  });
  Write("t.csv", past);
  Succeed(std::string(kTrainSales) + "--known=holiday,discount --num_passes=25");
  const nlohmann::json forecast = ForecastsOf(past + "300,,0,\n301,FAIR,0,\n302,,10,\n").at(0);
  EXPECT_EQ(forecast["day"][0], "300");
  EXPECT_THAT(forecast["sales"]["0.5"].get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(8), {100.0, 40.0, 130.0}));

  Write("q.csv", past + "300,,0,\n301,,,\n302,,10,\n");
  EXPECT_THAT(FailureOf(std::string("predict --input=q.csv") + kModel),
              AllOf(HasSubstr("\"discount\""), HasSubstr("none for 301")));
}

TEST_F(ForecastTest, AKnownFlagMayBeSpelledOtherwiseButNotLeftOut) {
  const std::string past = Rows("day,promo,sales", 100, [](int i) {
    const bool is_on = Noise(i) > 0.4;
    return fmt::format("{},{},{}", i, is_on ? "True" : "False", (is_on ? 180 : 100) + Noise(-i));
  });
  Write("t.csv", past);
  Succeed(std::string(kTrainSales) + "--known=promo --num_passes=2");
  const std::string expected = Forecast(past + "100,True,\n101,False,\n102,True,\n").out;
  EXPECT_EQ(Forecast(past + "100,1,\n101,0.0,\n102,Yes,\n").out, expected);
  const std::string predict = std::string("predict --input=q.csv") + kModel;
  Write("q.csv", past + "100,True,\n101,maybe,\n102,True,\n");
  EXPECT_THAT(FailureOf(predict), AllOf(HasSubstr("q.csv:103"), HasSubstr("\"maybe\"")));
  Write("q.csv", past + "100,True,\n101,,\n102,True,\n");
  EXPECT_THAT(FailureOf(predict), HasSubstr("none for 101"));
}

TEST_F(ForecastTest, UnclearTimesAndBlanksAreNamed) {
  Write("t.csv", Rows("day,sales", 60, [](int i) {
          return fmt::format("{}{:02},{}", 2020 + i / 12, 1 + i % 12, Noise(i));
        }));
  EXPECT_THAT(FailureOf(kTrainSales), HasSubstr("months without a separator"));
  Write("t.csv", Rows("day,discount,sales", 100, [](int i) {
          return fmt::format("{},{},{}", i, i % 3 == 0 ? std::to_string(i % 7) : "", Noise(i));
        }));
  EXPECT_THAT(FailureOf(std::string(kTrainSales) + "--known=discount"),
              AllOf(HasSubstr("\"discount\""), HasSubstr("no value in 66 rows")));
}

}  // namespace
}  // namespace paddle_lite
