#include "paddle_lite/data/encoders/field_parser.h"

#include <cmath>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kListOpeners = "[({";
constexpr std::string_view kListClosers = "])}";
constexpr std::string_view kItemEnds = ", \t\r\n])}";

// Removes a quoted string from the front of `text`. Python's escapes are rewritten as JSON's, so
// that the JSON library can decode them.
std::optional<std::string> TakeQuotedItem(std::string_view& text) {
  std::string json = "\"";
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0]) {
      text.remove_prefix(at + 1);
      const Json item = TryParseJson(json + '"');
      if (!item.is_string()) break;
      return std::string(Trim(item.get_ref<const std::string&>()));
    }
    const bool is_escape = text[at] == '\\' && at + 1 < text.size();
    const char c = text[is_escape ? ++at : at];
    if (c == '"' || (is_escape && c != '\'')) json += '\\';
    json += is_escape && c == 'x' ? std::string_view("u00") : std::string_view(&c, 1);
  }
  return std::nullopt;
}

std::optional<std::string> TakeNumberItem(std::string_view& text) {
  const std::string_view item = text.substr(0, text.find_first_of(kItemEnds));
  text.remove_prefix(item.size());
  return ParseExactly<double>(item) ? std::optional(std::string(item)) : std::nullopt;
}

}  // namespace

std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column) {
  const std::optional<double> value = ParseExactly<double>(text);
  if (value && std::isfinite(static_cast<float>(*value))) return value;
  if (IsMissingValue(text)) return std::nullopt;
  Fail("{}: expected a number, got \"{:.60}\"{}", column.Describe(), text,
       value ? ", which is infinite or too large for a float"
             : "; for words, use `category`, and for numbers with separators or signs, `numbers`");
}

std::optional<DateTime> ParseDate(const std::string& text, const ColumnRef& column) {
  const std::optional<DateTime> date = ParseDateTime(text);
  if (date || IsMissingValue(text)) return date;
  Fail("{}: expected a date, got \"{:.60}\"; write it as 2025-03-04 or 2025-03-04 14:30",
       column.Describe(), text);
}

RowTime ParseRowTime(const std::string& text, const ColumnRef& column) {
  const std::optional<double> number = ParseExactly<double>(text);
  if (number && std::isfinite(*number)) return {*number};
  const std::optional<DateTime> date = ParseDate(text, column);
  if (!date) Fail("{}: the time is missing", column.Describe());
  return {date->seconds(), date};
}

std::string AdviceOnMissingTarget(const ColumnRef& column, const Fields& row) {
  if (row.folder == nullptr || column.position > 0) return "";
  return "; to leave such rows out, set " +
         ReadingOption("skip_rows_without: " + JsonString(column.name));
}

std::optional<std::vector<std::string>> ParseListLiteral(std::string_view field) {
  if (field.find_first_of(kListOpeners) != 0) return std::nullopt;
  std::vector<std::string> items;
  int64_t depth = 0;
  do {
    if (kListOpeners.find(field[0]) != std::string_view::npos) {
      ++depth;
      field.remove_prefix(1);
    } else if (kItemEnds.find(field[0]) != std::string_view::npos) {
      depth -= kListClosers.find(field[0]) != std::string_view::npos ? 1 : 0;
      field.remove_prefix(1);
    } else {
      const bool is_quoted = field[0] == '\'' || field[0] == '"';
      const auto item = is_quoted ? TakeQuotedItem(field) : TakeNumberItem(field);
      if (!item || item->find('\0') != std::string::npos) return std::nullopt;
      if (!item->empty()) items.push_back(*item);
    }
  } while (depth > 0 && !field.empty());
  return depth == 0 && field.empty() ? std::optional(std::move(items)) : std::nullopt;
}

std::vector<std::string> SplitField(std::string_view field, char separator) {
  return SplitList(field, field.starts_with(kListMark) ? kListMark : separator);
}

std::vector<std::string> ReadList(std::string_view field, char separator) {
  auto items = ParseListLiteral(field);
  return items ? *std::move(items) : SplitField(field, separator);
}

}  // namespace paddle_lite
