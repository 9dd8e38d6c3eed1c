#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "paddle_lite/api/model.h"

namespace paddle_lite {

// How a run was doing after one of its steps.
struct RunRecord {
  int64_t step = 0;
  int pass = 0;
  double learning_rate = 0;
  // The mean since the record before; or, at the end of a pass, over that pass.
  double train_loss = 0;
  bool ends_pass = false;
  std::optional<Evaluation> evaluation;
};

using RunHistory = std::vector<RunRecord>;

}  // namespace paddle_lite
