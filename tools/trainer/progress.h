#pragma once

#include <optional>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::trainer {

// Shows training progress on standard error: a line for each epoch and, in between, a progress bar
// on a terminal or a plain line every few seconds elsewhere.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay() { EraseBar(); }

  void ShowProgress(const TrainProgress& progress);
  void ShowPass(const TrainProgress& progress, const std::optional<Evaluation>& evaluation);
  void EraseBar();

 private:
  bool on_terminal_;
  bool bar_shown_ = false;
  double last_line_seconds_ = 0;
};

}  // namespace paddle_lite::trainer
