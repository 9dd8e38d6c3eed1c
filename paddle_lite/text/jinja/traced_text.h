#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite::jinja {

// Where a byte came from. The caller numbers its own sources from 0.
using Origin = int32_t;
inline constexpr Origin kFromTemplate = -1;
// Any other text that the template did not spell out, such as a number or the punctuation of JSON.
inline constexpr Origin kFromData = -2;

// UTF-8 text that knows the origin of each of its bytes.
class TracedText {
 public:
  struct Run {
    uint32_t begin;
    uint32_t end;
    Origin origin;
  };

  static constexpr size_t kMaxBytes = 16 << 20;

  TracedText() = default;
  TracedText(std::string_view bytes, Origin origin) { Append(bytes, origin); }

  std::string_view view() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  // They cover the text, and neighbours differ in origin.
  std::span<const Run> runs() const { return runs_; }
  Origin OriginAt(size_t at) const { return RunsFrom(at).front().origin; }
  // The run that has the byte, and those after it.
  std::span<const Run> RunsFrom(size_t at) const;

  // These spend steps, and throw if the text would pass kMaxBytes.
  void Append(std::string_view bytes, Origin origin);
  void Append(const TracedText& other, size_t begin = 0, size_t end = kMaxBytes);
  TracedText Slice(size_t begin, size_t end = kMaxBytes) const;

 private:
  std::string bytes_;
  std::vector<Run> runs_;
};

}  // namespace paddle_lite::jinja
