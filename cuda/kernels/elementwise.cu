// The CUDA kernels of math/ops/elementwise.h.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {
namespace {

void Run(Context& context, const op::Fill& op) { FillMatrix(context, op.y, op.value); }

void Run(Context& context, const op::Copy& op) {
  ForElements(context, op.y, [op] __device__(int64_t row, Chunk chunk) {
    chunk.Write(chunk.Load(op.x.Row(row)), op.y, row);
  });
}

void Run(Context& context, const op::Add& op) {
  ForElements(context, op.y, [op] __device__(int64_t row, Chunk chunk) {
    chunk.Store(chunk.Load(op.a.Row(row)) + chunk.Load(op.b.Row(row)), op.y.Row(row));
  });
}

void Run(Context& context, const op::Multiply& op) {
  ForElements(context, op.y, [op] __device__(int64_t row, Chunk chunk) {
    const float* b = op.b.Row(op.b.rows() == 1 ? 0 : row);
    const Quad factor = op.b.cols() == 1 ? Quad(*b) : chunk.Load(b);
    chunk.Write(chunk.Load(op.a.Row(row)) * factor, op.y, row);
  });
}

void Run(Context& context, const op::Activate& op) {
  ForElements(context, op.y, [op] __device__(int64_t row, Chunk chunk) {
    chunk.Store(Activated(op.activation, chunk.Load(op.x.Row(row))), op.y.Row(row));
  });
}

void Run(Context& context, const op::ActivateBackward& op) {
  ForElements(context, op.dy, [op] __device__(int64_t row, Chunk chunk) {
    const Quad kept = chunk.Load(op.kept.Row(row));
    chunk.Write(ActivationGradient(op.activation, kept, chunk.Load(op.dy.Row(row))), op.dx, row);
  });
}

void Run(Context& context, const op::ScaleByMember& op) {
  ForElements(context, op.x, [op] __device__(int64_t row, Chunk chunk) {
    const float* scales = op.scales.Row(op.turns.MemberOf(row, op.scales.rows()));
    chunk.Write(chunk.Load(op.x.Row(row)) * chunk.Load(scales), op.y, row);
  });
}

void Run(Context& context, const op::ScaleByMemberBackward& op) {
  ForElements(context, op.dscales, [op] __device__(int64_t member, Chunk chunk) {
    const int64_t members = op.dscales.rows();
    Quad sum = 0.0F;
    for (int64_t row = op.turns.FirstRowOf(member, members); row < op.x.rows(); row += members)
      sum = sum + chunk.Load(op.x.Row(row)) * chunk.Load(op.dy.Row(row));
    chunk.Write(sum, op.dscales, member);
  });
}

}  // namespace

std::unique_ptr<op::ElementwiseKernels> MakeElementwiseKernels(Context& context) {
  return op::ElementwiseKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
