#include "paddle_lite/training/save_dir/run_log.h"

#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/training/save_dir/learning_curve.h"

namespace paddle_lite {
namespace {

constexpr double kSecondsBetweenDrawings = 5;

std::string MetricsLine(const RunRecord& record) {
  std::string line =
      fmt::format(R"({{"pass":{},"step":{},"learning_rate":{},"train_loss":{})", record.pass,
                  record.step, JsonNumber(record.learning_rate), JsonNumber(record.train_loss));
  if (record.evaluation) {
    line += ",\"loss\":" + JsonNumber(record.evaluation->loss);
    for (const auto& [name, value] : record.evaluation->metrics) {
      line += "," + JsonString(name) + ":" + JsonNumber(value);
    }
  }
  return line + "}\n";
}

std::string MetricsLines(const RunHistory& history) {
  std::string lines;
  for (const RunRecord& record : history) {
    if (record.ends_pass) lines += MetricsLine(record);
  }
  return lines;
}

Scalars ScalarsOf(const RunRecord& record) {
  if (!record.ends_pass)
    return {{"train/loss", record.train_loss}, {"train/learning_rate", record.learning_rate}};
  Scalars scalars = {{"train/pass_loss", record.train_loss}};
  if (const std::optional<Evaluation>& evaluation = record.evaluation) {
    scalars.emplace_back(evaluation->data + "/loss", evaluation->loss);
    for (const auto& [name, value] : evaluation->metrics)
      scalars.emplace_back(evaluation->data + "/" + name, value);
  }
  return scalars;
}

}  // namespace

RunLog::RunLog(const std::filesystem::path& folder, const RunHistory& history, int64_t step)
    : curve_(folder / "learning_curve.svg"),
      metrics_(folder / "metrics.jsonl", MetricsLines(history)),
      events_(folder, step + 1) {
  if (!history.empty()) DrawCurve(history);
}

void RunLog::AddLast(const RunHistory& history) {
  const RunRecord& record = history.back();
  if (record.ends_pass) metrics_.Append(MetricsLine(record));
  events_.Add(record.step, ScalarsOf(record));
  if (since_drawn_.seconds() >= kSecondsBetweenDrawings) DrawCurve(history);
}

void RunLog::DrawCurve(const RunHistory& history) {
  WriteAtomically(curve_, LearningCurveSvg(history));
  since_drawn_ = Stopwatch();
}

}  // namespace paddle_lite
