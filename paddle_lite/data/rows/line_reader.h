#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "paddle_lite/io/input_file.h"

namespace paddle_lite {

// The limit on a line, and on a CSV field that spans lines.
inline constexpr size_t kMaxLineBytes = 4 << 20;

// "`quotes: false` in train_data or --data_options"
inline std::string ReadingOption(std::string_view option) {
  return "`" + std::string(option) + "` in train_data or --data_options";
}

// A text file's lines, in UTF-8 and without a byte-order mark. LF, CRLF and CR each end a line.
class LineReader {
 public:
  LineReader(const std::filesystem::path& path, const std::string& encoding);

  const std::string& name() const { return file_.name(); }
  // Of the line that Next gave last, from 1.
  int64_t number() const { return number_; }

  // The line, with its ending. Returns false at the end of the file.
  bool Next(std::string& line);
  // The line that Next would give after `ahead` others, or null past the end.
  const std::string* Peek(size_t ahead);

  // Throws "file:line: message".
  [[noreturn]] void FailAt(int64_t line, std::string_view message) const;

 private:
  bool ReadLine(std::string& line);
  bool Refill();

  InputFile file_;
  std::string encoding_;
  std::shared_ptr<void> converter_;  // Null for UTF-8.
  std::string unconverted_;
  std::string buffer_;
  size_t start_ = 0;  // Of what has not been read from the buffer.
  std::deque<std::string> peeked_;
  int64_t number_ = 0;
  int64_t lines_read_ = 0;  // Peeked ones included.
};

}  // namespace paddle_lite
