// What a run logs, and the contents of the files that show it. Each can be read at any time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/types/training.h"

namespace paddle_lite {

// One logged point of a run: its training loss and, at the end of an epoch, its evaluation.
struct RunRecord {
  int64_t step = 0;
  int pass = 0;
  double learning_rate = 0;
  // The mean since the previous record or, at the end of an epoch, over that epoch.
  double train_loss = 0;
  bool ends_pass = false;
  std::optional<Evaluation> evaluation;
};

using RunHistory = std::vector<RunRecord>;

// For metrics.jsonl, which has the records that end an epoch.
std::string MetricsLine(const RunRecord& record);

// TensorBoard merges all event files in a folder, in the order of their names. So this has the
// time.
std::string NewEventFileName();
// The start of such a file. TensorBoard discards what earlier files hold for `first_step` and
// later, like SummaryWriter's purge_step.
std::string OpeningEvents(int64_t first_step);
std::string EventOf(const RunRecord& record);

// An SVG image with a chart of the losses against the step, and one for each metric.
std::string LearningCurveSvg(const RunHistory& history);

}  // namespace paddle_lite
