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
  const Matrix floats(context.SecondScratch<float>(weight.size()), weight.rows(), weight.cols(),
                      DType::kFloat32, Device::kGpu);
  ForItems(context, weight.size(), [weight, floats] __device__(int64_t item) {
    floats.Row(0)[item] = PackedRow(weight, item / weight.cols())[item % weight.cols()];
  });
  return floats;
}

// Tensor cores want rows that start at multiples of 16 bytes.
int64_t StrideInBf16(const Matrix& matrix) { return RoundUp(matrix.cols(), 8); }

// Rounds both operands to bfloat16 in one launch. A weight that is stored so is used in place.
Product InBf16(Context& context, const op::Gemm& op) {
  const Matrix a = op.a;
  const Matrix b = op.b;
  const bool b_is_ready = b.packing().IsPlainBf16();
  const int64_t a_stride = StrideInBf16(a);
  const int64_t b_stride = b_is_ready ? b.packing().PanelBytes(b.cols()) / 2 : StrideInBf16(b);
  const int64_t a_size = a.rows() * a_stride;
  const int64_t size = a_size + (b_is_ready ? 0 : b.rows() * b_stride);
  auto* rounded = context.SecondScratch<BFloat16>(size);
  ForItems(
      context, size / kLanes, [a, b, a_stride, b_stride, a_size, rounded] __device__(int64_t item) {
        const bool is_in_a = item * kLanes < a_size;
        const Matrix& from = is_in_a ? a : b;
        const int64_t stride = is_in_a ? a_stride : b_stride;
        const int64_t at = item * kLanes - (is_in_a ? 0 : a_size);
        const int64_t row = at / stride;
        const int64_t col = at % stride;
        const Quad values = from.is_packed() ? EachLane([&](int lane) {
          return col + lane < from.cols() ? PackedRow(from, row)[col + lane] : 0.0F;
        })
                                             : Chunk(col / kLanes, from.cols()).Load(from.Row(row));
        for (int lane = 0; lane < kLanes; ++lane)
          rounded[item * kLanes + lane] = BFloat16(values[lane]);
      });
  return {{rounded, a_stride, op.transpose_a},
          {b_is_ready ? b.data() : rounded + a_size, b_stride, op.transpose_b},
          op.c,
          op.depth(),
          /*is_bf16=*/true};
}

Product ForCublas(Context& context, op::Gemm op) {
  if (context.options().bf16) return InBf16(context, op);
  if (op.b.is_packed()) op.b = UnpackIntoScratch(context, op.b);
  return Product::Of(op);
}

// cuBLASLt has activations too, but its GELU is an approximation, and its ReLU may turn NaN into 0.
bool IsOnlyBias(const op::Epilogue& epilogue) {
  return epilogue.bias && !epilogue.scales && !epilogue.preactivation &&
         epilogue.activation == Activation::kNone;
}

void Run(Context& context, const op::Gemm& op) {
  if (op.c.size() == 0) return;
  if (op.depth() > 0) {
    const Product product = ForCublas(context, op);
    if (IsOnlyBias(op.epilogue) && context.blas().MultiplyWithBias(product, op.epilogue.bias))
      return;
    context.blas().Multiply(product);
  } else if (!op.c.adds()) {
    FillMatrix(context, op.c, 0);
  }
  if (!op.epilogue.empty()) ApplyEpilogue(context, op.epilogue, op.c);
}

void Run(Context& context, const op::EpilogueBackward& op) {
  const auto backpropagate = [op] __device__(int64_t row, Chunk chunk) {
    Quad gradient = chunk.Load(op.dy.Row(row));
    if (op.activation != Activation::kNone) {
      gradient = ActivationGradient(op.activation, chunk.Load(op.kept.Row(row)), gradient);
      chunk.Store(gradient, op.dy.Row(row));
    }
    return gradient;
  };
  if (op.dbias) {
    SumColumns(context, op.dy.rows(), op.dbias, backpropagate);
  } else if (op.activation != Activation::kNone) {
    ForElements(context, op.dy, backpropagate);
  }
}

void Run(Context& context, const op::RowDot& op) {
  ForRows(context, op.a, [op] __device__(Team team, int64_t row) {
    const float dot = team.Dot(op.a.Row(row), op.b.Row(row), op.a.cols());
    if (team.leads()) *op.y.Row(row) = dot;
  });
}

}  // namespace

std::unique_ptr<op::LinearKernels> MakeLinearKernels(Context& context) {
  return op::LinearKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
