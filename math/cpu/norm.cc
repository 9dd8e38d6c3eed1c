// The CPU kernels of math/ops/norm.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/norm.cc"
#include <hwy/foreach_target.h>

#include <numeric>
#include <span>

#include "math/cpu/simd-inl.h"
#include "math/half.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

using op::ReciprocalOrZero;
using op::SignedNorm;

// The slow path, for float16 and for normalising along an axis other than the last. It sums all of
// a row's vectors side by side, in double, in loops that the compiler vectorises.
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

// The fast path. It does nothing and returns false if the reciprocal of the norm would be
// subnormal.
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

// Writes the mean and the encoded inverse standard deviation of a row, computed in double.
HWY_NOINLINE void FindMomentsInDouble(const op::LayerNorm& op, int64_t row) {
  const std::span<const float> x(op.x.Row(row), op.x.cols());
  const auto count = static_cast<double>(x.size());
  const double mean = op.centered ? std::accumulate(x.begin(), x.end(), 0.0) / count : 0;
  double squares = 0;
  for (const float value : x) squares += (value - mean) * (value - mean);
  op.moments.Row(row)[0] = static_cast<float>(mean);
  op.moments.Row(row)[1] = op::EncodeInverseStd(squares / count + op.epsilon);
}

HWY_INLINE void FindMoments(const op::LayerNorm& op, int64_t row) {
  const float* x = op.x.Row(row);
  const float mean =
      op.centered ? Mean(op.x.cols(), [=](auto chunk) HWY_ATTR { return chunk.Load(x); }) : 0;
  const float variance = Mean(op.x.cols(), [=](auto chunk) HWY_ATTR {
    const Real deviation = chunk.Load(x) - mean;
    return deviation * deviation;
  });
  if (HWY_UNLIKELY(!AreFloatMomentsAccurate(mean, variance))) return FindMomentsInDouble(op, row);
  op.moments.Row(row)[0] = mean;
  op.moments.Row(row)[1] = 1 / std::sqrt(variance + op.epsilon);
}

HWY_INLINE Standardizer StandardizerOfRow(const Matrix& moments, int64_t row) {
  return MakeStandardizer(moments.Row(row)[0], moments.Row(row)[1]);
}

// Layer norm works on this many rows at a time. They stay in cache from one pass to the next, and
// the processor overlaps the latencies of their sums.
constexpr int64_t kLayerNormBlockRows = 16;

void LayerNormBlock(const op::LayerNorm& op, Range rows) {
  for (int64_t row = rows.begin; row < rows.end; ++row) FindMoments(op, row);
  const float* gain = op.gain.Row(0);
  const float* bias = op.bias.Row(0);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const Standardizer by = StandardizerOfRow(op.moments, row);
    ForChunks(op.x.cols(), [&, x = op.x.Row(row), y = op.y.Row(row)](auto chunk) HWY_ATTR {
      const Real shift = bias != nullptr ? chunk.Load(bias) : 0.0F;
      chunk.Store(MulAdd(Standardize(by, chunk.Load(x)), chunk.Load(gain), shift), y);
    });
  }
}

HWY_INLINE void LayerNormInputGradient(const op::LayerNormBackward& op, int64_t row) {
  const int64_t cols = op.x.cols();
  const Standardizer by = StandardizerOfRow(op.moments, row);
  const auto standardized = [&by, x = op.x.Row(row)](auto chunk)
                                HWY_ATTR { return Standardize(by, chunk.Load(x)); };
  const auto gradient = [dy = op.dy.Row(row), gain = op.gain.Row(0)](auto chunk)
                            HWY_ATTR { return chunk.Load(dy) * chunk.Load(gain); };
  const float mean = op.centered ? Mean(cols, gradient) : 0;
  const float slope =
      Mean(cols, [&](auto chunk) HWY_ATTR { return gradient(chunk) * standardized(chunk); });
  ForChunks(cols, [&, dx = op.dx.Row(row), add = op.dx.adds()](auto chunk) HWY_ATTR {
    chunk.Write((gradient(chunk) - mean - standardized(chunk) * slope) * InverseStd(by), dx, add);
  });
}

