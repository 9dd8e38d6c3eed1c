// The CPU kernels of math/ops/elementwise.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/elementwise.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

class CpuElementwise final : public op::ElementwiseKernels {
 public:
  explicit CpuElementwise(Context& context) : context_(context) {}

  void Run(const op::Fill& op) override {
    ForElements(context_, op.y, 1,
                [op](int64_t row, auto chunk) HWY_ATTR { chunk.Store(op.value, op.y.Row(row)); });
  }

  void Run(const op::Copy& op) override {
    ForElements(context_, op.y, 2, [op](int64_t row, auto chunk) HWY_ATTR {
      chunk.Write(chunk.Load(op.x.Row(row)), op.y, row);
    });
  }

  void Run(const op::Add& op) override {
    ForElements(context_, op.y, 3, [op](int64_t row, auto chunk) HWY_ATTR {
      chunk.Store(chunk.Load(op.a.Row(row)) + chunk.Load(op.b.Row(row)), op.y.Row(row));
    });
  }

  void Run(const op::Multiply& op) override {
    ForElements(context_, op.y, 3, [op](int64_t row, auto chunk) HWY_ATTR {
      const float* b = op.b.Row(op.b.rows() == 1 ? 0 : row);
      chunk.Write(chunk.Load(op.a.Row(row)) * (op.b.cols() == 1 ? *b : chunk.Load(b)), op.y, row);
    });
  }

  void Run(const op::Activate& op) override {
    WithActivation(op.activation, [&](auto activation) HWY_ATTR {
      ForElements(context_, op.y, 4, [op](int64_t row, auto chunk) HWY_ATTR {
        chunk.Store(Activated<decltype(activation)::value>(chunk.Load(op.x.Row(row))),
                    op.y.Row(row));
      });
    });
  }

  void Run(const op::ActivateBackward& op) override {
    WithActivation(op.activation, [&](auto activation) HWY_ATTR {
      ForElements(context_, op.dy, 4, [op](int64_t row, auto chunk) HWY_ATTR {
        chunk.Write(ActivationGradient<decltype(activation)::value>(chunk.Load(op.kept.Row(row)),
                                                                    chunk.Load(op.dy.Row(row))),
                    op.dx, row);
      });
    });
  }

 private:
  Context& context_;
};

std::unique_ptr<op::ElementwiseKernels> NewElementwiseKernels(Context& context) {
  return std::make_unique<CpuElementwise>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Elementwise)
#endif
