// A quad is four adjacent floats, like float4. A thread loads or stores one in a single 16-byte
// access.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "math/matrix.h"

namespace paddle_lite::gpu {

inline constexpr int kLanes = 4;

struct alignas(16) Quad {
  Quad() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): formulas mix quads and floats freely.
  __device__ Quad(float value) : lanes{value, value, value, value} {}

  __device__ float& operator[](int lane) { return lanes[lane]; }
  __device__ float operator[](int lane) const { return lanes[lane]; }

  float lanes[kLanes];
};

// The quad of formula(0) to formula(3).
template <typename Formula>
__device__ Quad EachLane(const Formula& formula) {
  Quad result;
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = formula(lane);
  return result;
}

__device__ inline Quad operator+(Quad a, Quad b) {
  return EachLane([&](int lane) { return a[lane] + b[lane]; });
}
__device__ inline Quad operator-(Quad a, Quad b) {
  return EachLane([&](int lane) { return a[lane] - b[lane]; });
}
__device__ inline Quad operator*(Quad a, Quad b) {
  return EachLane([&](int lane) { return a[lane] * b[lane]; });
}

__device__ inline float SumOfLanes(Quad x) { return (x[0] + x[1]) + (x[2] + x[3]); }

// Whether a float sum of squares is safely away from both overflow and underflow.
__device__ inline bool IsSafeInFloat(float squares) { return squares > 1e-24F && squares < 1e36F; }

// Uses double, which is slow on most GPUs, only if the squares overflow or underflow a float.
__device__ inline double SumOfSquares(Quad x) {
  const float quick = SumOfLanes(x * x);
  if (IsSafeInFloat(quick)) return quick;
  double exact = 0;
  for (const double value : x.lanes) exact += value * value;
  return exact;
}

__host__ __device__ inline int64_t ChunksIn(int64_t cols) { return DivideRoundingUp(cols, kLanes); }

// One quad's worth of columns in a row. Only the last chunk of a row may have fewer than four.
class Chunk {
 public:
  __device__ Chunk(int64_t number, int64_t cols)
      : start_(number * kLanes),
        count_(cols - start_ < kLanes ? static_cast<int>(cols - start_) : kLanes) {}

  __device__ int64_t start() const { return start_; }

  // Lanes past the end are 0.
  __device__ Quad Load(const float* row) const {
    const float* at = row + start_;
    if (IsWholeQuad(at)) return *reinterpret_cast<const Quad*>(at);
    return EachLane([&](int lane) { return lane < count_ ? at[lane] : 0.0F; });
  }

  // Loads from an optional matrix of one row, or returns `absent` if there is none.
  __device__ Quad LoadOr(float absent, const Matrix& optional) const {
    return optional ? Load(optional.Row(0)) : Quad(absent);
  }

  __device__ void Store(Quad value, float* row) const {
    float* at = row + start_;
    if (IsWholeQuad(at)) {
      *reinterpret_cast<Quad*>(at) = value;
      return;
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane < count_) at[lane] = value[lane];
    }
  }

  __device__ void Write(Quad value, const Destination& to, int64_t row) const {
    Store(to.adds() ? Load(to.Row(row)) + value : value, to.Row(row));
  }

  // Replaces the lanes past the end, to keep them out of a sum or a maximum.
  __device__ Quad Padded(Quad value, float padding) const {
    return EachLane([&](int lane) { return lane < count_ ? value[lane] : padding; });
  }

 private:
  __device__ bool IsWholeQuad(const float* at) const {
    return count_ == kLanes && reinterpret_cast<uintptr_t>(at) % sizeof(Quad) == 0;
  }

  int64_t start_;
  int count_;
};

}  // namespace paddle_lite::gpu
