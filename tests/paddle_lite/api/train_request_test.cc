// `train`, `test` and `init` as requests that need no files, and the typed report over `test`.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class TrainRequestTest : public testing::Test, public TempFolder {
 protected:
  static constexpr const char* kConfig = R"(
      model {
        layer { name: "text" type: "data" data { text {} } }
        layer { name: "category" type: "data" data { label {} } }
        layer { name: "logits" type: "lookup" input: "text" size: 2 lookup { pool: MEAN } }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "category"] }
        output: "logits"
      }
      optimizer { type: "adam" learning_rate: 0.2 } num_passes: 20)";

  static json Run(Session& session, const json& request) {
    return json::parse(session.Run(Request::Parse(request.dump())).json);
  }

  // A shop's sales rise with the day and the size, and its `_kind` follows the size but for a few.
  static json Table() {
    json rows;
    for (int day = 0; day < 60; ++day) {
      const int size = day * 7 % 10;
      rows.push_back({{"day", day},
                      {"size", size},
                      {"sales", day * 0.5 + size + day % 3},
                      {"_kind", (size < 5) == (day % 7 > 0) ? "small" : "large"}});
    }
    return rows;
  }

  std::string WriteRows(const json& rows) const {
    std::string lines;
    for (const json& row : rows) lines += row.dump() + '\n';
    return Write("rows.jsonl", lines);
  }

  json Train(const json& options) {
    json request = {{"command", "train"}, {"threads", 1}, {"num_passes", 3}};
    request.update(options);
    return Run(session_, request);
  }

  // The typed report and the answer of `test`, for a model of the table.
  std::pair<TestReport, json> Reports(json options) {
    const std::string path = WriteRows(Table());
    options["train_data"] = path;
    Train(options);
    return {MakeTestReport(session_.model().value(), path),
            Run(session_, {{"command", "test"}, {"test_data", path}})};
  }

  Session session_;
};

TEST_F(TrainRequestTest, RowsInTheRequestGiveWhatTheirFileGives) {
  const std::string path = WriteRows(Table());
  for (json options : {json{{"target", "_kind"}, {"folds", 2}}, json{{"target", "sales"}},
                       json{{"target", "sales"}, {"horizon", 2}, {"time", "day"}}}) {
    const auto results_on = [&](const json& data) {
      options["train_data"] = data;
      json trained = Train(options);
      json tested = Run(session_, {{"command", "test"}, {"test_data", data}});
      trained.erase("notices");  // These two name the rows.
      tested.erase("notices");
      tested.erase("worst_rows");
      return std::pair(trained, tested);
    };
    const auto from_rows = results_on(Table());
    EXPECT_TRUE(from_rows.second.contains("baseline")) << options;
    EXPECT_EQ(from_rows, results_on(path));
  }
}

TEST_F(TrainRequestTest, AConfigDraftedFromRowsNamesNoFileAndTrainsAsText) {
  const std::string config =
      Run(session_, {{"command", "init"}, {"train_data", Table()}, {"target", "sales"}})["config"];
  EXPECT_THAT(config, testing::Not(HasSubstr("path")));
  EXPECT_EQ(Train({{"config", config}, {"train_data", Table()}})["rmse"],
            Train({{"target", "sales"}, {"train_data", Table()}})["rmse"]);
}

TEST_F(TrainRequestTest, AHostGivesColumnsAndTheSessionAModelToStartFrom) {
  const std::vector<std::string> texts = {"lost card", "exchange rate"};
  const std::vector<std::string> labels = {"cards", "rates"};
  Session session({.train_samples = {{"text", texts}, {"category", labels}}});
  const json again = {{"command", "train"}, {"init_model", "session:"}, {"num_passes", 0}};
  EXPECT_THAT(ErrorOf([&] { Run(session, again); }), HasSubstr("expected a model"));

  const json first = Run(session, {{"command", "train"}, {"config", kConfig}});
  EXPECT_EQ(first["accuracy"], 1);
  EXPECT_EQ(Run(session, again)["loss"], first["loss"]);
}

TEST_F(TrainRequestTest, TheTypedReportOfAClassifierHasWhatTheAnswerHas) {
  const auto [report, answer] = Reports({{"target", "_kind"}});
  EXPECT_EQ(report.baseline, answer["baseline"]["guess"].get<std::string>());
  EXPECT_EQ(report.baseline_metrics.at(0).second, answer["baseline"]["accuracy"]);
  ASSERT_EQ(report.classes.size(), 2U);
  EXPECT_EQ(report.classes[1].f1, answer["classes"][1]["f1"]);
  EXPECT_EQ(report.confusions.at(0).count, answer["confusions"][0]["samples"]);
  EXPECT_EQ(report.calibration_error, answer["calibration_error"].get<double>());
  EXPECT_EQ(report.calibration.size(), answer["calibration"].size());
  EXPECT_EQ(report.calibrated_class, report.classes[1].name);
  EXPECT_EQ(report.importance_metric, "loss");
  EXPECT_EQ(report.worst_rows.at(0).fields.size(), 2U);
  EXPECT_THAT(answer.dump(), testing::Not(HasSubstr("\"_")));
}

TEST_F(TrainRequestTest, TheTypedReportsOfNumbersHaveWhatThePageDraws) {
  const auto [regression, answer] = Reports({{"target", "sales"}});
  EXPECT_EQ(regression.r2, answer["r2"].get<double>());
  EXPECT_EQ(regression.points.size(), 60U);
  EXPECT_EQ(regression.importance_metric, "rmse");
  EXPECT_EQ(regression.importance.at(0).first,
            answer["importance"][0]["column"].get<std::string>());

  const auto [forecast, of_forecast] =
      Reports({{"target", "sales"}, {"horizon", 2}, {"time", "day"}});
  EXPECT_EQ(forecast.baseline, of_forecast["baseline"]["guess"].get<std::string>());
  EXPECT_EQ(of_forecast["horizon"].size(), 2U);
}

}  // namespace
}  // namespace paddle_lite