// Writes the rows of dx, and adds the rows' share to `dgain` and `dbias`.
void LayerNormBackwardBlock(const op::LayerNormBackward& op, Range rows, float* dgain,
                            float* dbias) {
  if (op.dgain || op.dbias) {
    Standardizer by[kLayerNormBlockRows];
    for (int64_t i = 0; i < rows.size(); ++i) by[i] = StandardizerOfRow(op.moments, rows.begin + i);
    ForChunks(op.x.cols(), [&](auto chunk) HWY_ATTR {
      Real gain_sum = 0.0F;
      Real bias_sum = 0.0F;
      for (int64_t i = 0; i < rows.size(); ++i) {
        const Real dy = chunk.Load(op.dy.Row(rows.begin + i));
        gain_sum = MulAdd(dy, Standardize(by[i], chunk.Load(op.x.Row(rows.begin + i))), gain_sum);
        bias_sum = bias_sum + dy;
      }
      chunk.Write(gain_sum, dgain, /*add=*/true);
      chunk.Write(bias_sum, dbias, /*add=*/true);
    });
  }
  for (int64_t row = rows.begin; op.dx && row < rows.end; ++row) LayerNormInputGradient(op, row);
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
  return std::accumulate(terms, terms + matrix.rows(), 0.0);
}

void Run(Context& context, const op::L2Normalize& op) {
  context.Split(op.x.rows(), 1, 3 * op.x.size(), [&](Range rows, int task) HWY_ATTR {
    auto* sums = context.task_scratch(task).Get<double>(op.interleaved);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (op.x.dtype() == DType::kFloat16) {
        NormalizeInterleaved<Half>(op, row, sums);
      } else if (op.interleaved > 1 || !TryNormalizeRow(op, row)) {
        NormalizeInterleaved<float>(op, row, sums);
      }
    }
  });
}

void Run(Context& context, const op::L2NormalizeBackward& op) {
  ForRows(context, op.y, 4, [op](int64_t row) HWY_ATTR { NormalizeBackwardRow(op, row); });
}

