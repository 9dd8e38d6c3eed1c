// The CPU kernels of math/ops/norm.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/norm.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"
#include "math/half.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

using op::ReciprocalOrZero;
using op::SignedNorm;

// Vectors along an inner axis, and halves, are the rare cases. They are summed in double, all the
// vectors of a row side by side, in loops that the compiler vectorises.
template <typename T>
void NormalizeInterleaved(const op::L2Normalize& op, int64_t row, double* sums) {
  const int64_t vectors = op.interleaved;
  const T* x = op.x.Row<T>(row);
  T* y = op.y.Row<T>(row);
  std::fill_n(sums, vectors, 0.0);
  for (int64_t at = 0; at < op.x.cols(); at += vectors) {
    for (int64_t v = 0; v < vectors; ++v) {
      const double value = static_cast<float>(x[at + v]);
      sums[v] += value * value;
    }
  }
  double* scales = sums;
  for (int64_t v = 0; v < vectors; ++v) {
    const double norm = SignedNorm(sums[v], op.epsilon);
    op.norms.Row(row)[v] = static_cast<float>(norm);
    scales[v] = ReciprocalOrZero(norm);
  }
  for (int64_t at = 0; at < op.x.cols(); at += vectors) {
    for (int64_t v = 0; v < vectors; ++v) {
      y[at + v] = static_cast<T>(static_cast<float>(static_cast<float>(x[at + v]) * scales[v]));
    }
  }
}

// Returns false, having done nothing, where the reciprocal of the norm would be subnormal.
bool TryNormalizeRow(const op::L2Normalize& op, int64_t row) {
  const float* x = op.x.Row(row);
  const double norm = SignedNorm(SumOfSquares(x, op.x.cols()), op.epsilon);
  if (norm > 1e37) return false;
  *op.norms.Row(row) = static_cast<float>(norm);
  const Real scale = static_cast<float>(ReciprocalOrZero(norm));
  ForChunks(op.x.cols(),
            [=, y = op.y.Row(row)](auto chunk) HWY_ATTR { chunk.Store(chunk.Load(x) * scale, y); });
  return true;
}

void NormalizeBackwardRow(const op::L2NormalizeBackward& op, int64_t row) {
  const int64_t vectors = op.norms.cols();
  const int64_t cols = op.y.cols();
  const float* y = op.y.Row(row);
  const float* dy = op.dy.Row(row);
  const float* norms = op.norms.Row(row);
  if (vectors == 1) {
    const auto dot = static_cast<float>(Dot(y, dy, cols));
    ForChunks(cols, [&](auto chunk) HWY_ATTR {
      chunk.Write(NormalizeGradient(chunk.Load(y), chunk.Load(dy), dot, *norms), op.dx, row);
    });
    return;
  }
  ForChunks(vectors, [&](auto chunk) HWY_ATTR {
    Real dot = 0.0F;
    for (int64_t at = 0; at < cols; at += vectors) {
      dot = MulAdd(chunk.Load(y + at), chunk.Load(dy + at), dot);
    }
    for (int64_t at = 0; at < cols; at += vectors) {
      chunk.Write(
          NormalizeGradient(chunk.Load(y + at), chunk.Load(dy + at), dot, chunk.Load(norms)),
          op.dx.Row(row) + at, op.dx.adds());
    }
  });
}

// The input of LayerNorm, brought to mean 0 and variance 1.
template <typename ChunkType>
HWY_INLINE Real Standardized(const Matrix& x, const Matrix& moments, int64_t row, ChunkType chunk) {
  return (chunk.Load(x.Row(row)) - moments.Row(row)[0]) * moments.Row(row)[1];
}

void LayerNormBackwardRow(const op::LayerNormBackward& op, int64_t row) {
  const int64_t cols = op.x.cols();
  const auto standardized = [&](auto chunk)
                                HWY_ATTR { return Standardized(op.x, op.moments, row, chunk); };
  const auto gradient = [&](auto chunk) HWY_ATTR {
    return chunk.Load(op.dy.Row(row)) * chunk.Load(op.gain.Row(0));
  };
  const float mean = op.centered ? Mean(cols, gradient) : 0;
  const float slope =
      Mean(cols, [&](auto chunk) HWY_ATTR { return gradient(chunk) * standardized(chunk); });
  ForChunks(cols, [&](auto chunk) HWY_ATTR {
    chunk.Write((gradient(chunk) - mean - standardized(chunk) * slope) * op.moments.Row(row)[1],
                op.dx, row);
  });
}

void WeightNormBackwardRow(const op::WeightNormBackward& op, int64_t row, int64_t gain,
                           double dot) {
  const op::WeightNormBackward::Factors factors = op.FactorsOf(gain, dot);
  if (row == gain) {
    float& dg = op.dg.Row(0)[gain];
    dg = factors.dg + (op.dg.adds() ? dg : 0);
  }
  const Real across = factors.of_dweight;
  const Real along = factors.of_v;
  ForChunks(op.v.cols(), [&, v = op.v.Row(row), dweight = op.dweight.Row(row), dv = op.dv.Row(row),
                          add = op.dv.adds()](auto chunk) HWY_ATTR {
    chunk.Write(across * chunk.Load(dweight) - along * chunk.Load(v), dv, add);
  });
}

// The sum of term(row) over the rows of `matrix`, added in order.
template <typename Term>
double SumOverRows(Context& context, const Matrix& matrix, const Term& term) {
  auto* terms = context.scratch().Get<double>(matrix.rows());
  ForRows(context, matrix, 2, [=](int64_t row) HWY_ATTR { terms[row] = term(row); });
  double total = 0;
  for (int64_t row = 0; row < matrix.rows(); ++row) total += terms[row];
  return total;
}

