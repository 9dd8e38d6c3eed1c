#pragma once

#include <cstdint>

namespace paddle_lite {

// The one rule for the size of a batch of inference: add rows until it is full. Matrix products are
// at their full speed by then, and a larger batch would only take memory and delay the next one.
class BatchLoad {
 public:
  static constexpr int64_t kRows = 1024;
  static constexpr int64_t kTokens = 1024;
  static constexpr int64_t kValues = 1 << 20;

  // The limits are for one thread, and grow with the number of threads that share the batch.
  explicit BatchLoad(int threads = 1) : threads_(threads) {}

  // `tokens` is the length of the row's longest sequence, or 0. `values` counts its numbers.
  void Add(int64_t tokens, int64_t values = 0) {
    ++rows_;
    tokens_ += tokens;
    values_ += values;
  }
  bool is_full() const {
    return rows_ >= kRows * threads_ || tokens_ >= kTokens * threads_ ||
           values_ >= kValues * threads_;
  }
  void Clear() { *this = BatchLoad(threads_); }

 private:
  int threads_;
  int64_t rows_ = 0;
  int64_t tokens_ = 0;
  int64_t values_ = 0;
};

}  // namespace paddle_lite
