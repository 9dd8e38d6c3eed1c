#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace paddle_lite
