#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <tuple>

#include "base/platform.h"

namespace paddle_lite {

// A table that grows at its end. Its new rows are undefined, and take no memory until they are
// written, so a reader may fill only those that it needs.
template <typename T>
class RowTable {
 public:
  explicit RowTable(int64_t cols) : cols_(cols) {}

  int64_t cols() const { return cols_; }
  std::span<T> operator[](int64_t row) const {
    return {values_.get() + row * cols_, static_cast<size_t>(cols_)};
  }

  // `is_dense` says that nearly all rows will be written. A search jumps all over such a table, and
  // small pages would miss the TLB at every row.
  void Reserve(int64_t rows, bool is_dense) {
    if (rows <= capacity_) return;
    rows += rows / 4;
    const int64_t bytes = rows * cols_ * int64_t{sizeof(T)};
    // A large block is moved by mapping its pages anew, without a copy.
    void* block = std::realloc(values_.get(), bytes);
    if (block == nullptr) throw std::bad_alloc();
    std::ignore = values_.release();
    values_.reset(static_cast<T*>(block));
    capacity_ = rows;
    constexpr int64_t kPage = 4 << 10;
    constexpr int64_t kLarge = 32 << 20;
    // Advice for only a part of a block would keep it from being mapped anew.
    const auto before = static_cast<int64_t>(reinterpret_cast<uintptr_t>(block) % kPage);
    if (is_dense && bytes >= kLarge)
      AdviseHugePages(static_cast<char*>(block) - before, bytes + before);
  }

 private:
  int64_t cols_;
  int64_t capacity_ = 0;
  std::unique_ptr<T, void (*)(void*)> values_{nullptr, std::free};
};

}  // namespace paddle_lite
