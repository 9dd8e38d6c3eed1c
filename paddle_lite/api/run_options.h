// Where and how a model runs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cuda/gpu_options.h"

namespace paddle_lite {

struct RunOptions {
  int threads = 0;    // 0 means the cores that this process may use.
  uint64_t seed = 1;  // Of first weights, shuffling, dropout and sampling.
  bool use_gpu = false;
  GpuOptions gpu = {};
  // How files of text are read, as it would stand in the config's train_data: `decimal_comma:
  // true`.
  std::string data_options = {};
  // Told of what was passed over or filled in while reading data. It is called on the caller's
  // thread.
  std::function<void(const std::string&)> on_notice = {};
};

}  // namespace paddle_lite