void Run(Context& context, const op::Softmax& op) {
  ForRows(context, op.x, 8, [op](int64_t row) HWY_ATTR {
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

void Run(Context& context, const op::SoftmaxBackward& op) {
  ForRows(context, op.y, 4, [op](int64_t row) HWY_ATTR {
    const float* y = op.y.Row(row);
    const float* dy = op.dy.Row(row);
    const Real dot = static_cast<float>(Dot(y, dy, op.y.cols()));
    ForChunks(op.y.cols(), [&](auto chunk) HWY_ATTR {
      chunk.Write(chunk.Load(y) * (chunk.Load(dy) - dot), op.dx, row);
    });
  });
}

void Run(Context& context, const op::LayerNorm& op) {
  context.Split(op.x.rows(), 1, 5 * op.x.size(), [&](Range rows, int) HWY_ATTR {
    for (int64_t row = rows.begin; row < rows.end; row += kLayerNormBlockRows)
      LayerNormBlock(op, {row, std::min(rows.end, row + kLayerNormBlockRows)});
  });
}

// Each thread sums the parameters' gradients over its own rows, and those sums are added in
// order.
void Run(Context& context, const op::LayerNormBackward& op) {
  const int tasks = context.pool().TasksFor(6 * op.x.size());
  const int64_t stride = RoundUp(op.x.cols(), kFloatsInLine);
  auto* partial = context.scratch().Get<float>(2 * stride * tasks);
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    float* sums = partial + 2 * stride * task;
    std::fill_n(sums, 2 * stride, 0.0F);
    const Range rows = Share(op.x.rows(), task, tasks);
    for (int64_t row = rows.begin; row < rows.end; row += kLayerNormBlockRows) {
      LayerNormBackwardBlock(op, {row, std::min(rows.end, row + kLayerNormBlockRows)}, sums,
                             sums + stride);
    }
  });
  SumRows(partial, tasks, 2 * stride, op.x.cols(), op.dgain.Row(0), op.dgain.adds());
  SumRows(partial + stride, tasks, 2 * stride, op.x.cols(), op.dbias.Row(0), op.dbias.adds());
}

void Run(Context& context, const op::WeightNorm& op) {
  const auto squares = [op](int64_t row)
                           HWY_ATTR { return SumOfSquares(op.v.Row(row), op.v.cols()); };
  const auto scale_of = [op](int64_t gain, double sum_of_squares) {
    const double norm = std::sqrt(sum_of_squares);
    op.norms.Row(0)[gain] = static_cast<float>(norm);
    return static_cast<float>(op.g.Row(0)[gain] * ReciprocalOrZero(norm));
  };
  if (op.g.cols() == 1) {
    std::fill_n(op.scales.Row(0), op.v.rows(), scale_of(0, SumOverRows(context, op.v, squares)));
  } else {
    ForRows(context, op.v, 1,
            [&](int64_t row) HWY_ATTR { op.scales.Row(0)[row] = scale_of(row, squares(row)); });
  }
}

void Run(Context& context, const op::WeightNormBackward& op) {
  const auto dot = [op](int64_t row)
                       HWY_ATTR { return Dot(op.dweight.Row(row), op.v.Row(row), op.v.cols()); };
  if (op.g.cols() == 1) {
    if (op.v.rows() == 0 && !op.dg.adds()) *op.dg.Row(0) = 0;
    const double total = SumOverRows(context, op.v, dot);
    ForRows(context, op.v, 3,
            [&](int64_t row) HWY_ATTR { WeightNormBackwardRow(op, row, 0, total); });
  } else {
    ForRows(context, op.v, 4,
            [&](int64_t row) HWY_ATTR { WeightNormBackwardRow(op, row, row, dot(row)); });
  }
}

void Run(Context& context, const op::Denormalize& op) {
  ForRows(context, op.original, 3, [op](int64_t row) HWY_ATTR {
    const float* original = op.original.Row(row);
    const int64_t count = op.original.cols();
    const float mean = Mean(count, [=](auto chunk) HWY_ATTR { return chunk.Load(original); });
    const float variance = Mean(count, [=](auto chunk) HWY_ATTR {
      const Real centered = chunk.Load(original) - mean;
      return centered * centered;
    });
    const float deviation = std::sqrt(variance + op.epsilon);
    op.moments.Row(row)[0] = mean;
    op.moments.Row(row)[1] = deviation;
    ForChunks(op.x.cols(), [&](auto chunk) HWY_ATTR {
      chunk.Store(MulAdd(chunk.Load(op.x.Row(row)), deviation, mean), op.y.Row(row));
    });
  });
}

void Run(Context& context, const op::DenormalizeBackward& op) {
  ForRows(context, op.original, 3, [op](int64_t row) HWY_ATTR {
    const float* dy = op.dy.Row(row);
    const float* moments = op.moments.Row(row);
    const auto count = static_cast<double>(op.original.cols());
    const auto shift = static_cast<float>(
        Sum(op.x.cols(), [=](auto chunk) HWY_ATTR { return chunk.Load(dy); }) / count);
    const auto slope =
        static_cast<float>(Dot(dy, op.x.Row(row), op.x.cols()) / (count * moments[1]));
    ForChunks(op.original.cols(), [&](auto chunk) HWY_ATTR {
      const Real centered = chunk.Load(op.original.Row(row)) - moments[0];
      chunk.Write(MulAdd(centered, slope, shift), op.doriginal, row);
    });
  });
}

std::unique_ptr<op::NormKernels> NewNormKernels(Context& context) {
  return op::NormKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Norm)
#endif
