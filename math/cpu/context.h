#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "math/backend.h"
#include "math/thread_pool.h"

namespace paddle_lite::cpu {

class PackedWeightCache;

// Large blocks are put on huge pages, which saves embedding lookups most of their TLB misses.
Memory AllocateHostMemory(int64_t bytes);

// Temporary memory for one operation. It never shrinks, so once it has grown a step allocates
// nothing.
class Scratch {
 public:
  template <typename T>
  T* Get(int64_t count) {
    const int64_t bytes = count * int64_t{sizeof(T)};
    if (bytes > bytes_) {
      memory_ = AllocateHostMemory(2 * bytes);  // The slack lets batches vary in size.
      bytes_ = 2 * bytes;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  Memory memory_;
  int64_t bytes_ = 0;
};

// The thread pool and the scratch memory that the kernels of one CPU back end share.
class Context {
 public:
  Context(int threads, std::shared_ptr<PackedWeightCache> packed_weights)
      : pool_(threads), task_scratch_(threads), packed_weights_(std::move(packed_weights)) {}

  ThreadPool& pool() { return pool_; }
  Scratch& scratch() { return scratch_; }
  Scratch& task_scratch(int task) { return task_scratch_[task]; }
  // Null if the weights may change, as in training.
  PackedWeightCache* packed_weights() { return packed_weights_.get(); }

  // A parallel for: calls body(range, task) on ranges that cover `count` items. Each range starts
  // at a multiple of `unit`. `cost` is the total cost, in the units of ThreadPool::TasksFor.
  template <typename Body>
  void Split(int64_t count, int64_t unit, int64_t cost, const Body& body) {
    if (count == 0) return;
    const auto tasks =
        static_cast<int>(std::min<int64_t>(pool_.TasksFor(cost), DivideRoundingUp(count, unit)));
    pool_.Run(tasks, [&](int task) { body(Share(count, task, tasks, unit), task); });
  }

 private:
  ThreadPool pool_;
  Scratch scratch_;
  std::vector<Scratch> task_scratch_;
  std::shared_ptr<PackedWeightCache> packed_weights_;
};

// Each of these picks the widest instruction set that the processor has. After that, the only
// dispatch is the virtual call to a kernel.
std::unique_ptr<op::BatchNormKernels> MakeBatchNormKernels(Context& context);
std::unique_ptr<op::ConvKernels> MakeConvKernels(Context& context);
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

}  // namespace paddle_lite::cpu
