#include "paddle_lite/batching/split_parts.h"

#include <algorithm>

namespace paddle_lite {
namespace {

// The keys of the samples that are still in the training part, from which cuts are chosen.
class Cuts {
 public:
  Cuts(const std::vector<SplitKey>& keys, const std::vector<Part>& parts) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (parts[i] == Part::kTrain) sorted_.push_back(keys[i].first);
    }
    std::ranges::sort(sorted_);
  }

  // A key with about that share of the samples before it, and if possible with some on each side.
  double At(double share) const {
    if (share <= 0) return -INFINITY;
    if (share >= 1 || sorted_.empty()) return INFINITY;
    const auto at = static_cast<size_t>(share * static_cast<double>(sorted_.size()));
    const auto second = std::ranges::upper_bound(sorted_, sorted_.front());
    return second == sorted_.end() ? INFINITY : std::max(sorted_[at], *second);
  }

 private:
  std::vector<double> sorted_;
};

// By time, the data has one block more than there are folds, and each fold trains on the blocks
// before its own.
void SetBlockAside(SplitKind kind, const std::vector<SplitKey>& keys, const Fold& fold,
                   std::vector<Part>& parts) {
  const int extra = kind == SplitKind::kByTime ? 1 : 0;
  const Cuts cuts(keys, parts);
  const double begin = cuts.At(static_cast<double>(fold.index + extra) / (fold.count + extra));
  const double end = cuts.At(static_cast<double>(fold.index + extra + 1) / (fold.count + extra));
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].first >= begin && keys[i].last < end) {
      parts[i] = Part::kTest;
    } else if (kind == SplitKind::kByTime && keys[i].last >= begin) {
      parts[i] = Part::kNone;
    }
  }
}

}  // namespace

void SetAsideInOrder(SplitKind kind, const std::vector<SplitKey>& keys, const Holdout& holdout,
                     std::vector<Part>& parts) {
  parts.resize(keys.size(), Part::kTrain);
  if (holdout.fold.count > 0) return SetBlockAside(kind, keys, holdout.fold, parts);
  const double cut = Cuts(keys, parts).At(1 - holdout.share);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == Part::kTrain && keys[i].last >= cut)
      parts[i] = keys[i].first >= cut ? Part::kValidation : Part::kNone;
  }
}

}  // namespace paddle_lite
