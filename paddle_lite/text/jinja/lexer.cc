#include "paddle_lite/text/jinja/lexer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite::jinja {
namespace {

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

bool IsNameByte(char c) {
  return IsDecimalDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

// Jinja reads every line break as \n, and drops one at the very end.
std::string WithPlainLineBreaks(std::string_view source) {
  std::string plain;
  for (size_t at = 0; at < source.size(); ++at) {
    if (!source.substr(at).starts_with("\r\n")) plain += source[at] == '\r' ? '\n' : source[at];
  }
  if (plain.ends_with('\n')) plain.pop_back();
  return plain;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(WithPlainLineBreaks(source)) {}

  std::vector<Lexeme> Run() {
    while (at_ < source_.size()) {
      size_t tag = source_.find('{', at_);
      while (tag < source_.size() && source_[tag + 1] != '{' && source_[tag + 1] != '%' &&
             source_[tag + 1] != '#')
        tag = source_.find('{', tag + 1);
      ReadTextUpTo(std::min(tag, source_.size()));
      if (at_ < source_.size()) ReadTag();
    }
    Add(Lexeme::Kind::kEnd, "the end");
    return std::move(lexemes_);
  }

 private:
  char Peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  bool Take(std::string_view text) {
    if (!std::string_view(source_).substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void SkipSpaces() { at_ = subwords::SkipWhiteSpace(source_, at_); }

  int Line() {
    for (; counted_ < at_; ++counted_) line_ += source_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  void Add(Lexeme::Kind kind, std::string text) {
    lexemes_.push_back({kind, std::move(text), Line()});
  }

  // The tag that follows decides what becomes of the white space at the text's end.
  void ReadTextUpTo(size_t tag) {
    const size_t begin = std::exchange(at_, tag);
    std::string_view text = std::string_view(source_).substr(begin, tag - begin);
    const size_t spaces = subwords::SkipWhiteSpaceBack(text, text.size());
    if (Peek(2) == '-') {
      text = text.substr(0, spaces);
    } else if (Peek() == '{' && Peek(1) != '{' && Peek(2) != '+') {
      const size_t line_start = text.rfind('\n') + 1;
      if (spaces <= line_start && (line_start > 0 || begin == 0 || source_[begin - 1] == '\n'))
        text = text.substr(0, line_start);
    }
    if (!text.empty()) Add(Lexeme::Kind::kText, std::string(text));
  }

  // Takes the end of a tag whose closing mark is such as "%}", and the white space that it removes.
  bool TakeTagEnd(std::string_view mark) {
    const char sign = Peek();
    const size_t start = at_;
    if (sign == '-' || (sign == '+' && mark != "}}")) ++at_;
    if (!Take(mark)) {
      at_ = start;
      return false;
    }
    if (sign == '-') SkipSpaces();
    if (sign == '%' || sign == '#') Take("\n");
    return true;
  }

  // Moves past the opening of a statement and the word, if that is all that the statement has.
  bool TakeLoneWord(std::string_view word) {
    const size_t start = at_;
    at_ += Peek(2) == '-' || Peek(2) == '+' ? 3 : 2;
    SkipSpaces();
    if (Take(word)) {
      SkipSpaces();
      if (Peek() == '%' ? Peek(1) == '}'
                        : (Peek() == '-' || Peek() == '+') && Peek(1) == '%' && Peek(2) == '}')
        return true;
    }
    at_ = start;
    return false;
  }

  void ReadRaw() {
    if (!Take("%}")) TakeTagEnd("%}");
    const int line = Line();
    const size_t begin = at_;
    for (size_t tag = begin;; tag += 2) {
      at_ = tag = source_.find("{%", tag);
      Require(tag != std::string::npos, "line {}: raw has no endraw", line);
      if (!TakeLoneWord("endraw")) continue;
      const size_t end = std::exchange(at_, begin);
      ReadTextUpTo(tag);
      at_ = end;
      TakeTagEnd("%}");
      return;
    }
  }

  void ReadTag() {
    const char kind = Peek(1);
    const int line = Line();
    if (kind == '%' && TakeLoneWord("raw")) return ReadRaw();
    at_ += Peek(2) == '-' || Peek(2) == '+' ? 3 : 2;
    if (kind == '#') {
      for (; !TakeTagEnd("#}"); ++at_)
        Require(at_ < source_.size(), "line {}: the comment is not closed", line);
      return;
    }
    const std::string mark = kind == '{' ? "}}" : "%}";
    Add(kind == '{' ? Lexeme::Kind::kOutputStart : Lexeme::Kind::kStatementStart, {'{', kind});
    for (int open_braces = 0;;) {
      SkipSpaces();
      Require(at_ < source_.size(), "line {}: the tag is not closed", line);
      if (open_braces <= 0 && TakeTagEnd(mark)) break;
      if (Peek() == '{') ++open_braces;
      if (Peek() == '}') --open_braces;
      ReadLexeme();
    }
    lexemes_.push_back({Lexeme::Kind::kTagEnd, mark, lexemes_.back().line});
  }

  void ReadLexeme() {
    const size_t start = at_;
    if (Peek() == '\'' || Peek() == '"') return ReadString();
    if (IsDecimalDigit(Peek())) return ReadNumeral();
    while (IsNameByte(Peek())) ++at_;
    if (at_ > start) return Add(Lexeme::Kind::kName, source_.substr(start, at_ - start));
    if (!(Take("==") || Take("!=") || Take("<=") || Take(">=") || Take("//") || Take("**")))
      subwords::NextCharacter(source_, at_);
    Add(Lexeme::Kind::kSymbol, source_.substr(start, at_ - start));
  }

  void ReadNumeral() {
    const size_t start = at_;
    const auto skip_digits = [&] {
      while (IsDecimalDigit(Peek()) || (Peek() == '_' && IsDecimalDigit(Peek(1)))) ++at_;
    };
    skip_digits();
    const size_t integer_end = at_;
    if (source_[start - 1] != '.') {  // In rows.0.1, both numbers are indexes.
      if (Peek() == '.' && IsDecimalDigit(Peek(1)) && Take(".")) skip_digits();
      const size_t mark_size = Peek(1) == '+' || Peek(1) == '-' ? 2 : 1;
      if ((Peek() == 'e' || Peek() == 'E') && IsDecimalDigit(Peek(mark_size))) at_ += mark_size;
      skip_digits();
    }
    std::string digits = source_.substr(start, at_ - start);
    std::erase(digits, '_');
    Add(at_ == integer_end ? Lexeme::Kind::kInteger : Lexeme::Kind::kFloat, std::move(digits));
  }

  void ReadString() {
    const int line = Line();
    const char quote = source_[at_++];
    std::string text;
    while (!Take({&quote, 1})) {
      Require(at_ < source_.size(), "line {}: the string is not closed", line);
      if (Take("\\")) {
        ReadEscape(text);
      } else {
        text += source_[at_++];
      }
    }
    Add(Lexeme::Kind::kString, std::move(text));
  }

  // As in Python, a backslash that starts no escape stands for itself.
  void ReadEscape(std::string& text) {
    constexpr std::string_view kLetters = "ntrabfv\\'\"";
    constexpr std::string_view kMeanings = "\n\t\r\a\b\f\v\\'\"";
    if (Take("\n")) return;
    if (const size_t index = kLetters.find(Peek()); index != std::string_view::npos) {
      text += kMeanings[index];
      ++at_;
      return;
    }
    const bool is_octal = Peek() >= '0' && Peek() <= '7';
    size_t count = 3;
    if (Take("x")) {
      count = 2;
    } else if (Take("u")) {
      count = 4;
    } else if (Take("U")) {
      count = 8;
    } else if (!is_octal) {
      Require(Peek() != 'N', "line {}: the escape \\N is not supported", Line());
      text += '\\';
      return;
    }
    const char* first = source_.data() + at_;
    uint32_t code = 0;
    const char* end = std::from_chars(first, first + std::min(count, source_.size() - at_), code,
                                      is_octal ? 8 : 16)
                          .ptr;
    Require((is_octal || end == first + count) && code <= 0x10FFFF && (code >> 11) != 0x1B,
            "line {}: the escape gives no character", Line());
    at_ += end - first;
    subwords::AppendCharacter(code, text);
  }

  std::string source_;
  size_t at_ = 0;
  size_t counted_ = 0;  // The line breaks before this byte are in line_.
  int line_ = 1;
  std::vector<Lexeme> lexemes_;
};

}  // namespace

std::vector<Lexeme> SplitIntoLexemes(std::string_view source) { return Lexer(source).Run(); }

}  // namespace paddle_lite::jinja
