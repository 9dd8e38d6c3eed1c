// Closed days and hours, and the days of months, in time series.

#include "tests/tools/forecast_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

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

TEST_F(ForecastTest, MonthsMayEndOnDifferentDays) {
  EXPECT_EQ(TimesAfter({"2022-09-30", "2022-10-30", "2022-11-30", "2022-12-30", "2023-01-30",
                        "2023-02-28"}),
            R"(["2023-03-30","2023-04-30"])");
  // Each month's last working day, of which Good Friday moved one.
  EXPECT_EQ(TimesAfter({"2023-12-29", "2024-01-31", "2024-02-29", "2024-03-28", "2024-04-30",
                        "2024-05-31"}),
            R"(["2024-06-28","2024-07-31"])");
  EXPECT_EQ(TimesAfter({"2024-01-26", "2024-02-23", "2024-03-22", "2024-04-19", "2024-05-17",
                        "2024-06-14"}),
            R"(["2024-07-12","2024-08-09"])");
}

TEST_F(ForecastTest, ClosedDaysAndHoursAreSkipped) {
  std::vector<std::string> hours;
  for (int day = 0; day < 12; ++day) {
    for (int hour = 9; hour < 17 && day % 7 < 5; ++hour)
      hours.push_back(fmt::format("{} {:02}:30", Day(day), hour));
  }
  hours.pop_back();
  EXPECT_EQ(TimesAfter(hours), R"(["2024-01-12 16:30:00","2024-01-15 09:30:00"])");

  std::vector<std::string> market_days;
  for (int day = 0; day < 35; ++day) {
    if (day % 7 == 0 || day % 7 == 2 || day % 7 == 4) market_days.push_back(Day(day));
  }
  EXPECT_EQ(TimesAfter(market_days), R"(["2024-02-05","2024-02-07"])");
}

TEST_F(ForecastTest, EachSeriesHasItsOwnClosedDays) {
  std::string rows = "series,time,value\n";
  for (int day = 0; day < 69; ++day) {
    if (day % 7 != 6 || day == 13) rows += fmt::format("shop,{},{}\n", Day(day), day % 7);
    rows += fmt::format("museum,{},{}\n", Day(day + 1), (day + 1) % 7 == 0 ? "" : "5");
  }
  Write("t.csv", rows);
  EXPECT_THAT(Succeed(kTrain).err, AllOf(HasSubstr("usually closed are left out: 1, the first at"),
                                         testing::Not(HasSubstr("no row or no value"))));
  const std::vector<nlohmann::json> forecasts = ForecastsOf(rows);
  EXPECT_EQ(forecasts.at(0)["time"].dump(), R"(["2024-03-11","2024-03-12"])");
  EXPECT_EQ(forecasts.at(1)["time"].dump(), R"(["2024-03-12","2024-03-13"])");

  // The model keeps its calendars, which four rows cannot show.
  EXPECT_EQ(
      ForecastsOf(Rows("time,value", 4, [](int i) { return Day(i + 2) + ",1"; }))[0]["time"][0],
      "2024-01-08");
  Write("q.csv", Rows("time,value", 28, [](int i) { return Day(i) + ",1"; }));
  EXPECT_THAT(FailureOf(std::string("predict --input=q.csv") + kModel), HasSubstr("closed days"));
}

}  // namespace
}  // namespace paddle_lite
