// Where and how a model runs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cuda/gpu_options.h"

namespace paddle_lite {

struct RunOptions {
  int threads = 0;    // 0 means the cores that this process may use.
  uint64_t seed = 1;  // Seeds weight initialisation, shuffling, dropout and sampling.
  bool use_gpu = false;
  GpuOptions gpu = {};
  // Options for reading text files, written as in the config's train_data block, such as
  // `decimal_comma: true`.
  std::string data_options = {};
  // Receives warnings, such as rows that were skipped, values that were filled in or a metric that
  // is undefined. Each is one line, with control characters escaped. It is called on the thread
  // that called into the library.
  std::function<void(const std::string&)> on_notice = {};
  // Whether an embedding is of a long text's start alone, as in the model's own library. By default
  // it is the mean over windows that cover all of the text.
  bool truncate = false;
};

}  // namespace paddle_lite
