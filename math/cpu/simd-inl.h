// The building blocks of the CPU kernels: Real, the shared formulas, and SIMD loops over rows.
//
// A kernel file includes itself once for each instruction set, through hwy/foreach_target.h. This
// guard flips with each pass, so that everything here is compiled anew in that pass's namespace.
#if defined(PADDLE_LITE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PADDLE_LITE_SIMD_INL_H
#undef PADDLE_LITE_SIMD_INL_H
#else
#define PADDLE_LITE_SIMD_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "math/cpu/context.h"
#include "math/id_range.h"

#define PADDLE_LITE_FORMULA HWY_INLINE

// Defines Make<Family>Kernels, given each instruction set's New<Family>Kernels.
#define PADDLE_LITE_EXPORT_KERNELS(Family)                                       \
  namespace paddle_lite::cpu {                                                   \
  HWY_EXPORT(New##Family##Kernels);                                              \
  std::unique_ptr<op::Family##Kernels> Make##Family##Kernels(Context& context) { \
    return HWY_DYNAMIC_DISPATCH(New##Family##Kernels)(context);                  \
  }                                                                              \
  }

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#include "math/cpu/real-inl.h"

#include "math/formulas/all-inl.h"

// Threads split a row at multiples of this, so that no two write to the same cache line.
inline constexpr int64_t kFloatsInLine = kAlignment / sizeof(float);

// Rounds a stride up to an odd number of cache lines, so that rows do not compete for cache sets.
inline int64_t InOddLines(int64_t floats) {
  return (DivideRoundingUp(floats, kFloatsInLine) | 1) * kFloatsInLine;
}

// One SIMD vector's worth of columns in a row. Only the last chunk of a row may be partial (kWhole
// is false); its loads and stores are masked.
template <bool kWhole>
struct Chunk {
  int64_t start = 0;
  int64_t count = kLanes;

  // Lanes past the end of the row are loaded as 0.
  HWY_INLINE Real Load(const float* row) const {
    if constexpr (kWhole) {
      return hn::LoadU(Tag(), row + start);
    } else if constexpr (HWY_MEM_OPS_MIGHT_FAULT != 0) {
      float lanes[kLanes] = {};
      for (int64_t i = 0; i < count; ++i) lanes[i] = row[start + i];
      return hn::LoadU(Tag(), lanes);
    } else {
      return hn::MaskedLoad(hn::FirstN(Tag(), count), Tag(), row + start);
    }
  }

  HWY_INLINE void Store(Real value, float* row) const {
    if constexpr (kWhole) {
      hn::StoreU(value.lanes, Tag(), row + start);
    } else if constexpr (HWY_MEM_OPS_MIGHT_FAULT != 0) {
      float lanes[kLanes];
      hn::StoreU(value.lanes, Tag(), lanes);
      for (int64_t i = 0; i < count; ++i) row[start + i] = lanes[i];
    } else {
      hn::BlendedStore(value.lanes, hn::FirstN(Tag(), count), Tag(), row + start);
    }
  }

  HWY_INLINE void Write(Real value, float* row, bool add) const {
    Store(add ? Load(row) + value : value, row);
  }

  HWY_INLINE void Write(Real value, const Destination& to, int64_t row) const {
    Write(value, to.Row(row), to.adds());
  }

  // Replaces the lanes past the end, to keep them out of a sum or a maximum.
  HWY_INLINE Real Padded(Real value, [[maybe_unused]] float padding) const {
    if constexpr (kWhole) {
      return value;
    } else {
      return Select(hn::FirstN(Tag(), count), value, padding);
    }
  }
};

template <typename Body>
HWY_INLINE void ForChunks(Range range, const Body& body) {
  int64_t start = range.begin;
  for (; start + kLanes <= range.end; start += kLanes) body(Chunk<true>{start});
  if (start < range.end) body(Chunk<false>{start, range.end - start});
}

template <typename Body>
HWY_INLINE void ForChunks(int64_t count, const Body& body) {
  ForChunks(Range{0, count}, body);
}

// The sum of term(chunk) over a row. Short runs are summed in float and the runs in double, so the
// rounding error does not grow with the row's length.
template <typename Term>
HWY_INLINE double Sum(int64_t count, const Term& term) {
  constexpr int64_t kRun = 64 * kLanes;
  double total = 0;
  for (int64_t start = 0; start < count; start += kRun) {
    const int64_t end = std::min(count, start + kRun);
    Real even = 0.0F;  // Two sums hide the latency of an addition.
    Real odd = 0.0F;
    int64_t at = start;
    for (; at + 2 * kLanes <= end; at += 2 * kLanes) {
      even = even + term(Chunk<true>{at});
      odd = odd + term(Chunk<true>{at + kLanes});
    }
    ForChunks({at, end}, [&](auto chunk) HWY_ATTR { even = even + chunk.Padded(term(chunk), 0); });
    total += SumOfLanes(even + odd);
  }
  return total;
}

template <typename Term>
HWY_INLINE float Mean(int64_t count, const Term& term) {
  return static_cast<float>(Sum(count, term) / static_cast<double>(count));
}

HWY_INLINE double Dot(const float* a, const float* b, int64_t count) {
  return Sum(count, [=](auto chunk) HWY_ATTR { return chunk.Load(a) * chunk.Load(b); });
}

// Recomputes the sum in double if the squares overflow or underflow a float.
HWY_INLINE double SumOfSquares(const float* x, int64_t count) {
  const double quick = Dot(x, x, count);
  if (quick > 1e-24 && quick < 1e36) return quick;
  double exact = 0;
  for (int64_t i = 0; i < count; ++i) exact += static_cast<double>(x[i]) * x[i];
  return exact;
}

// The maximum of a row. It ignores NaN, which still reaches the caller's result through x itself.
HWY_INLINE float Largest(const float* x, int64_t count) {
  Real largest = -INFINITY;
  ForChunks(count, [&](auto chunk) HWY_ATTR {
    const Real value = chunk.Padded(chunk.Load(x), -INFINITY);
    largest = Select(largest < value, value, largest);
  });
  return MaxOfLanes(largest);
}

// One step of max pooling, which notes `position` where `values` wins. NaN counts as the maximum,
// so that it propagates.
HWY_INLINE void KeepLarger(const float* values, int64_t position, bool is_first, int64_t cols,
                           float* y, int32_t* winners) {
  for (int64_t col = 0; col < cols; ++col) {
    const bool wins = is_first || (!(values[col] <= y[col]) && !std::isnan(y[col]));
    y[col] = wins ? values[col] : y[col];
    winners[col] = wins ? static_cast<int32_t>(position) : winners[col];
  }
}

// Calls body(row) for each row of `matrix`, in parallel. `cost` is per element, in the units of
// ThreadPool::TasksFor.
template <typename Body>
void ForRows(Context& context, const Matrix& matrix, int64_t cost, const Body& body) {
  context.Split(matrix.rows(), 1, matrix.size() * cost, [&](Range rows, int) HWY_ATTR {
    // With a local copy, the compiler knows that no store changes what the body captured.
    const Body local = body;
    for (int64_t row = rows.begin; row < rows.end; ++row) local(row);
  });
}

// Calls body(row, chunk) for all of `matrix`.
template <typename Body>
void ForElements(Context& context, const Matrix& matrix, int64_t cost, const Body& body) {
  ForRows(context, matrix, cost, [body, cols = matrix.cols()](int64_t row) HWY_ATTR {
    ForChunks(cols, [&](auto chunk) HWY_ATTR { body(row, chunk); });
  });
}

// Sums term(row, chunk) over `rows`, for the columns `cols`. The result is written or added to
// `sums`, unless that is null.
template <typename Term>
void SumBlock(Range rows, Range cols, float* sums, bool add, const Term term) {
  constexpr int64_t kRowsAtOnce = 32;  // Few enough to stay in cache from one chunk to the next.
  for (int64_t first = rows.begin; first == rows.begin || first < rows.end; first += kRowsAtOnce) {
    const int64_t end = std::min(rows.end, first + kRowsAtOnce);
    ForChunks(cols, [&](auto chunk) HWY_ATTR {
      Real sum = 0.0F;
      for (int64_t row = first; row < end; ++row) sum = sum + term(row, chunk);
      if (sums != nullptr) chunk.Write(sum, sums, add || first > rows.begin);
    });
  }
}

// SumBlock for `rows` rows of floats that lie `stride` apart, such as the threads' partial sums.
inline void SumRows(const float* first, int64_t rows, int64_t stride, int64_t cols, float* sums,
                    bool add) {
  SumBlock({0, rows}, {0, cols}, sums, add,
           [=](int64_t row, auto chunk) HWY_ATTR { return chunk.Load(first + row * stride); });
}

// Calls term(row, chunk) for all of `matrix`, and writes the column sums to `sums` if it is
// present. Threads split the longer side, as a matrix product does, so each finds its part in its
// own cache.
template <typename Term>
void SumColumns(Context& context, const Matrix& matrix, int64_t cost, const Destination& sums,
                const Term& term) {
  const int64_t rows = matrix.rows();
  const int64_t cols = matrix.cols();
  if (rows <= cols) {
    context.Split(cols, kFloatsInLine, matrix.size() * cost, [&](Range part, int) HWY_ATTR {
      SumBlock({0, rows}, part, sums.Row(0), sums.adds(), term);
    });
    return;
  }
  const int tasks = context.pool().TasksFor(matrix.size() * cost);
  const int64_t stride = RoundUp(cols, kFloatsInLine);
  auto* partial = context.scratch().Get<float>(tasks * stride);
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    SumBlock(Share(rows, task, tasks), {0, cols}, partial + task * stride, false, term);
  });
  SumRows(partial, tasks, stride, cols, sums.Row(0), sums.adds());
}

inline Matrix UsedValues(const SparseRows& sparse) {
  return sparse.values.Rows(0, *sparse.count.Row<int32_t>(0));
}

// Prefetches the start of a row into the L2 cache, which allows more outstanding misses than L1.
// The hardware prefetcher continues along a long row.
HWY_INLINE void PrefetchRow(const float* row, int64_t count) {
  const int64_t end = std::min(count, 8 * kFloatsInLine);
  for (int64_t at = 0; at < end; at += kFloatsInLine)
    __builtin_prefetch(row + at, /*rw=*/0, /*locality=*/2);
}

}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PADDLE_LITE_SIMD_INL_H
