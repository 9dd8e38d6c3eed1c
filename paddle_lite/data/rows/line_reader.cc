#include "paddle_lite/data/rows/line_reader.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "math/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

LineReader::LineReader(const std::filesystem::path& path, const std::string& encoding)
    : file_(path), encoding_(encoding) {
  if (FoldCase(encoding) == "utf-8") return;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  Require(reinterpret_cast<intptr_t>(converter) != -1,
          "{}: unknown encoding \"{}\"; `iconv -l` lists them", name(), encoding);
  converter_ = {converter, iconv_close};
}

void LineReader::FailAt(int64_t line, std::string_view message) const {
  Fail("{}:{}: {}", name(), line, message);
}

bool LineReader::Next(std::string& line) {
  if (!peeked_.empty()) {
    line = std::move(peeked_.front());
    peeked_.pop_front();
  } else if (!ReadLine(line)) {
    return false;
  }
  ++number_;
  return true;
}

const std::string* LineReader::Peek(size_t ahead) {
  for (std::string line; peeked_.size() <= ahead; peeked_.push_back(line)) {
    if (!ReadLine(line)) return nullptr;
  }
  return &peeked_[ahead];
}

bool LineReader::ReadLine(std::string& line) {
  size_t length = 0;
  for (bool more = true;; more = Refill()) {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    length = std::find_if(rest.begin() + length, rest.end(),
                          [](char c) { return c == '\n' || c == '\r'; }) -
             rest.begin();
    if (length > kMaxLineBytes)
      FailAt(lines_read_ + 1, fmt::format("a line may have at most {} bytes", kMaxLineBytes));
    if (more && length + 1 >= rest.size()) continue;  // A CR's LF may be yet to come.
    if (rest.empty()) return false;
    line = rest.substr(0, length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
    break;
  }
  start_ += line.size();
  if (++lines_read_ == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.find('\0') != std::string::npos || !IsValidUtf8(line)) {
    FailAt(lines_read_,
           "expected UTF-8 text without zero bytes; for another encoding, such as UTF-16, set " +
               ReadingOption("encoding: \"windows-1252\""));
  }
  return true;
}

bool LineReader::Refill() {
  constexpr size_t kBlockBytes = 1 << 16;
  buffer_.erase(0, std::exchange(start_, 0));
  if (!converter_) return file_.Append(kBlockBytes, buffer_) > 0;

  const bool more = file_.Append(kBlockBytes, unconverted_) > 0;
  std::string converted(4 * unconverted_.size(), '\0');
  char* from = unconverted_.data();
  char* to = converted.data();
  size_t from_left = unconverted_.size();
  size_t to_left = converted.size();
  // A character that the end of the block cuts in two waits for the next block.
  const bool failed =
      iconv(converter_.get(), &from, &from_left, &to, &to_left) == static_cast<size_t>(-1) &&
      (errno != EINVAL || !more);
  buffer_.append(converted.data(), to);
  if (failed)
    FailAt(lines_read_ + 1 + std::ranges::count(buffer_, '\n'),
           "the text is not in the encoding " + encoding_);
  unconverted_.erase(0, unconverted_.size() - from_left);
  return more;
}

}  // namespace paddle_lite
