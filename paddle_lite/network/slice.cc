#include "paddle_lite/network/slice.h"

#include <vector>

namespace paddle_lite {

Matrix Slice::Within(Range part, const Matrix& to) const {
  const Matrix flat(to.data(), 1, to.size(), to.dtype(), to.device());
  return flat.Columns(HeldAmong(part.begin), HeldAmong(part.end) - HeldAmong(part.begin));
}

void Slice::Keep(int64_t first, std::span<const float> piece, const Matrix& to,
                 Backend& backend) const {
  const Range part{first, first + std::ssize(piece)};
  std::vector<float> kept;
  ForEachRun(part, [&](Range run) {
    kept.insert(kept.end(), piece.begin() + (run.begin - first), piece.begin() + (run.end - first));
  });
  backend.Upload(kept, Within(part, to));
}

}  // namespace paddle_lite
