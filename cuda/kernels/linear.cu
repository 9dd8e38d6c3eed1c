// The CUDA kernels of math/ops/linear.h.

#include "cuda/kernels/column_sums.cuh"
#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"
#include "math/packed_weight.h"

namespace paddle_lite::gpu {
namespace {

void ApplyEpilogue(const Context& context, const op::Epilogue& epilogue, const Matrix& c) {
  ForElements(context, c, [epilogue, c] __device__(int64_t row, Chunk chunk) {
    const Quad value =
        chunk.Load(c.Row(row)) * chunk.LoadOr(1, epilogue.scales) + chunk.LoadOr(0, epilogue.bias);
    if (epilogue.preactivation) chunk.Store(value, epilogue.preactivation.Row(row));
    chunk.Store(Activated(epilogue.activation, value), c.Row(row));
  });
}

// cuBLAS cannot read panels, so it gets a float32 copy in the scratch memory.
Matrix UnpackIntoScratch(Context& context, const Matrix& weight) {
  const Matrix floats(context.Scratch<float>(weight.size()), weight.rows(), weight.cols(),
                      DType::kFloat32, Device::kGpu);
  ForItems(context, weight.size(), [weight, floats] __device__(int64_t item) {
    floats.Row(0)[item] = PackedRow(weight, item / weight.cols())[item % weight.cols()];
  });
  return floats;
}

class CudaLinear final : public op::LinearKernels {
 public:
  explicit CudaLinear(Context& context) : context_(context) {}

  void Run(const op::Gemm& op) override {
    if (op.c.size() == 0) return;
    if (op.depth() > 0) {
      op::Gemm of_floats = op;
      if (op.b.is_packed()) of_floats.b = UnpackIntoScratch(context_, op.b);
      context_.blas().Multiply(of_floats);
    } else if (!op.c.adds()) {
      FillMatrix(context_, op.c, 0);
    }
    if (!op.epilogue.empty()) ApplyEpilogue(context_, op.epilogue, op.c);
  }

  void Run(const op::EpilogueBackward& op) override {
    const auto backpropagate = [op] __device__(int64_t row, Chunk chunk) {
      Quad gradient = chunk.Load(op.dy.Row(row));
      if (op.activation != Activation::kNone) {
        gradient = ActivationGradient(op.activation, chunk.Load(op.kept.Row(row)), gradient);
        chunk.Store(gradient, op.dy.Row(row));
      }
      return gradient;
    };
    if (op.dbias) {
      SumColumns(context_, op.dy.rows(), op.dbias, backpropagate);
    } else if (op.activation != Activation::kNone) {
      ForElements(context_, op.dy, backpropagate);
    }
  }

  void Run(const op::RowDot& op) override {
    ForRows(context_, op.a, [op] __device__(Team team, int64_t row) {
      const float dot = team.Dot(op.a.Row(row), op.b.Row(row), op.a.cols());
      if (team.leads()) *op.y.Row(row) = dot;
    });
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<op::LinearKernels> MakeLinearKernels(Context& context) {
  return std::make_unique<CudaLinear>(context);
}

}  // namespace paddle_lite::gpu
