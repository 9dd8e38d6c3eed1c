#pragma once

#include <chrono>
#include <sstream>
#include <string>
#include <vector>

#include "math/philox.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {

// Its net.prototxt forecasts 2 steps from 4, and its t.csv repeats 0, 10, 20 and 30.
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

  // A line of JSON for each series.
  std::vector<nlohmann::json> ForecastsOf(const std::string& rows) const {
    std::vector<nlohmann::json> forecasts;
    std::istringstream lines(Forecast(rows).out);
    for (std::string line; std::getline(lines, line);)
      forecasts.push_back(nlohmann::json::parse(line));
    return forecasts;
  }

  // That many days after Monday, 1 January 2024.
  static std::string Day(int number) {
    const std::chrono::year_month_day date =
        std::chrono::sys_days(std::chrono::year(2024) / 1 / 1) + std::chrono::days(number);
    return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  }

  // Uniform from -1 to 1.
  static double Noise(int number) {
    return static_cast<double>(Draw64(7, number, 0) % 2001) / 1000 - 1;
  }

  // Trains on these times, and returns the two after them.
  std::string TimesAfter(const std::vector<std::string>& times) const {
    Write("t.csv", Rows("time,value", static_cast<int>(times.size()),
                        [&](int i) { return fmt::format("{},{}", times[i], i); }));
    Succeed(kTrain);
    return nlohmann::json::parse(Forecast(Read("t.csv")).out)["time"].dump();
  }
};

}  // namespace paddle_lite
