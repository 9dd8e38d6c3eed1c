#pragma once

#include <memory>

#include "base/error.h"
#include "cuda/context.h"
#include "math/cpu/cpu_backend.h"

namespace paddle_lite::gpu {

// Samples ids on the host: the weights are copied to pinned memory on a separate stream, the CPU
// back end samples from them, and the ids are copied back.
class HostSampler {
 public:
  explicit HostSampler(Context& context)
      : context_(context),
        transfer_(context.stream().card()),
        weights_ready_(context.stream().card()),
        cpu_(MakeCpuBackend(1)) {}

  void Run(const op::SampleIds& op) {
    if (op.weights.rows() == 0) return;
    context_.CountHostOperation();
    const op::SampleIds on_host = OnHost(op);

    // This also waits until the previous call's ids have been copied out of the pinned memory.
    transfer_.Follow(context_.stream(), weights_ready_);
    transfer_.Copy(op.random.step, on_host.random.step);
    transfer_.Copy(op.weights, on_host.weights);
    transfer_.Finish();
    try {
      cpu_->Run(on_host);
    } catch (const Error&) {
      context_.faults().WaitAndThrow();  // An earlier fault is the likely cause, so report that.
      throw;
    }
    context_.stream().Copy(on_host.ids, op.ids);
  }

 private:
  // Returns a copy of `op` whose matrices are in pinned memory.
  op::SampleIds OnHost(const op::SampleIds& op) {
    const int64_t bytes = op.random.step.bytes() + op.weights.bytes() + op.ids.bytes();
    if (bytes > pinned_bytes_) {
      pinned_ = context_.stream().AllocatePinned(bytes);
      pinned_bytes_ = bytes;
    }
    op::SampleIds on_host = op;
    std::byte* next = pinned_.get();
    for (Matrix* matrix : {&on_host.random.step, &on_host.weights, &on_host.ids}) {
      *matrix = Matrix(next, matrix->rows(), matrix->cols(), matrix->dtype(), Device::kCpu);
      next += matrix->bytes();
    }
    return on_host;
  }

  Context& context_;
  Stream transfer_;
  Event weights_ready_;
  Memory pinned_;
  int64_t pinned_bytes_ = 0;
  std::unique_ptr<Backend> cpu_;
};

}  // namespace paddle_lite::gpu