class CpuNorm final : public op::NormKernels {
 public:
  explicit CpuNorm(Context& context) : context_(context) {}

  void Run(const op::L2Normalize& op) override {
    context_.Split(op.x.rows(), 1, 3 * op.x.size(), [&](Range rows, int task) HWY_ATTR {
      auto* sums = context_.task_scratch(task).Get<double>(op.interleaved);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        if (op.x.dtype() == DType::kFloat16) {
          NormalizeInterleaved<Half>(op, row, sums);
        } else if (op.interleaved > 1 || !TryNormalizeRow(op, row)) {
          NormalizeInterleaved<float>(op, row, sums);
        }
      }
    });
  }

  void Run(const op::L2NormalizeBackward& op) override {
    ForRows(context_, op.y, 4, [op](int64_t row) HWY_ATTR { NormalizeBackwardRow(op, row); });
  }

  void Run(const op::Softmax& op) override {
    ForRows(context_, op.x, 8, [op](int64_t row) HWY_ATTR {
      const float* x = op.x.Row(row);
      float* y = op.y.Row(row);
      const Real largest = Largest(x, op.x.cols());
      const double total = Sum(op.x.cols(), [=](auto chunk) HWY_ATTR {
        const Real weight = Exp(chunk.Load(x) - largest);
        chunk.Store(weight, y);
        return weight;
      });
      const Real scale = static_cast<float>(1 / total);
      ForChunks(op.x.cols(), [=](auto chunk) HWY_ATTR { chunk.Store(chunk.Load(y) * scale, y); });
    });
  }

  void Run(const op::SoftmaxBackward& op) override {
    ForRows(context_, op.y, 4, [op](int64_t row) HWY_ATTR {
      const float* y = op.y.Row(row);
      const float* dy = op.dy.Row(row);
      const Real dot = static_cast<float>(Dot(y, dy, op.y.cols()));
      ForChunks(op.y.cols(), [&](auto chunk) HWY_ATTR {
        chunk.Write(chunk.Load(y) * (chunk.Load(dy) - dot), op.dx, row);
      });
    });
  }

  void Run(const op::LayerNorm& op) override {
    ForRows(context_, op.x, 5, [op](int64_t row) HWY_ATTR {
      const float* x = op.x.Row(row);
      const float mean =
          op.centered ? Mean(op.x.cols(), [=](auto chunk) HWY_ATTR { return chunk.Load(x); }) : 0;
      const float variance = Mean(op.x.cols(), [=](auto chunk) HWY_ATTR {
        const Real deviation = chunk.Load(x) - mean;
        return deviation * deviation;
      });
      op.moments.Row(row)[0] = mean;
      op.moments.Row(row)[1] = 1 / std::sqrt(variance + op.epsilon);
      ForChunks(op.x.cols(), [&](auto chunk) HWY_ATTR {
        const Real bias = op.bias ? chunk.Load(op.bias.Row(0)) : 0.0F;
        chunk.Store(Standardized(op.x, op.moments, row, chunk) * chunk.Load(op.gain.Row(0)) + bias,
                    op.y.Row(row));
      });
    });
  }

  void Run(const op::LayerNormBackward& op) override {
    if (op.dgain) {
      SumColumns(context_, op.x, 2, op.dgain, [op](int64_t row, auto chunk) HWY_ATTR {
        return chunk.Load(op.dy.Row(row)) * Standardized(op.x, op.moments, row, chunk);
      });
    }
    if (op.dbias) {
      SumColumns(context_, op.x, 1, op.dbias,
                 [op](int64_t row, auto chunk) HWY_ATTR { return chunk.Load(op.dy.Row(row)); });
    }
    if (op.dx)
      ForRows(context_, op.x, 6, [op](int64_t row) HWY_ATTR { LayerNormBackwardRow(op, row); });
  }

  void Run(const op::WeightNorm& op) override {
    const auto squares = [op](int64_t row)
                             HWY_ATTR { return SumOfSquares(op.v.Row(row), op.v.cols()); };
    const auto scale_of = [op](int64_t gain, double sum_of_squares) {
      const double norm = std::sqrt(sum_of_squares);
      op.norms.Row(0)[gain] = static_cast<float>(norm);
      return static_cast<float>(op.g.Row(0)[gain] * ReciprocalOrZero(norm));
    };
    if (op.g.cols() == 1) {
      std::fill_n(op.scales.Row(0), op.v.rows(), scale_of(0, SumOverRows(context_, op.v, squares)));
    } else {
      ForRows(context_, op.v, 1,
              [&](int64_t row) HWY_ATTR { op.scales.Row(0)[row] = scale_of(row, squares(row)); });
    }
  }

  void Run(const op::WeightNormBackward& op) override {
    const auto dot = [op](int64_t row)
                         HWY_ATTR { return Dot(op.dweight.Row(row), op.v.Row(row), op.v.cols()); };
    if (op.g.cols() == 1) {
      if (op.v.rows() == 0 && !op.dg.adds()) *op.dg.Row(0) = 0;
      const double total = SumOverRows(context_, op.v, dot);
      ForRows(context_, op.v, 3,
              [&](int64_t row) HWY_ATTR { WeightNormBackwardRow(op, row, 0, total); });
    } else {
      ForRows(context_, op.v, 4,
              [&](int64_t row) HWY_ATTR { WeightNormBackwardRow(op, row, row, dot(row)); });
    }
  }

 private:
  Context& context_;
};

std::unique_ptr<op::NormKernels> NewNormKernels(Context& context) {
  return std::make_unique<CpuNorm>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Norm)
#endif
