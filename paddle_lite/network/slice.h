#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "math/backend.h"

namespace paddle_lite {

// The values of a tensor that one rank holds, when the tensor is divided among the ranks. Of each
// `period` consecutive values, it holds those in `own`, and stores them end to end.
struct Slice {
  // Consecutive rows of a matrix.
  static Slice OfRows(int64_t rows, int64_t cols, Range own_rows) {
    return {rows * cols, rows * cols, {own_rows.begin * cols, own_rows.end * cols}};
  }
  // The rows whose index is `rank` modulo `ranks`.
  static Slice OfRowsInTurn(int64_t rows, int64_t cols, int rank, int ranks) {
    return {rows * cols, ranks * cols, {rank * cols, (rank + 1) * cols}};
  }

  // How many of the tensor's first `count` values the rank holds.
  int64_t HeldAmong(int64_t count) const {
    return count / period * own.size() +
           std::clamp<int64_t>(count % period - own.begin, 0, own.size());
  }
  int64_t held() const { return HeldAmong(whole_size); }

  // Calls body(run) for each run of held values within `part` of the tensor.
  template <typename Body>
  void ForEachRun(Range part, const Body& body) const {
    for (int64_t start = part.begin - part.begin % period; start < part.end; start += period) {
      const Range run{std::max(part.begin, start + own.begin), std::min(part.end, start + own.end)};
      if (run.size() > 0) body(run);
    }
  }

  // The part of `to`, which has the held values, that comes from `part` of the tensor.
  Matrix Within(Range part, const Matrix& to) const {
    const Matrix flat(to.data(), 1, to.size(), to.dtype(), to.device());
    return flat.Columns(HeldAmong(part.begin), HeldAmong(part.end) - HeldAmong(part.begin));
  }

  // `piece` has the tensor's values from `first` on. Copies the held ones to their place in `to`.
  void Keep(int64_t first, std::span<const float> piece, const Matrix& to, Backend& backend) const {
    const Range part{first, first + std::ssize(piece)};
    std::vector<float> kept;
    ForEachRun(part, [&](Range run) {
      kept.insert(kept.end(), piece.begin() + (run.begin - first),
                  piece.begin() + (run.end - first));
    });
    backend.Upload(kept, Within(part, to));
  }

  int64_t whole_size = 0;
  int64_t period = 1;
  Range own;
};

}  // namespace paddle_lite
