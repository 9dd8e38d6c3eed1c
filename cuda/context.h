#pragma once

#include <cstdint>
#include <memory>

#include "cuda/blas.h"
#include "cuda/faults.h"
#include "cuda/gpu_options.h"
#include "cuda/runtime.h"

namespace paddle_lite::gpu {

// The stream, cuBLAS handle and scratch memory that the kernels of one CUDA back end share.
class Context {
 public:
  explicit Context(const GpuOptions& options);

  const GpuOptions& options() const { return options_; }
  // The stream that every kernel runs on.
  const Stream& stream() const { return stream_; }
  FaultLog& faults() { return faults_; }
  const Blas& blas() const { return blas_; }
  // The largest grid to launch: enough blocks to fill the GPU several times. Kernels use
  // grid-stride loops for the rest.
  int64_t most_blocks() const { return most_blocks_; }

  int64_t card_bytes() const { return card_bytes_; }

  // Zeroed counters, with which the blocks of a kernel find out which of them is the last to
  // finish. The kernel leaves them zero.
  static constexpr int64_t kCounters = 1024;
  unsigned* counters() const { return reinterpret_cast<unsigned*>(counters_.get()); }

  // Temporary device memory for one operation. It never shrinks, so once it has grown a step
  // allocates nothing. Each call invalidates the result of the previous one.
  template <typename T>
  T* Scratch(int64_t count) {
    return reinterpret_cast<T*>(Reserve(scratch_, count * int64_t{sizeof(T)}));
  }
  // A second such block, for a part of an operation that is using the first. Matrix products take
  // their converted operands from it.
  template <typename T>
  T* SecondScratch(int64_t count) {
    return reinterpret_cast<T*>(Reserve(second_scratch_, count * int64_t{sizeof(T)}));
  }
  // When this changes, the scratch memory has moved, so CUDA graphs that use it are stale.
  int64_t scratch_bytes() const { return scratch_.bytes + second_scratch_.bytes; }

  // An operation that does some of its work on the host calls this, because it cannot be captured
  // in a CUDA graph.
  void CountHostOperation() { ++host_operations_; }
  int64_t host_operations() const { return host_operations_; }

  void set_recording(bool recording) { recording_ = recording; }

 private:
  struct Room {
    Memory memory;
    int64_t bytes = 0;
  };

  std::byte* Reserve(Room& room, int64_t bytes);

  GpuOptions options_;
  Stream stream_;
  FaultLog faults_;
  Blas blas_;
  int64_t most_blocks_;
  int64_t card_bytes_;
  Memory counters_;
  Room scratch_;
  Room second_scratch_;
  int64_t host_operations_ = 0;
  bool recording_ = false;
};

std::unique_ptr<op::BatchNormKernels> MakeBatchNormKernels(Context& context);
std::unique_ptr<op::ConvKernels> MakeConvKernels(Context& context, Backend& backend);
std::unique_ptr<op::PoolKernels> MakePoolKernels(Context& context);
std::unique_ptr<op::ElementwiseKernels> MakeElementwiseKernels(Context& context);
std::unique_ptr<op::LinearKernels> MakeLinearKernels(Context& context);
std::unique_ptr<op::LossKernels> MakeLossKernels(Context& context);
std::unique_ptr<op::NormKernels> MakeNormKernels(Context& context);
std::unique_ptr<op::RandomKernels> MakeRandomKernels(Context& context);
std::unique_ptr<op::RetrievalKernels> MakeRetrievalKernels(Context& context);
std::unique_ptr<op::TableKernels> MakeTableKernels(Context& context);
std::unique_ptr<op::UpdateKernels> MakeUpdateKernels(Context& context);
std::unique_ptr<op::AttentionKernels> MakeAttentionKernels(Context& context);
std::unique_ptr<op::RecurrentKernels> MakeRecurrentKernels(Context& context);
std::unique_ptr<op::StepKernels> MakeStepKernels(Context& context);

}  // namespace paddle_lite::gpu
