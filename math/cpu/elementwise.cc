// The CPU kernels of math/ops/elementwise.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/elementwise.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

void Run(Context& context, const op::Fill& op) {
  ForElements(context, op.y, 1,
              [op](int64_t row, auto chunk) HWY_ATTR { chunk.Store(op.value, op.y.Row(row)); });
}

void Run(Context& context, const op::Copy& op) {
  ForElements(context, op.y, 2, [op](int64_t row, auto chunk) HWY_ATTR {
    chunk.Write(chunk.Load(op.x.Row(row)), op.y, row);
  });
}

void Run(Context& context, const op::Add& op) {
  ForElements(context, op.y, 3, [op](int64_t row, auto chunk) HWY_ATTR {
    chunk.Store(chunk.Load(op.a.Row(row)) + chunk.Load(op.b.Row(row)), op.y.Row(row));
  });
}

void Run(Context& context, const op::Multiply& op) {
  ForElements(context, op.y, 3, [op](int64_t row, auto chunk) HWY_ATTR {
    const float* b = op.b.Row(op.b.rows() == 1 ? 0 : row);
    chunk.Write(chunk.Load(op.a.Row(row)) * (op.b.cols() == 1 ? *b : chunk.Load(b)), op.y, row);
  });
}

void Run(Context& context, const op::Activate& op) {
  WithActivation(op.activation, [&](auto activation) HWY_ATTR {
    ForElements(context, op.y, 4, [op](int64_t row, auto chunk) HWY_ATTR {
      chunk.Store(Activated<decltype(activation)::value>(chunk.Load(op.x.Row(row))), op.y.Row(row));
    });
  });
}

void Run(Context& context, const op::ActivateBackward& op) {
  WithActivation(op.activation, [&](auto activation) HWY_ATTR {
    ForElements(context, op.dy, 4, [op](int64_t row, auto chunk) HWY_ATTR {
      chunk.Write(ActivationGradient<decltype(activation)::value>(chunk.Load(op.kept.Row(row)),
                                                                  chunk.Load(op.dy.Row(row))),
                  op.dx, row);
    });
  });
}

void Run(Context& context, const op::ScaleByMember& op) {
  ForRows(context, op.x, 3, [op](int64_t row) HWY_ATTR {
    const float* scales = op.scales.Row(op.turns.MemberOf(row, op.scales.rows()));
    ForChunks(op.x.cols(), [&](auto chunk) HWY_ATTR {
      chunk.Write(chunk.Load(op.x.Row(row)) * chunk.Load(scales), op.y, row);
    });
  });
}

// Each thread sums its own rows, which are in its cache, and the partial sums are then added.
void Run(Context& context, const op::ScaleByMemberBackward& op) {
  const int64_t members = op.dscales.rows();
  const int tasks = context.pool().TasksFor(3 * op.x.size());
  const Matrix partial(context.scratch().Get<float>(tasks * op.dscales.size()), tasks * members,
                       op.x.cols(), DType::kFloat32, Device::kCpu);
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    std::fill_n(partial.Row(task * members), op.dscales.size(), 0.0F);
    const Range rows = Share(op.x.rows(), task, tasks);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      float* sums = partial.Row(task * members + op.turns.MemberOf(row, members));
      const float* x = op.x.Row(row);
      const float* dy = op.dy.Row(row);
      ForChunks(op.x.cols(), [=](auto chunk) HWY_ATTR {
        chunk.Store(MulAdd(chunk.Load(x), chunk.Load(dy), chunk.Load(sums)), sums);
      });
    }
  });
  ForElements(context, op.dscales, tasks, [=](int64_t member, auto chunk) HWY_ATTR {
    Real sum = 0.0F;
    for (int task = 0; task < tasks; ++task)
      sum = sum + chunk.Load(partial.Row(task * members + member));
    chunk.Write(sum, op.dscales, member);
  });
}

std::unique_ptr<op::ElementwiseKernels> NewElementwiseKernels(Context& context) {
  return op::ElementwiseKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Elementwise)
#endif
