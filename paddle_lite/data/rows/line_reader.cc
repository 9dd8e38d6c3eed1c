#include "paddle_lite/data/rows/line_reader.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

bool HasLineEnding(std::string_view line) { return line.ends_with('\n') || line.ends_with('\r'); }

}  // namespace

LineReader::LineReader(const std::filesystem::path& path, const std::string& encoding,
                       OnIdle on_idle)
    : file_(std::in_place, path, std::move(on_idle)) {
  SetEncoding(encoding);
}

void LineReader::SetEncoding(const std::string& encoding) {
  encoding_ = encoding;
  converter_ = nullptr;
  if (FoldCase(encoding) == "utf-8") return;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  Require(reinterpret_cast<intptr_t>(converter) != -1,
          "{}: unknown encoding \"{}\"; `iconv -l` lists them", name(), encoding);
  converter_ = {converter, iconv_close};
}

// It takes only bytes that a mark could start with, so that it never waits for a pipe's next line.
void LineReader::ReadByteOrderMark() {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, const char*>, 5> kMarks = {
      {{kByteOrderMark, "UTF-8"},
       {"\xFF\xFE\0\0"sv, "UTF-32"},
       {"\0\0\xFE\xFF"sv, "UTF-32"},
       {"\xFF\xFE", "UTF-16"},
       {"\xFE\xFF", "UTF-16"}}};
  for (const auto& [mark, encoding] : kMarks) {
    while (unconverted_.size() < mark.size() && mark.starts_with(unconverted_) &&
           file_->AppendAvailable(1, unconverted_) > 0) {
    }
    if (!unconverted_.starts_with(mark)) continue;
    SetEncoding(encoding);
    break;
  }
  if (!converter_) buffer_ = std::exchange(unconverted_, "");
}

void LineReader::FailAt(int64_t line, std::string_view message) const {
  Fail("{}{}{}: {}", name(), place_mark(), line, message);
}

bool LineReader::Next(std::string& line) {
  if (!peeked_.empty()) {
    line = std::move(peeked_.front());
    peeked_.pop_front();
  } else if (!ReadLine(line)) {
    return false;
  }
  if (!std::exchange(is_inside_line_, !HasLineEnding(line))) ++number_;
  return true;
}

const std::string* LineReader::Peek(size_t ahead) {
  for (std::string line; peeked_.size() <= ahead; peeked_.push_back(line)) {
    if (!ReadLine(line)) return nullptr;
  }
  return &peeked_[ahead];
}

bool LineReader::StartsWith(std::string_view prefix) {
  constexpr std::string_view kIgnored = " \t\r\n\xEF\xBB\xBF";  // With a byte-order mark's bytes.
  std::string start;
  const auto take = [&](char c) {
    if (start.size() < prefix.size() && kIgnored.find(c) == std::string_view::npos) start += c;
  };
  for (const std::string& line : peeked_) std::ranges::for_each(line, take);
  for (size_t at = 0; start != prefix && prefix.starts_with(start) && at < kMaxLineBytes; ++at) {
    while (start_ + at == buffer_.size()) {
      if (!Refill()) return false;
    }
    take(buffer_[start_ + at]);
  }
  return start == prefix;
}

bool LineReader::ReadLine(std::string& line) {
  if (memory_) {
    if (lines_ended_ == std::ssize(memory_->rows)) return false;
    line.assign(memory_->rows[lines_ended_++]).push_back('\n');
    return true;
  }
  const auto is_break = [extra = extra_break_](char c) {
    return c == '\n' || c == '\r' || c == extra;
  };
  size_t length = 0;
  for (bool more = true;; more = Refill()) {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    length = std::find_if(rest.begin() + length, rest.end(), is_break) - rest.begin();
    if (length > kMaxLineBytes)
      FailAt(lines_ended_ + 1, fmt::format("a line may have at most {} bytes", kMaxLineBytes));
    // A final CR may be the first half of a CRLF.
    if (more && (length == rest.size() || rest.substr(length) == "\r")) continue;
    if (rest.empty()) return false;
    line = rest.substr(0, length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
    break;
  }
  start_ += line.size();
  // Files that were concatenated have a byte-order mark on later lines too.
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  // UTF-16 shows on the first line, so a zero byte further down is damage.
  if (lines_ended_ > 0 && line.find('\0') != std::string::npos)
    FailAt(lines_ended_ + 1, "expected text, but this line has a zero byte; remove it");
  if (line.find('\0') != std::string::npos || !IsValidUtf8(line)) {
    FailAt(lines_ended_ + 1,
           fmt::format("expected {} text without zero bytes; if the file has another encoding, "
                       "name it, as with {}",
                       encoding_, ReadingOption("encoding: \"windows-1252\"")));
  }
  if (HasLineEnding(line)) ++lines_ended_;
  return true;
}

bool LineReader::Refill() {
  constexpr size_t kBlockBytes = 1 << 16;
  if (memory_) return false;
  if (!std::exchange(is_started_, true)) {
    ReadByteOrderMark();
    if (!buffer_.empty()) return true;
  }
  buffer_.erase(0, std::exchange(start_, 0));
  if (!converter_) return file_->AppendAvailable(kBlockBytes, buffer_) > 0;

  const bool more = file_->AppendAvailable(kBlockBytes, unconverted_) > 0;
  std::string converted(4 * unconverted_.size(), '\0');
  char* from = unconverted_.data();
  char* to = converted.data();
  size_t from_left = unconverted_.size();
  size_t to_left = converted.size();
  // EINVAL means that the block ends inside a character, whose rest comes with the next block.
  const bool failed =
      iconv(converter_.get(), &from, &from_left, &to, &to_left) == static_cast<size_t>(-1) &&
      (errno != EINVAL || !more);
  buffer_.append(converted.data(), to);
  if (failed) {
    FailAt(lines_ended_ + 1 + std::ranges::count(buffer_, '\n'),
           "the text is not in the encoding " + encoding_);
  }
  unconverted_.erase(0, unconverted_.size() - from_left);
  return more;
}

}  // namespace paddle_lite
