#include "paddle_lite/data/rows/format_readers.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/data/rows/json_fields.h"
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

// Python's json module writes NaN and Infinity, which are not valid JSON.
void ReplaceNanWithNull(std::string& json) {
  if (json.find("NaN") == std::string::npos && json.find("Infinity") == std::string::npos) return;
  JsonScanner scanner;
  std::string valid;
  for (std::string_view rest = json; !rest.empty();) {
    std::string_view piece = rest.substr(0, 1);
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!scanner.is_in_string() && rest.starts_with(word)) piece = word;
    }
    scanner.Feed(piece);
    valid += piece.size() > 1 ? "null" : piece;
    rest.remove_prefix(piece.size());
  }
  json = std::move(valid);
}

class JsonReader : public RowReader {
 public:
  JsonReader(LineReader source, std::vector<ColumnRef> columns, const DataConfig& options,
             std::function<LineReader()> reopen)
      : RowReader(std::move(source)),
        columns_(std::move(columns)),
        row_(options.decimal_comma()),
        reopen_(std::move(reopen)) {
    if (lines().is_in_memory()) {
      for (ColumnRef& column : columns_) shape_.Add(column);
    }
    // A row that lacks a lone text, a prompt or a label is more likely a mistake.
    const auto is_input = [](const ColumnRef& column) {
      return !column.is_label && !column.is_optional && !column.keeps_spaces && !column.is_json;
    };
    const bool is_table = std::ranges::count_if(columns_, is_input) > 1;
    for (const ColumnRef& column : columns_) {
      may_be_absent_.push_back(column.position == 0 && column.alternative.empty() &&
                               ((is_table && is_input(column)) || column.is_verbatim ||
                                column.may_be_absent || column.type != CellType::kText ||
                                FoldCase(column.name) == FoldCase(options.skip_rows_without())));
    }
    is_array_ = lines().StartsWith("[");
    if (is_array_) lines().AlsoBreakAfter('}');
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!(is_array_ ? ReadArrayElement() : ReadLineOrObject())) return false;
    try {
      ReplaceNanWithNull(object_);
      Json row = ParseJson(object_);
      if (!row.is_object() && lines().is_in_memory()) {
        row = shape_.AsObject(std::move(row));
        object_ = row.dump();
      }
      row_.Assign(row, object_);
      AllowAbsentKeys();
      row_.Read(columns_, fields);
      CopyVerbatim(fields);
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
    return true;
  }

  std::vector<std::string> ColumnNames() const override {
    // One more than a table may have, which bounds the memory.
    constexpr size_t kMostKeys = 10'001;
    std::vector<std::string> names;
    std::set<std::string> known;
    const auto add_keys_of = [&](const std::string& object) {
      for (auto& [name, value] : MembersAsWritten(object)) {
        if (known.insert(name).second) names.push_back(std::move(name));
      }
    };
    if (!reopen_) {
      add_keys_of(object_);
      return names;
    }
    JsonReader all(reopen_(), {}, {}, nullptr);
    for (std::vector<std::string> none; names.size() < kMostKeys && all.Next(none);)
      add_keys_of(all.object_);
    return names;
  }

  std::vector<std::pair<std::string, std::string>> Members() const override {
    const auto members = MembersAsWritten(object_);
    return {members.begin(), members.end()};
  }

 private:
  // Makes each column optional that this row lacks and another row has.
  void AllowAbsentKeys() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      ColumnRef& column = columns_[i];
      if (!may_be_absent_[i] || column.is_optional) continue;
      if (!row_.Has(column.name) && !all_keys_) all_keys_ = ColumnNames();
      column.is_optional = row_.Has(column.name) || NameIndex(*all_keys_).Contains(column.name);
    }
  }

  // Parsing would turn 1.50 into 1.5, round an id of many digits, and sort an object's keys.
  void CopyVerbatim(std::vector<std::string>& fields) const {
    const auto is_copied = [](const ColumnRef& each) { return each.is_verbatim || each.is_json; };
    if (std::ranges::none_of(columns_, is_copied)) return;
    const auto members = MembersAsWritten(object_);
    NameIndex names;
    for (const auto& [name, value] : members) names.Add(name);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!is_copied(columns_[i])) continue;
      const std::optional<size_t> at = names.Find(columns_[i].name);
      if (!at || members[*at].second.starts_with('"')) continue;
      if (columns_[i].is_json) {
        const std::string_view written = members[*at].second;
        if (written.starts_with('[') || written.starts_with('{')) fields[i] = written;
        continue;
      }
      fields[i] = kJsonMark;
      fields[i] += members[*at].second;
      // These can only be layout, since a string cannot have them unescaped.
      std::erase_if(fields[i], [](char c) { return c == '\n' || c == '\r'; });
    }
  }

  // Only a lone brace starts an object of several lines. So a truncated line of JSON Lines is
  // reported at once, and does not swallow the lines after it.
  bool ReadLineOrObject() {
    if (!StartRow(object_)) return false;
    if (Trim(object_) != "{") return true;
    IgnoreBlankLines();
    ReadRestOfObject();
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

  std::vector<ColumnRef> columns_;
  RowShape shape_;  // Only for rows in memory.
  JsonFields row_;
  std::function<LineReader()> reopen_;
  std::vector<bool> may_be_absent_;  // For each column.
  std::optional<std::vector<std::string>> all_keys_;
  bool is_array_ = false;
  bool has_rows_ = false;
  std::string object_;  // The text of the current row.
  std::string piece_;
};

}  // namespace

std::unique_ptr<RowReader> OpenJson(LineReader lines, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns,
                                    std::function<LineReader()> reopen) {
  return std::make_unique<JsonReader>(std::move(lines), columns, options, std::move(reopen));
}

}  // namespace paddle_lite
