// TensorBoard's events and the learning curve.

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <cstring>
#include <map>

#include "paddle_lite/training/save_dir/run_history.h"
#include "tests/tools/classifier_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

using FieldsByNumber = std::multimap<int, std::pair<uint64_t, std::string>>;

FieldsByNumber ParseFields(const std::string& bytes) {
  using Field = google::protobuf::UnknownField;
  google::protobuf::UnknownFieldSet fields;
  EXPECT_TRUE(fields.ParseFromString(bytes));
  FieldsByNumber found;
  for (int i = 0; i < fields.field_count(); ++i) {
    const Field& field = fields.field(i);
    auto& [number, text] = found.insert({field.number(), {}})->second;
    if (field.type() == Field::TYPE_VARINT) number = field.varint();
    if (field.type() == Field::TYPE_FIXED32) number = field.fixed32();
    if (field.type() == Field::TYPE_LENGTH_DELIMITED) text = field.length_delimited();
  }
  return found;
}

class RunViewTest : public ClassifierTest {
 protected:
  using Series = std::map<std::string, std::vector<std::pair<uint64_t, float>>>;

  // As TensorBoard reads a folder: a session's start drops the steps from its own on.
  Series EventsIn(const std::string& folder) const {
    Series series;
    for (const std::string& name : List(folder)) {
      std::string bytes = name.starts_with("events.") ? ReadWholeFile(path() / folder / name) : "";
      for (uint64_t length = 0; !bytes.empty(); bytes.erase(0, 16 + length)) {
        std::memcpy(&length, bytes.data(), sizeof length);
        const FieldsByNumber event = ParseFields(bytes.substr(12, length));
        const uint64_t step = event.find(2)->second.first;
        for (auto& [tag, points] : series) {
          if (event.contains(7))
            std::erase_if(points, [&](auto point) { return point.first >= step; });
        }
        if (!event.contains(5)) continue;
        for (const auto& [number, content] : ParseFields(event.find(5)->second.second)) {
          const FieldsByNumber value = ParseFields(content.second);
          series[value.find(1)->second.second].emplace_back(
              step, std::bit_cast<float>(static_cast<uint32_t>(value.find(2)->second.first)));
        }
      }
    }
    return series;
  }
};

TEST_F(RunViewTest, EventsHoldTheRunOnceEvenIfPartOfItWasRepeated) {
  Write("net.prototxt", Read("net.prototxt") + "checkpoint { every_steps: 25 }");
  const std::string train = TrainInto("out --resume --test_data=data.safetensors");
  const nlohmann::json result = ResultOf(train);
  const Series series = EventsIn("out");
  EXPECT_EQ(series.at("train/loss").size(), 35U);
  EXPECT_EQ(series.at("train/learning_rate").back().second, 0.05F);
  EXPECT_EQ(series.at("test/accuracy").size(), 5U);
  EXPECT_THAT(series.at("test/loss").back(), testing::Pair(35, result["loss"].get<float>()));

  std::filesystem::remove(PathOf("out/checkpoint-000000035.safetensors"));
  EXPECT_THAT(Succeed(train).err, HasSubstr("after step 25"));
  EXPECT_EQ(EventsIn("out"), series);
}

TEST_F(RunViewTest, ARecordsLengthHasTheChecksumThatTensorBoardExpects) {
  Succeed(TrainInto("out"));
  EXPECT_THAT(Shell("od -An -N12 -tx1 out/events.*").out,
              HasSubstr("1a 00 00 00 00 00 00 00 12 9b d8 2d"));
}

TEST_F(RunViewTest, TensorBoardReadsTheEvents) {
  const std::string python = "${PYTHON:-'" PADDLE_LITE_BIN_DIR "/../venv/bin/python'}";
  if (Shell(python + " -c 'import tensorboard'").exit_code != 0)
    GTEST_SKIP() << "it needs tensorboard, which .ci/run installs; or set PYTHON";
  Succeed(TrainInto("out --num_passes=2 --test_data=data.safetensors"));
  const nlohmann::json result = ResultOf(TrainInto("out --resume --test_data=data.safetensors"));
  Write("read.py", R"(
import json
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
print(json.dumps([[e.step, e.value] for e in EventAccumulator("out").Reload().Scalars("test/loss")]))
)");
  const nlohmann::json points = nlohmann::json::parse(Shell(python + " read.py").out);
  EXPECT_EQ(points.size(), 5U);
  EXPECT_EQ(points.back(), nlohmann::json({35, result["loss"].get<float>()}));
}

TEST_F(RunViewTest, TheCurveShowsTheLossesAndEachMetric) {
  const nlohmann::json result = ResultOf(TrainInto("out --test_data=data.safetensors"));
  const std::string svg = Read("out/learning_curve.svg");
  EXPECT_THAT(svg, testing::AllOf(
                       testing::StartsWith("<svg "), HasSubstr(">loss<"), HasSubstr(">accuracy<"),
                       HasSubstr(fmt::format(">test {:.4g}<", result["loss"].get<double>()))));
}

TEST(LearningCurveTest, NamesStayTextAndAnyValuesCanBeDrawn) {
  for (const std::vector<double>& values : std::vector<std::vector<double>>{
           {0}, {1, 1}, {NAN, INFINITY}, {-3e38, 3e38}, {1e-320, 0}, {1e-9, 5}, {1e300, 1}}) {
    RunHistory history;
    for (const double value : values) {
      const int64_t step = std::ssize(history) + 1;
      history.push_back({step, 1, 0.1, value});
      history.push_back(
          {step, 1, 0.1, value, true, Evaluation{1, value, {{"<b>&\x01/mae", value}}}});
    }
    const std::string svg = LearningCurveSvg(history);
    EXPECT_THAT(svg, HasSubstr(">&#60;b&#62;&#38; /mae<"));
    EXPECT_THAT(svg,
                testing::Not(testing::ContainsRegex("nan|inf|[\", ]-?[0-9]{5,}\\.[0-9][\", ]")));
  }
}

}  // namespace
}  // namespace paddle_lite
