#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

// Strings with consecutive numbers, from 0. It counts them first, and then keeps the commonest.
class Vocabulary {
 public:
  static constexpr int32_t kUnknown = -1;

  Vocabulary() = default;
  // From ToTensor. Weights go by its numbers, so counting only adds strings after these.
  explicit Vocabulary(const Tensor& tensor);

  // Holds four times `max_size` strings at most, by forgetting the rarest when it has more. The
  // counts of those near the limit are then estimates.
  void Count(std::string_view word, int64_t max_size);
  // Numbers the commonest first, and those of equal count by their bytes.
  void KeepCommonest(int64_t min_count, int64_t max_size);

  int32_t size() const { return static_cast<int32_t>(ends_.size()); }
  int32_t Find(std::string_view word) const { return cells_[CellOf(word)]; }
  std::string_view operator[](int32_t number) const {
    const size_t start = number == 0 ? 0 : ends_[number - 1] + 1;
    return std::string_view(text_).substr(start, ends_[number] - start);
  }

  // U8: the strings in order, each followed by a zero. It views this vocabulary.
  Tensor ToTensor() const { return {ElementType::kU8, {std::ssize(text_)}, text_.data()}; }

 private:
  size_t CellOf(std::string_view word) const;
  void Append(std::string_view word);

  // One block of text and an open-addressed table take a third of the memory and time of a map.
  std::string text_;
  std::vector<size_t> ends_;
  std::vector<int64_t> counts_;
  std::vector<int32_t> cells_ = std::vector<int32_t>(16, kUnknown);
  int32_t loaded_ = 0;  // How many of the first strings keep their numbers.
};

// The same in every version, since models that hash their words depend on it.
uint64_t HashWord(std::string_view word);

}  // namespace paddle_lite
