#include "paddle_lite/data/rows/json_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "math/check.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Tracks strings and braces in JSON that comes piece by piece. Parsing checks the rest later.
class JsonScanner {
 public:
  bool is_in_string() const { return is_in_string_; }

  // Returns true if the object is closed at the end of `piece`.
  bool Feed(std::string_view piece) {
    for (const char c : piece) {
      if (std::exchange(is_escaped_, false)) continue;
      if (c == '"') is_in_string_ = !is_in_string_;
      is_escaped_ = is_in_string_ && c == '\\';
      if (!is_in_string_ && (c == '{' || c == '}')) depth_ += c == '{' ? 1 : -1;
    }
    return depth_ <= 0;
  }

 private:
  int64_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

// Python's json module writes a missing number as NaN, which is not valid JSON.
void ReplaceNanWithNull(std::string& json) {
  constexpr std::string_view kNan = "NaN";
  if (json.find(kNan) == std::string::npos) return;
  JsonScanner scanner;
  std::string valid;
  for (std::string_view rest = json; !rest.empty();) {
    const bool is_nan = !scanner.is_in_string() && rest.starts_with(kNan);
    const std::string_view piece = rest.substr(0, is_nan ? kNan.size() : 1);
    scanner.Feed(piece);
    valid += is_nan ? "null" : piece;
    rest.remove_prefix(piece.size());
  }
  json = std::move(valid);
}

class JsonReader : public RowReader {
 public:
  JsonReader(LineReader source, std::vector<ColumnRef> columns, bool decimal_comma)
      : RowReader(std::move(source)), columns_(std::move(columns)), decimal_comma_(decimal_comma) {
    is_array_ = lines().StartsWith("[");
    if (is_array_) lines().AlsoBreakAfter('}');
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!(is_array_ ? ReadArrayElement() : ReadLineOrObject())) return false;
    try {
      CheckJsonLimits(object_);
      ReplaceNanWithNull(object_);
      const auto row = nlohmann::json::parse(object_);
      Require(row.is_object(), "expected a JSON object for each row, got {}", row.type_name());
      keys_.Clear();
      values_.clear();
      for (const auto& [key, value] : row.get_ref<const nlohmann::json::object_t&>()) {
        keys_.Add(key);
        values_.push_back(&value);
      }
      fields.assign(columns_.size(), "");
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (const std::optional<size_t> key = FindKey(columns_[i]))
          AppendValue(*values_[*key], columns_[i], 0, fields[i]);
      }
    } catch (const nlohmann::json::exception& error) {
      const std::string_view cause = error.what();
      FailAtRow(fmt::format("expected a JSON object for each row: {}",
                            cause.substr(cause.find(' ') + 1, 200)));
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
    return true;
  }

 private:
  // Only a lone brace starts an object of several lines. So a truncated line of JSON Lines is
  // reported at once, and does not swallow the lines after it.
  bool ReadLineOrObject() {
    if (!StartRow(object_)) return false;
    if (Trim(object_) == "{") ReadRestOfObject();
    return true;
  }

  bool ReadArrayElement() {
    std::string punctuation;  // What stands between the last object and the next.
    size_t brace = std::string::npos;
    while (brace == std::string::npos && punctuation.size() <= 2 && lines().Next(object_)) {
      brace = object_.find('{');
      for (const char c : std::string_view(object_).substr(0, brace)) {
        if (!Trim({&c, 1}).empty()) punctuation += c;
      }
    }
    MarkRowStart();
    if (brace == std::string::npos && punctuation == (has_rows_ ? "]" : "[]")) {
      is_array_ = false;  // The file has ended, and a further call finds no line.
      return false;
    }
    if (punctuation.size() <= 1 && brace == std::string::npos)
      FailAtRow("the file is cut short: its JSON array is never closed");
    if (brace == std::string::npos || punctuation != (has_rows_ ? "," : "[")) {
      FailAtRow(
          fmt::format("expected one JSON array of objects with commas between them, got {:.40}",
                      punctuation + (brace == std::string::npos ? "" : "{")));
    }
    has_rows_ = true;
    object_.erase(0, brace);
    ReadRestOfObject();
    return true;
  }

  void ReadRestOfObject() {
    JsonScanner scanner;
    for (bool is_closed = scanner.Feed(object_); !is_closed && lines().Next(piece_);) {
      is_closed = scanner.Feed(piece_);
      object_ += piece_;
      if (object_.size() > kMaxLineBytes)
        FailAtRow(
            fmt::format("a JSON object is one row, and may have at most {} bytes", kMaxLineBytes));
    }
  }

  std::optional<size_t> FindKey(const ColumnRef& column) {
    if (column.is_optional) return column.position > 0 ? std::nullopt : keys_.Find(column.name);
    if (column.position > 0) Fail("JSON has no {}; choose its columns by name", column.Describe());
    return keys_.At(column.name);
  }

  // Nested lists are flattened.
  void AppendValue(const nlohmann::json& value, const ColumnRef& column, int depth,
                   std::string& field) const {
    constexpr int kMaxDepth = 8;
    if (value.is_object()) {
      Fail(
          "{}: expected text, a number or a list, got an object; from pandas, save with "
          "to_json(orient=\"records\")",
          column.Describe());
    }
    if (depth > kMaxDepth)
      Fail("{}: lists may be nested at most {} deep", column.Describe(), kMaxDepth);
    if (value.is_array()) {
      for (const nlohmann::json& item : value) AppendValue(item, column, depth + 1, field);
      return;
    }
    if (depth > 0 && value.is_null()) Fail("{}: expected a list without null", column.Describe());
    if (depth > 0 && !column.keeps_spaces) field += kListMark;
    if (column.keeps_spaces && !field.empty()) field += ' ';  // A list of words becomes one text.
    if (value.is_string()) {
      const std::string_view text = value.get_ref<const std::string&>();
      if (text.find('\0') != std::string::npos)
        Fail("{}: expected text without NUL characters", column.Describe());
      field += column.keeps_spaces ? text : Trim(text);
    } else if (!value.is_null()) {
      std::string number = value.dump();
      // The encoders will expect a decimal comma, which JSON's numbers never have.
      if (decimal_comma_) std::ranges::replace(number, '.', ',');
      field += number;
    }
  }

  std::vector<ColumnRef> columns_;
  bool decimal_comma_;
  bool is_array_ = false;
  bool has_rows_ = false;
  std::string object_;  // The text of the current row.
  std::string piece_;
  NameIndex keys_;
  std::vector<const nlohmann::json*> values_;  // In the order of `keys_`.
};

}  // namespace

std::unique_ptr<RowReader> OpenJson(LineReader lines, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns) {
  return std::make_unique<JsonReader>(std::move(lines), columns, options.decimal_comma());
}

}  // namespace paddle_lite
