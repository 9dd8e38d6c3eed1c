#pragma once

#include <cstdint>
#include <vector>

#include "math/philox.h"

namespace paddle_lite {

// Reservoir sampling: a uniform sample of a stream of any length, the same in every run.
template <typename T>
class Reservoir {
 public:
  explicit Reservoir(int64_t capacity) : capacity_(capacity) {}

  // Where the stream's next item should be stored, or null if it is not part of the sample.
  T* NextSlot() {
    if (++seen_ <= capacity_) return &items_.emplace_back();
    const auto slot = static_cast<int64_t>(Below(seen_, Draw64(0, seen_, 0)));
    return slot < capacity_ ? &items_[slot] : nullptr;
  }

  std::vector<T>& items() { return items_; }
  const std::vector<T>& items() const { return items_; }

 private:
  int64_t capacity_;
  int64_t seen_ = 0;
  std::vector<T> items_;
};

}  // namespace paddle_lite
