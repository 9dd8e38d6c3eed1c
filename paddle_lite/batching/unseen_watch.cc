#include "paddle_lite/batching/unseen_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/escape.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxUnseenValueBytes = 60;
constexpr size_t kUnseenNoticeWordingBytes = 256;

}  // namespace

UnseenWatch::UnseenWatch(const Node& node, Notice on_notice)
    : node_(&node), on_notice_(std::move(on_notice)) {
  first_value_.reserve(kMaxUnseenValueBytes);
  if (on_notice_) {
    notice_.reserve(kMaxEscapeBytes * (node.place.size() + kMaxUnseenValueBytes) +
                    kUnseenNoticeWordingBytes);
  }
}

void UnseenWatch::Add(int64_t sample, std::string_view field, int64_t count) {
  if (std::exchange(count_, count_ + count) > 0) return;
  size_t end = std::min(field.size(), kMaxUnseenValueBytes);
  while (end > 0 && end < field.size() && (field[end] & 0xC0) == 0x80) --end;  // Keeps UTF-8 whole.
  first_sample_ = sample;
  first_value_ = field.substr(0, end);
}

UnseenValues UnseenWatch::Report() {
  if (on_notice_ && notice_.empty()) {
    AppendEscaped(node_->place, KeepLayout::kNothing, notice_);
    fmt::format_to(std::back_inserter(notice_),
                   ": {} values count as unseen in training, the first in sample {}: \"", count_,
                   first_sample_);
    AppendEscaped(first_value_, KeepLayout::kNothing, notice_);
    notice_ += "\"; this note is not repeated for later batches";
    // Predictors on many threads share one callback, which need not be thread-safe.
    static std::recursive_mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    on_notice_(notice_);
  }
  return {node_->name(), count_, first_sample_, first_value_};
}

}  // namespace paddle_lite
