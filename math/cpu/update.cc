// The CPU kernels of math/ops/update.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/update.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kRowsAhead = 8;   // A lazy update prefetches this many rows ahead.
constexpr int64_t kUpdateCost = 8;  // The cost per weight; see ThreadPool::TasksFor.

struct StepSettings {
  UpdateRule rule;
  StepRates rates;
  float gradient_scale;
};

Matrix UsedGradient(const UpdateTarget& target) {
  return target.gradient ? target.gradient : UsedValues(target.sparse_gradient);
}

int64_t GradientSize(std::span<const UpdateTarget> targets) {
  int64_t size = 0;
  for (const UpdateTarget& target : targets) size += UsedGradient(target).size();
  return size;
}

// Updates `count` consecutive weights, starting at index `first`.
template <UpdateKind kKind>
HWY_INLINE void UpdateRun(const StepSettings step, const UpdateTarget& target, int64_t first,
                          int64_t count, const float* gradient) {
  const bool keeps_mean = kKind == UpdateKind::kAdam || step.rule.keeps_mean();
  constexpr bool kKeepsSquare = kKind != UpdateKind::kSgd;
  const StepRates rates = step.rates.ScaledBy(target.rate_scale);
  float* value = target.value.Row(0) + first;
  float* mean = keeps_mean ? target.mean.Row(0) + first : nullptr;
  float* square = kKeepsSquare ? target.square.Row(0) + first : nullptr;
  ForChunks(count, [&](auto chunk) HWY_ATTR {
    const WeightState before{chunk.Load(value), keeps_mean ? chunk.Load(mean) : 0.0F,
                             kKeepsSquare ? chunk.Load(square) : 0.0F};
    const WeightState after =
        Updated<kKind>(step.rule, rates, before, chunk.Load(gradient) * step.gradient_scale);
    chunk.Store(after.value, value);
    if (keeps_mean) chunk.Store(after.mean, mean);
    if (kKeepsSquare) chunk.Store(after.square, square);
  });
}

template <UpdateKind kKind>
void UpdateDense(const StepSettings& step, const UpdateTarget& target, Range weights) {
  // Updates the weights before the padding row, and then those after it. With kNoRow, all are after
  // it.
  const int64_t padding = target.padding_row * target.value.cols();
  for (const Range run :
       {Range{weights.begin, std::min(weights.end, padding)},
        Range{std::max(weights.begin, padding + target.value.cols()), weights.end}}) {
    if (run.size() <= 0) continue;
    UpdateRun<kKind>(step, target, run.begin, run.size(), target.gradient.Row(0) + run.begin);
  }
}

template <UpdateKind kKind>
void UpdateLazily(const StepSettings& step, const UpdateTarget& target, Range places) {
  const auto* rows = target.sparse_gradient.rows.Row<int32_t>(0);
  const int64_t cols = target.value.cols();
  int64_t prefetched = places.begin;
  for (int64_t place = places.begin; place < places.end; ++place) {
    for (; prefetched < std::min(places.end, place + kRowsAhead); ++prefetched) {
      PrefetchRow(target.value.Row(rows[prefetched]), cols);
      if (target.mean) PrefetchRow(target.mean.Row(rows[prefetched]), cols);
      if (target.square) PrefetchRow(target.square.Row(rows[prefetched]), cols);
    }
    if (rows[place] == target.padding_row) continue;
    UpdateRun<kKind>(step, target, rows[place] * cols, cols,
                     target.sparse_gradient.values.Row(place));
  }
}

void Run(Context& context, const op::ClipByNorm& op) {
  const int tasks = context.pool().TasksFor(GradientSize(op.targets));
  auto* sums = context.scratch().Get<double>(tasks);
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    double sum = 0;
    for (const UpdateTarget& target : op.targets) {
      const Matrix gradient = UsedGradient(target);
      const Range share = Share(gradient.size(), task, tasks, kFloatsInLine);
      sum += SumOfSquares(gradient.Row(0) + share.begin, share.size());
    }
    sums[task] = sum;
  });
  double total = 0;
  for (int task = 0; task < tasks; ++task) total += sums[task];
  *op.scale.Row(0) = op.ScaleFor(total);
  if (op.squared_norm) *op.squared_norm.Row<double>(0) = total;
}

// Each thread takes its share of every parameter, so the threads synchronise only once per step.
void Run(Context& context, const op::Update& op) {
  if (op.first_bad_step && *op.first_bad_step.Row<int64_t>(0) != op::kNoStep) return;
  const StepSettings step{op.rule, *op.rates.Row<StepRates>(0),
                          op.gradient_scale ? *op.gradient_scale.Row(0) : 1};
  const int tasks = context.pool().TasksFor(GradientSize(op.targets) * kUpdateCost);
  WithUpdateKind(op.rule.kind, [&](auto kind) HWY_ATTR {
    context.pool().Run(tasks, [&](int task) HWY_ATTR {
      constexpr UpdateKind kKind = decltype(kind)::value;
      for (const UpdateTarget& target : op.targets) {
        const Matrix gradient = UsedGradient(target);
        if (target.gradient) {
          // A small parameter's gradient was computed by few threads, and is still in their
          // caches.
          const int parts = context.pool().TasksFor(gradient.size() * kUpdateCost / 2);
          UpdateDense<kKind>(step, target, Share(gradient.size(), task, parts, kFloatsInLine));
        } else {
          UpdateLazily<kKind>(step, target, Share(gradient.rows(), task, tasks));
        }
      }
    });
  });
}

std::unique_ptr<op::UpdateKernels> NewUpdateKernels(Context& context) {
  return op::UpdateKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Update)
#endif
