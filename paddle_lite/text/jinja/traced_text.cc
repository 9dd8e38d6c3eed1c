#include "paddle_lite/text/jinja/traced_text.h"

#include <algorithm>

#include "base/check.h"
#include "paddle_lite/text/jinja/step_limit.h"

namespace paddle_lite::jinja {

std::span<const TracedText::Run> TracedText::RunsFrom(size_t at) const {
  return {std::partition_point(runs_.begin(), runs_.end(),
                               [&](const Run& run) { return run.end <= at; }),
          runs_.end()};
}

void TracedText::Append(std::string_view bytes, Origin origin) {
  if (bytes.empty()) return;
  if (size() + bytes.size() > kMaxBytes) Fail("a text may have at most {} MiB", kMaxBytes >> 20);
  SpendOnBytes(bytes.size());
  if (runs_.empty() || runs_.back().origin != origin)
    runs_.push_back({static_cast<uint32_t>(size()), 0, origin});
  bytes_ += bytes;
  runs_.back().end = static_cast<uint32_t>(size());
}

void TracedText::Append(const TracedText& other, size_t begin, size_t end) {
  for (const Run& run : other.RunsFrom(begin)) {
    const size_t first = std::max<size_t>(run.begin, begin);
    if (first >= end) break;
    Append(other.view().substr(first, std::min<size_t>(run.end, end) - first), run.origin);
  }
}

TracedText TracedText::Slice(size_t begin, size_t end) const {
  TracedText slice;
  slice.Append(*this, begin, end);
  return slice;
}

}  // namespace paddle_lite::jinja
