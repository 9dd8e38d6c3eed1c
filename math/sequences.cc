#include "math/sequences.h"

#include <algorithm>

namespace paddle_lite {

int64_t Sequences::CountLongerThan(int64_t steps) const {
  int64_t longer = 0;
  for (int64_t i = 0; i < count(); ++i)
    longer += host_offsets[i + 1] - host_offsets[i] > steps ? 1 : 0;
  return longer;
}

int64_t Sequences::Longest() const {
  int32_t longest = 0;
  for (int64_t i = 0; i < count(); ++i)
    longest = std::max(longest, host_offsets[i + 1] - host_offsets[i]);
  return longest;
}

int64_t Sequences::LongestWithPast() const {
  if (!pasts) return past + Longest();
  int64_t longest = 0;
  for (int64_t i = 0; i < count(); ++i)
    longest = std::max(longest, int64_t{host_pasts[i]} + host_offsets[i + 1] - host_offsets[i]);
  return longest;
}

void op::CheckSequences(const OperandCheck& check, const Sequences& sequences,
                        const Matrix& steps) {
  check.Is("offsets", sequences.offsets, 1, std::ssize(sequences.host_offsets), DType::kInt32);
  check.That(sequences.count() >= 0 && sequences.host_offsets[0] == 0 &&
                 std::ranges::is_sorted(sequences.host_offsets) &&
                 sequences.steps() == steps.rows(),
             "the offsets should be sorted, start at 0 and end at the number of steps");
  if (sequences.pasts) {
    check.Is("pasts", sequences.pasts, 1, sequences.count(), DType::kInt32);
    check.That(
        std::ssize(sequences.host_pasts) == sequences.count() &&
            std::ranges::all_of(sequences.host_pasts, [](int32_t past) { return past >= 0; }),
        "each sequence should have a past of at least 0 steps");
  }
}

void op::CheckPages(const OperandCheck& check, const Sequences& sequences, const KvPages& pages) {
  if (!pages.addresses)
    return check.That(sequences.past == 0 && !sequences.pasts, "past steps need a KV cache");
  check.Is("addresses", pages.addresses, sequences.count(), pages.addresses.cols(), DType::kInt64);
  check.That(sequences.past >= 0 &&
                 sequences.LongestWithPast() <= pages.addresses.cols() * KvPages::kTokens,
             "the pages should have room for the past and new steps");
}

}  // namespace paddle_lite
