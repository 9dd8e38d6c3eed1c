#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/io/input_file.h"

namespace paddle_lite {

// The limit on a line, and on a CSV row or a JSON object that spans lines.
inline constexpr size_t kMaxLineBytes = 4 << 20;

// For advice in messages: "`quotes: false` in train_data or --data_options".
inline std::string ReadingOption(std::string_view option) {
  return "`" + std::string(option) + "` in train_data or --data_options";
}

// Rows that came with a request, and not in a file. Each is one JSON value.
struct MemoryRows {
  std::string name;  // Of the option that gave them.
  std::vector<std::string> rows;
};

// Gives a text file's lines in UTF-8, without byte-order marks. A mark at its start declares its
// encoding, and otherwise `encoding` does. LF, CRLF and CR each end a line. It does not wait for
// input beyond the line that it is asked for, so it can sit behind a pipe.
class LineReader {
 public:
  LineReader(const std::filesystem::path& path, const std::string& encoding, OnIdle on_idle = {});
  // Each row is one line. They are numbered from 0, as are the items of the request's list.
  explicit LineReader(std::shared_ptr<const MemoryRows> memory)
      : memory_(std::move(memory)), number_(-1) {}

  bool is_in_memory() const { return memory_ != nullptr; }
  const std::string& name() const { return memory_ ? memory_->name : file_->name(); }
  // What stands between the name and a line's number, as in "a.csv:3" and "input 3".
  char place_mark() const { return memory_ ? ' ' : ':'; }
  // The number of the line that Next gave last, from 1.
  int64_t number() const { return number_; }

  // Gives the next line, with its line ending. Returns false at the end of the file.
  bool Next(std::string& line);
  // The line that Next would give after `ahead` others, or null past the end.
  const std::string* Peek(size_t ahead);
  // Whether the unread text starts with the ASCII characters of `prefix`, ignoring white space. It
  // works on lines of any length.
  bool StartsWith(std::string_view prefix);
  // From now on, Next also ends a piece of a line after each `mark`. A JSON array, which is often
  // one huge line, can then be read object by object.
  void AlsoBreakAfter(char mark) { extra_break_ = mark; }

  // Whether all that a pipe's writer has sent so far has been given.
  bool IsIdle() const {
    return file_ && peeked_.empty() && start_ == buffer_.size() && file_->IsIdle();
  }

  // Throws "file:line: message".
  [[noreturn]] void FailAt(int64_t line, std::string_view message) const;

 private:
  void SetEncoding(const std::string& encoding);
  void ReadByteOrderMark();
  bool ReadLine(std::string& line);
  bool Refill();

  std::optional<InputFile> file_;
  std::shared_ptr<const MemoryRows> memory_;  // In place of the file.
  std::string encoding_;
  std::shared_ptr<void> converter_;  // An iconv descriptor, or null for UTF-8.
  bool is_started_ = false;
  std::string unconverted_;
  std::string buffer_;
  size_t start_ = 0;  // Where the unread part of the buffer starts.
  char extra_break_ = '\n';
  std::deque<std::string> peeked_;
  int64_t number_ = 0;
  bool is_inside_line_ = false;  // Whether Next last gave a piece that did not end its line.
  int64_t lines_ended_ = 0;      // Including those that were only peeked at.
};

}  // namespace paddle_lite
