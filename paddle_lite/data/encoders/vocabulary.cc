#include "paddle_lite/data/encoders/vocabulary.h"

#include <xxhash.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/check.h"

namespace paddle_lite {

uint64_t HashWord(std::string_view word) { return XXH3_64bits(word.data(), word.size()); }

Vocabulary::Vocabulary(const Tensor& tensor) {
  std::string_view text(tensor.data, tensor.bytes());
  Require(tensor.type == ElementType::kU8 && (text.empty() || text.back() == '\0'),
          "expected a vocabulary of U8 strings that each end in a zero");
  for (size_t end = 0; !text.empty(); text.remove_prefix(end + 1)) {
    end = text.find('\0');
    Append(text.substr(0, end));
  }
  loaded_ = size();
}

size_t Vocabulary::FindSlot(std::string_view word) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = HashWord(word) & mask;
  while (slots_[slot] != kUnknown && (*this)[slots_[slot]] != word) slot = (slot + 1) & mask;
  return slot;
}

void Vocabulary::Append(std::string_view word) {
  Require(size() < INT32_MAX / 2, "a vocabulary may have at most {} entries", INT32_MAX / 2);
  slots_[FindSlot(word)] = size();
  text_ += word;
  ends_.push_back(text_.size());
  text_ += '\0';
  if (2 * ends_.size() < slots_.size()) return;
  slots_.assign(2 * slots_.size(), kUnknown);
  for (int32_t number = 0; number < size(); ++number) slots_[FindSlot((*this)[number])] = number;
}

int32_t Vocabulary::Count(std::string_view word, int64_t max_size, int64_t times) {
  counts_.resize(size());
  if (const int32_t number = Find(word); number != kUnknown) {
    counts_[number] += times;
    return number;
  }
  constexpr int64_t kAlwaysCounted = 100'000;
  if (size() - loaded_ >= std::max(4 * max_size, kAlwaysCounted))
    KeepCommonest(1, (size() + loaded_) / 2);
  Append(word);
  counts_.push_back(times);
  return size() - 1;
}

void Vocabulary::MergeCounts(std::span<const int32_t> groups) {
  counts_.resize(size());
  std::vector<int32_t> heirs(size(), kUnknown);
  for (int32_t number = 0; number < size(); ++number) {
    int32_t& heir = heirs[groups[number]];
    if (heir == kUnknown || (heir >= loaded_ && counts_[number] > counts_[heir])) heir = number;
  }
  for (int32_t number = 0; number < size(); ++number) {
    if (const int32_t heir = heirs[groups[number]]; heir != number)
      counts_[heir] += std::exchange(counts_[number], 0);
  }
}

void Vocabulary::KeepCommonest(int64_t min_count, int64_t max_size,
                               const std::function<std::string_view(int32_t)>& sort_key) {
  if (size() == loaded_) return;
  std::vector<int32_t> order;
  for (int32_t number = 0; number < size(); ++number) {
    if (number < loaded_ || counts_[number] >= min_count) order.push_back(number);
  }
  std::ranges::sort(std::span(order).subspan(loaded_), {}, [&](int32_t number) {
    return std::pair(-counts_[number], sort_key ? sort_key(number) : (*this)[number]);
  });
  order.resize(std::clamp<int64_t>(max_size, loaded_, std::ssize(order)));
  Vocabulary kept;
  kept.loaded_ = loaded_;
  for (const int32_t number : order) {
    kept.Append((*this)[number]);
    kept.counts_.push_back(counts_[number]);
  }
  *this = std::move(kept);
}

}  // namespace paddle_lite
