#pragma once

#include <cstdint>
#include <vector>

#include "math/backend.h"
#include "math/thread_pool.h"

namespace paddle_lite::cpu {

// Large blocks are put on huge pages, which spares table lookups most of their TLB misses.
Memory AllocateHostMemory(int64_t bytes);

// Memory that one operation uses and forgets. It only grows, so a steady step allocates nothing.
class Scratch {
 public:
  template <typename T>
  T* Get(int64_t count) {
    const int64_t bytes = count * int64_t{sizeof(T)};
    if (bytes > bytes_) {
      memory_ = AllocateHostMemory(2 * bytes);  // So that uneven batches soon stop growing it.
      bytes_ = 2 * bytes;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  Memory memory_;
  int64_t bytes_ = 0;
};

// What the kernels of one CPU back end share.
class Context {
 public:
  explicit Context(int threads) : pool_(threads), task_scratch_(threads) {}

  ThreadPool& pool() { return pool_; }
  Scratch& scratch() { return scratch_; }
  Scratch& task_scratch(int task) { return task_scratch_[task]; }

  // Calls body(range, task) on parts of `count` items, each part starting at a multiple of `unit`.
  // `cost` is that of all the items, as ThreadPool::TasksFor counts it.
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
};

// Each picks the widest instruction set that this processor has. From then on, the virtual call to
// a kernel is all the dispatch there is.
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
