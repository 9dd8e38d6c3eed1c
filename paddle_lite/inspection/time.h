#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/ranks.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {

struct Timing {
  double step_ms = 0;
  int batch_size = 0;
  int threads = 0;
  // The fraction of a step's time that each layer takes. "(input)" is feeding the batch, and
  // "(update)" is the optimizer.
  std::vector<std::pair<std::string, double>> shares;
  int64_t bytes_sent = 0;  // What each rank sends in one step.
};

// The median time of a step, on random batches that are already in memory. `model` gives the
// weights and encoders. If it is null, they are initialised and learned as in training.
Timing TimeNetwork(const ConfigFile& config, const ModelState* model,
                   const schema::TimeRequest& options, const Ranks& ranks, const RunOptions& given);

}  // namespace paddle_lite
