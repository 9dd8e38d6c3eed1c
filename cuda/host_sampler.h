#pragma once

#include <memory>

#include "cuda/context.h"

namespace paddle_lite::gpu {

// Samples ids by way of the host: the weights go to pinned memory on a stream of their own, the CPU
// back end draws from them, and the ids go back.
class HostSampler {
 public:
  explicit HostSampler(Context& context);

  void Run(const op::SampleIds& op);

 private:
  // Like `op`, with its matrices in pinned memory.
  op::SampleIds OnHost(const op::SampleIds& op);

  Context& context_;
  Stream transfer_;
  Event weights_ready_;
  Memory pinned_;
  int64_t pinned_bytes_ = 0;
  std::unique_ptr<Backend> cpu_;
};

}  // namespace paddle_lite::gpu
