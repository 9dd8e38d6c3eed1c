// The CUDA kernels of math/ops/norm.h.

#include "cuda/kernels/column_sums.cuh"
#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"
#include "math/half.h"

namespace paddle_lite::gpu {
namespace {

using op::ReciprocalOrZero;
using op::SignedNorm;

// One of the vectors that a row interleaves.
struct InterleavedVector {
  int64_t row;
  int64_t number;
  int64_t step;
  int64_t length;

  __device__ int64_t Col(int64_t i) const { return i * step + number; }
};

// Calls body(team, vector) for each vector of `matrix`. If a row interleaves at least a warp's
// worth, each thread takes a whole vector, because its accesses then coalesce with its neighbours'.
template <typename Body>
void ForVectors(const Context& context, const Matrix& matrix, int64_t vectors, const Body& body) {
  const int64_t length = matrix.cols() / vectors;
  ForTeams(context, matrix.rows() * vectors, vectors >= kWarpThreads ? 1 : Team::SizeFor(length),
           [body, vectors, length] __device__(Team team, int64_t item) {
             body(team, InterleavedVector{item / vectors, item % vectors, vectors, length});
           });
}

// The slow path, in double, for float16 and for normalising along an axis other than the last.
template <typename T>
void NormalizeVectors(const Context& context, const op::L2Normalize& op) {
  ForVectors(context, op.x, op.interleaved, [op] __device__(Team team, InterleavedVector vector) {
    const auto x = [&](int64_t i) -> double {
      return static_cast<float>(op.x.Row<T>(vector.row)[vector.Col(i)]);
    };
    const double norm =
        SignedNorm(team.Sum(0, vector.length, [&](int64_t i) { return x(i) * x(i); }), op.epsilon);
    if (team.leads()) op.norms.Row(vector.row)[vector.number] = static_cast<float>(norm);
    const double scale = ReciprocalOrZero(norm);
    team.ForEach(0, vector.length, [&](int64_t i) {
      op.y.Row<T>(vector.row)[vector.Col(i)] = static_cast<T>(static_cast<float>(x(i) * scale));
    });
  });
}

// The reciprocal of a huge norm would be subnormal, so x is multiplied by `shrink` and then
// `scale`.
struct RowScaling {
  float norm;
  float shrink;
  float scale;
};

// Uses double only if the squares overflow or underflow a float. Most GPUs have so few double units
// that one square root and one division can take longer than copying a short row.
__device__ RowScaling ScalingOfRow(Team team, const float* x, int64_t cols, float epsilon) {
  const float squares = team.SumRow(cols, [=](Chunk chunk) {
    const Quad values = chunk.Load(x);
    return values * values;
  });
  if (IsSafeInFloat(squares) && squares >= epsilon) {
    const float norm = Sqrt(squares);
    return {norm, 1, 1 / norm};
  }
  const double norm = SignedNorm(team.SquaredNorm(x, cols), epsilon);
  const float shrink = norm > 1e37 ? 0x1p-32F : 1;
  return {static_cast<float>(norm), shrink, static_cast<float>(ReciprocalOrZero(norm * shrink))};
}

void NormalizeRows(const Context& context, const op::L2Normalize& op) {
  ForRows(context, op.x, [op] __device__(Team team, int64_t row) {
    const float* x = op.x.Row(row);
    const RowScaling scaling = ScalingOfRow(team, x, op.x.cols(), op.epsilon);
    if (team.leads()) *op.norms.Row(row) = scaling.norm;
    team.ForChunks(op.x.cols(), [&](Chunk chunk) {
      chunk.Store(chunk.Load(x) * scaling.shrink * scaling.scale, op.y.Row(row));
    });
  });
}

void NormalizeVectorsBackward(const Context& context, const op::L2NormalizeBackward& op) {
  ForVectors(context, op.y, op.norms.cols(), [op] __device__(Team team, InterleavedVector vector) {
    const float* y = op.y.Row(vector.row);
    const float* dy = op.dy.Row(vector.row);
    float* dx = op.dx.Row(vector.row);
    const float norm = op.norms.Row(vector.row)[vector.number];
    const auto dot = static_cast<float>(team.Sum(0, vector.length, [&](int64_t i) -> double {
      return y[vector.Col(i)] * dy[vector.Col(i)];
    }));
    team.ForEach(0, vector.length, [&](int64_t i) {
      const int64_t col = vector.Col(i);
      dx[col] = NormalizeGradient(y[col], dy[col], dot, norm) + (op.dx.adds() ? dx[col] : 0);
    });
  });
}

void NormalizeRowsBackward(const Context& context, const op::L2NormalizeBackward& op) {
  ForRows(context, op.y, [op] __device__(Team team, int64_t row) {
    const float dot = team.Dot(op.y.Row(row), op.dy.Row(row), op.y.cols());
    const float norm = *op.norms.Row(row);
    team.ForChunks(op.y.cols(), [&](Chunk chunk) {
      const Quad y = chunk.Load(op.y.Row(row));
      const Quad dy = chunk.Load(op.dy.Row(row));
      chunk.Write(EachLane([&](int i) { return NormalizeGradient(y[i], dy[i], dot, norm); }), op.dx,
                  row);
    });
  });
}

// One row of LayerNorm's `moments`.
struct RowMoments {
  float mean;
  float encoded_inverse_std;
};

__device__ RowMoments MomentsOfRow(const op::LayerNorm& op, Team team, const float* x) {
  const int64_t cols = op.x.cols();
  const float mean =
      op.centered ? team.MeanOfRow(cols, [&](Chunk chunk) { return chunk.Load(x); }) : 0;
  const float variance = team.MeanOfRow(cols, [&](Chunk chunk) {
    const Quad deviation = chunk.Load(x) - mean;
    return deviation * deviation;
  });
  if (AreFloatMomentsAccurate(mean, variance)) return {mean, 1 / Sqrt(variance + op.epsilon)};

  const auto count = static_cast<double>(cols);
  const double exact_mean =
      op.centered ? team.Sum(0, cols, [&](int64_t i) -> double { return x[i]; }) / count : 0;
  const double squares =
      team.Sum(0, cols, [&](int64_t i) { return (x[i] - exact_mean) * (x[i] - exact_mean); });
  return {static_cast<float>(exact_mean), op::EncodeInverseStd(squares / count + op.epsilon)};
}

__device__ Standardizer StandardizerOfRow(const Matrix& moments, int64_t row) {
  return MakeStandardizer(moments.Row(row)[0], moments.Row(row)[1]);
}

// The input of LayerNorm, brought to mean 0 and variance 1.
__device__ Quad Standardized(const op::LayerNormBackward& op, int64_t row, Chunk chunk) {
  return Standardize(StandardizerOfRow(op.moments, row), chunk.Load(op.x.Row(row)));
}

__device__ void LayerNormBackwardRow(const op::LayerNormBackward& op, Team team, int64_t row) {
  const auto dz = [&](Chunk chunk) {
    return chunk.Load(op.dy.Row(row)) * chunk.Load(op.gain.Row(0));
  };
  const float mean = op.centered ? team.MeanOfRow(op.x.cols(), dz) : 0;
  const float slope = team.MeanOfRow(
      op.x.cols(), [&](Chunk chunk) { return dz(chunk) * Standardized(op, row, chunk); });
  const float scale = InverseStd(StandardizerOfRow(op.moments, row));
  team.ForChunks(op.x.cols(), [&](Chunk chunk) {
    chunk.Write((dz(chunk) - mean - Standardized(op, row, chunk) * slope) * scale, op.dx, row);
  });
}

// Sums term(team, row) over the rows of `matrix`. Returns a pointer to the result, in scratch
// memory.
template <typename Term>
const double* SumOverRows(Context& context, const Matrix& matrix, const Term& term) {
  const int64_t rows = matrix.rows();
  auto* terms = context.Scratch<double>(rows + 1);
  ForRows(context, matrix, [terms, term] __device__(Team team, int64_t row) {
    const double value = term(team, row);
    if (team.leads()) terms[row] = value;
  });
  ForTeams(context, 1, Team::SizeFor(rows), [terms, rows] __device__(Team team, int64_t) {
    const double total = team.Sum(0, rows, [&](int64_t row) { return terms[row]; });
    if (team.leads()) terms[rows] = total;
  });
  return terms + rows;
}

// Calls body(team, row, gain, sum) for each row of v. `sum` is term(team, row) summed over the rows
// that share gain number `gain`: either this row alone, or all rows.
template <typename Term, typename Body>
void ForRowsByGain(Context& context, const Matrix& v, const Matrix& g, const Term& term,
                   const Body& body) {
  const double* total = g.cols() == 1 ? SumOverRows(context, v, term) : nullptr;
  ForRows(context, v, [total, term, body] __device__(Team team, int64_t row) {
    body(team, row, total != nullptr ? 0 : row, total != nullptr ? *total : term(team, row));
  });
}

void Run(Context& context, const op::L2Normalize& op) {
  if (op.x.dtype() == DType::kFloat16) return NormalizeVectors<Half>(context, op);
  if (op.interleaved > 1) return NormalizeVectors<float>(context, op);
  NormalizeRows(context, op);
}

void Run(Context& context, const op::L2NormalizeBackward& op) {
  if (op.norms.cols() > 1) return NormalizeVectorsBackward(context, op);
  NormalizeRowsBackward(context, op);
}

void Run(Context& context, const op::Softmax& op) {
  ForRows(context, op.x, [op] __device__(Team team, int64_t row) {
    const float largest = team.Largest(op.x.Row(row), op.x.cols());
    const auto exponentials = [&](Chunk chunk) { return Exp(chunk.Load(op.x.Row(row)) - largest); };
    const float scale = 1 / team.SumRow(op.x.cols(), exponentials);
    team.ForChunks(op.x.cols(),
                   [&](Chunk chunk) { chunk.Store(exponentials(chunk) * scale, op.y.Row(row)); });
  });
}

void Run(Context& context, const op::SoftmaxBackward& op) {
  ForRows(context, op.y, [op] __device__(Team team, int64_t row) {
    const float dot = team.Dot(op.y.Row(row), op.dy.Row(row), op.y.cols());
    team.ForChunks(op.y.cols(), [&](Chunk chunk) {
      chunk.Write(chunk.Load(op.y.Row(row)) * (chunk.Load(op.dy.Row(row)) - dot), op.dx, row);
    });
  });
}

void Run(Context& context, const op::LayerNorm& op) {
  ForRows(context, op.x, [op] __device__(Team team, int64_t row) {
    const RowMoments moments = MomentsOfRow(op, team, op.x.Row(row));
    if (team.leads()) {
      op.moments.Row(row)[0] = moments.mean;
      op.moments.Row(row)[1] = moments.encoded_inverse_std;
    }
    const Standardizer by = MakeStandardizer(moments.mean, moments.encoded_inverse_std);
    team.ForChunks(op.x.cols(), [&](Chunk chunk) {
      const Quad standardized = Standardize(by, chunk.Load(op.x.Row(row)));
      chunk.Store(standardized * chunk.Load(op.gain.Row(0)) + chunk.LoadOr(0, op.bias),
                  op.y.Row(row));
    });
  });
}

void Run(Context& context, const op::LayerNormBackward& op) {
  if (op.dgain) {
    SumColumns(context, op.x.rows(), op.dgain, [op] __device__(int64_t row, Chunk chunk) {
      return chunk.Load(op.dy.Row(row)) * Standardized(op, row, chunk);
    });
  }
  if (op.dbias) {
    SumColumns(context, op.x.rows(), op.dbias,
               [op] __device__(int64_t row, Chunk chunk) { return chunk.Load(op.dy.Row(row)); });
  }
  if (op.dx) {
    ForRows(context, op.x,
            [op] __device__(Team team, int64_t row) { LayerNormBackwardRow(op, team, row); });
  }
}

void Run(Context& context, const op::WeightNorm& op) {
  if (op.v.rows() == 0) return FillMatrix(context, op.norms, 0);
  ForRowsByGain(
      context, op.v, op.g,
      [op] __device__(Team team, int64_t row) {
        return team.SquaredNorm(op.v.Row(row), op.v.cols());
      },
      [op] __device__(Team team, int64_t row, int64_t gain, double sum_of_squares) {
        if (!team.leads()) return;
        const double norm = sqrt(sum_of_squares);
        if (row == gain) op.norms.Row(0)[gain] = static_cast<float>(norm);
        op.scales.Row(0)[row] = static_cast<float>(op.g.Row(0)[gain] * ReciprocalOrZero(norm));
      });
}

void Run(Context& context, const op::WeightNormBackward& op) {
  if (op.v.rows() == 0 && !op.dg.adds()) return FillMatrix(context, op.dg, 0);
  ForRowsByGain(
      context, op.v, op.g,
      [op] __device__(Team team, int64_t row) {
        return team.Dot(op.dweight.Row(row), op.v.Row(row), op.v.cols());
      },
      [op] __device__(Team team, int64_t row, int64_t gain, double dot) {
        const op::WeightNormBackward::Factors factors = op.FactorsOf(gain, dot);
        float& dg = op.dg.Row(0)[gain];
        if (row == gain && team.leads()) dg = factors.dg + (op.dg.adds() ? dg : 0);
        team.ForChunks(op.v.cols(), [&](Chunk chunk) {
          chunk.Write(factors.of_dweight * chunk.Load(op.dweight.Row(row)) -
                          factors.of_v * chunk.Load(op.v.Row(row)),
                      op.dv, row);
        });
      });
}

void Run(Context& context, const op::Denormalize& op) {
  ForRows(context, op.original, [op] __device__(Team team, int64_t row) {
    const float* original = op.original.Row(row);
    const int64_t count = op.original.cols();
    const float mean = team.MeanOfRow(count, [&](Chunk chunk) { return chunk.Load(original); });
    const float variance = team.MeanOfRow(count, [&](Chunk chunk) {
      const Quad centered = chunk.Load(original) - mean;
      return centered * centered;
    });
    const float deviation = sqrtf(variance + op.epsilon);
    if (team.leads()) {
      op.moments.Row(row)[0] = mean;
      op.moments.Row(row)[1] = deviation;
    }
    team.ForChunks(op.x.cols(), [&](Chunk chunk) {
      chunk.Store(chunk.Load(op.x.Row(row)) * deviation + mean, op.y.Row(row));
    });
  });
}

void Run(Context& context, const op::DenormalizeBackward& op) {
  ForRows(context, op.original, [op] __device__(Team team, int64_t row) {
    const float* dy = op.dy.Row(row);
    const float* moments = op.moments.Row(row);
    const auto count = static_cast<float>(op.original.cols());
    const float shift =
        team.SumRow(op.x.cols(), [&](Chunk chunk) { return chunk.Load(dy); }) / count;
    const float slope = team.Dot(dy, op.x.Row(row), op.x.cols()) / (count * moments[1]);
    team.ForChunks(op.original.cols(), [&](Chunk chunk) {
      const Quad centered = chunk.Load(op.original.Row(row)) - moments[0];
      chunk.Write(centered * slope + shift, op.doriginal, row);
    });
  });
}

}  // namespace

std::unique_ptr<op::NormKernels> MakeNormKernels(Context& context) {
  return op::NormKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
