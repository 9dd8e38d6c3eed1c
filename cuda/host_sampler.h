#pragma once

#include <memory>

#include "cuda/context.h"

namespace paddle_lite::gpu {

// Samples ids on the host: the weights are copied to pinned memory on a separate stream, the CPU
// back end samples from them, and the ids are copied back.
class HostSampler {
 public:
  explicit HostSampler(Context& context);

  void Run(const op::SampleIds& op);

 private:
  // Returns a copy of `op` whose matrices are in pinned memory.
  op::SampleIds OnHost(const op::SampleIds& op);

  Context& context_;
  Stream transfer_;
  Event weights_ready_;
  Memory pinned_;
  int64_t pinned_bytes_ = 0;
  std::unique_ptr<Backend> cpu_;
};

}  // namespace paddle_lite::gpu
