// Python's operations on strings. Each byte of a result keeps its origin.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

bool IsSpace(char32_t code);
// Takes linear time, whatever the needle is.
size_t FindText(std::string_view text, std::string_view needle, size_t from = 0);
size_t FindLastText(std::string_view text, std::string_view needle);

// `replace` is called for each character in turn. An empty result keeps the character.
TracedText ReplaceCharacters(const TracedText& text,
                             const std::function<std::string(char32_t)>& replace);
// Gives markup. A value that is markup already stays as it is.
Value EscapeHtml(const Value& value);

enum class Case : uint8_t {
  kLower,
  kUpper,
  kCapitalized,
  kTitle,      // Each letter that follows no letter is a capital, as in Python.
  kWordTitle,  // Each one after a space, a hyphen or an opening bracket is, as in Jinja's filter.
};
TracedText ChangeCase(const TracedText& text, Case wanted);

// `characters` is a string of those to remove, or none for white space.
TracedText Strip(const TracedText& text, const Value& characters, bool at_start = true,
                 bool at_end = true);
// A separator that is none stands for runs of white space. A negative count has no limit.
List Split(const TracedText& text, const Value& separator, int64_t count);
List SplitFromEnd(const TracedText& text, const Value& separator, int64_t count);
List SplitLines(const TracedText& text, bool keeps_ends);
TracedText Join(const List& items, const TracedText& separator);
TracedText Replace(const TracedText& text, const Value& old, const TracedText& with, int64_t count);

// `format % values`, and format.format(arguments).
TracedText FormatWithPercent(const TracedText& format, const List& values);
TracedText FormatWithBraces(const TracedText& format, const Arguments& arguments);

}  // namespace paddle_lite::jinja
