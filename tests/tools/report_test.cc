// What `test` says beyond the metrics, against values worked out by hand.

#include "tests/support/tensors.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;
using testing::Not;

class ReportTest : public TableTest {
 protected:
  // The loss reads the data layers x and y as they are.
  nlohmann::json Report(const std::string& loss, const std::string& x, const std::string& y,
                        const std::string& rows) const {
    Write("net.prototxt", fmt::format(R"(model {{
      layer {{ name: "x" type: "data" data {{ {} }} }}
      layer {{ name: "y" type: "data" data {{ {} }} }}
      layer {{ name: "loss" input: ["x", "y"] type: {} }} }} batch_size: 2)",
                                      x, y, loss));
    WriteSafetensors(PathOf("none.safetensors"), {});
    Write("d.csv", "x,y\n" + rows);
    return ResultOf("test --config=net.prototxt --model=none.safetensors --test_data=d.csv");
  }
};

TEST_F(ReportTest, OfClasses) {
  // Class 1 has the probabilities 0.75, 0.75, 0.75, 0.25 and 0.25.
  const auto report =
      Report("'softmax_cross_entropy'", "shape: 2", "vocab_size: 2",
             "0 1.098612,1\n0 1.098612,1\n0 1.098612,0\n1.098612 0,0\n1.098612 0,0\n");
  EXPECT_DOUBLE_EQ(report["baseline"]["accuracy"], 0.6);
  EXPECT_DOUBLE_EQ(report["classes"][1]["precision"], 2.0 / 3);
  EXPECT_DOUBLE_EQ(report["classes"][1]["recall"], 1);
  EXPECT_DOUBLE_EQ(report["classes"][1]["f1"], 0.8);
  EXPECT_EQ(report["confusions"], R"([{"actual":"0","predicted":"1","samples":1}])"_json);
  EXPECT_NEAR(report["calibration_error"], (0.25 + 0.5) / 5, 1e-6);
  EXPECT_EQ(report["worst_rows"][0]["place"], "d.csv:4");
}

TEST_F(ReportTest, OfPrecisionAndRecall) {
  const auto report = Report("'softmax_cross_entropy'", "shape: 2", "vocab_size: 2",
                             "0 3,1\n0 2,0\n0 1,1\n0 0,0\n0 0,1\n1 0,0\n");
  EXPECT_DOUBLE_EQ(report["average_precision"], (1 + 2.0 / 3 + 3.0 / 5) / 3);
  EXPECT_DOUBLE_EQ(report["baseline"]["average_precision"], 0.5);
  const auto& points = report["precision_recall"]["points"];
  ASSERT_EQ(points.size(), 3U);
  EXPECT_DOUBLE_EQ(points[1]["threshold"], 1 / (1 + std::exp(-1)));
  EXPECT_DOUBLE_EQ(points[1]["precision"], 2.0 / 3);
  EXPECT_DOUBLE_EQ(points[1]["recall"], 2.0 / 3);
}

TEST_F(ReportTest, OfNumbers) {
  const auto report = Report("'huber_loss'", "shape: 1", "shape: 1", "1,1\n2,3\n5,5\n");
  EXPECT_DOUBLE_EQ(report["r2"], 1 - 1.0 / 8);
  EXPECT_DOUBLE_EQ(report["baseline"]["rmse"], std::sqrt(8.0 / 3));
  EXPECT_EQ(report["worst_rows"].size(), 1U);
}

TEST_F(ReportTest, CrossedQuantilesAreSortedFirst) {
  const auto report = Report("'quantile_loss' quantile_loss { levels: [0.1, 0.5, 0.9] }",
                             "shape: 3", "shape: 1", "1 2 3,2\n3 1 2,2.5\n1 2 3,4\n1 2 3,0\n");
  EXPECT_DOUBLE_EQ(report["coverage"], 0.5);
  EXPECT_DOUBLE_EQ(report["mae"], 4.5 / 4);
}

TEST_F(ReportTest, ColumnsThatMatterComeFirstAndThePageKeepsTextAsText) {
  Write("t.csv", Rows("noise,<b>size</b>,kind", 200, [](int i) {
          return fmt::format("{},{},{}", i % 13, i % 10, i % 10 > 4 ? "<script>" : "a&b");
        }));
  Succeed("train --train_data=t.csv --target=kind --save_dir=run --num_passes=10");
  const auto report = ResultOf(std::string("test --test_data=t.csv --report=r.html") + kModel);
  EXPECT_EQ(report["importance"][0]["column"], "<b>size</b>");
  EXPECT_GT(report["importance"][0]["rise"].get<double>(),
            10 * report["importance"][1]["rise"].get<double>());
  const std::string page = Read("r.html");
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;"));
  for (const char* banned : {"<script", "<b>", "src=", "href="})
    EXPECT_THAT(page, Not(HasSubstr(banned)));
  EXPECT_THAT(FailureOf(std::string("test --test_data=t.csv --report=t.csv") + kModel),
              HasSubstr(".html"));
}

}  // namespace
}  // namespace paddle_lite
