#include "paddle_lite/search/vector_set.h"

#include <algorithm>

namespace paddle_lite {
OwnedMatrix UploadVectors(Backend& backend, const NamedVectors& set) {
  OwnedMatrix vectors = backend.NewMatrix(set.size(), set.width);
  backend.Upload(set.values, vectors.matrix);
  return vectors;
}

Scorer::Scorer(Backend& backend, OwnedMatrix candidates)
    : backend_(backend), candidates_(std::move(candidates)) {
  constexpr int64_t kMaxScores = 1 << 23;
  const int64_t count = candidates_.matrix.rows();
  const int64_t block = std::clamp<int64_t>(kMaxScores / std::max<int64_t>(count, 1), 1, 256);
  queries_ = backend.NewMatrix(block, candidates_.matrix.cols());
  scores_ = backend.NewMatrix(block, count);
}

void Scorer::Score(std::span<const float> queries,
                   const std::function<void(int64_t, std::span<const float>)>& body) {
  const int64_t width = queries_.matrix.cols();
  const int64_t count = scores_.matrix.cols();
  for (int64_t first = 0; first < std::ssize(queries) / width; first += queries_.matrix.rows()) {
    const int64_t rows = std::min(queries_.matrix.rows(), std::ssize(queries) / width - first);
    backend_.Upload(std::as_bytes(queries.subspan(first * width, rows * width)),
                    queries_.matrix.Rows(0, rows));
    backend_.Run(op::Gemm{.a = queries_.matrix.Rows(0, rows),
                          .b = candidates_.matrix,
                          .transpose_b = true,
                          .c = scores_.matrix.Rows(0, rows)});
    host_scores_.resize(rows * count);
    backend_.Download(scores_.matrix.Rows(0, rows),
                      std::as_writable_bytes(std::span(host_scores_)));
    for (int64_t row = 0; row < rows; ++row)
      body(first + row, std::span(host_scores_).subspan(row * count, count));
  }
}

}  // namespace paddle_lite
