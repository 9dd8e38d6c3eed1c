#include "math/sequences.h"

#include <algorithm>

#include "math/ops/operand_check.h"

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

void op::CheckSequences(const OperandCheck& check, const Sequences& sequences, const Matrix& steps,
                        const Matrix& history) {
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
  if (!history) return;
  check.That(!sequences.pasts, "a history needs sequences that all have the same past");
  check.That(
      sequences.history_rows == 0
          ? sequences.past == 0 && history.rows() == steps.rows()
          : sequences.past >= 0 && sequences.past + sequences.Longest() <= sequences.history_rows &&
                history.rows() == sequences.count() * sequences.history_rows,
      "the KV cache (history) should have a row for each past and new step of each sequence");
}

}  // namespace paddle_lite
