#include "paddle_lite/data/rows/row_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "math/check.h"
#include "math/suggestion.h"
#include "paddle_lite/data/rows/csv_reader.h"
#include "paddle_lite/data/rows/window_reader.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/mapped_file.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kLabelPrefix = "__label__";

// One text a line, among whose words those that start with `__label__` are its labels.
class TextLineReader : public RowReader {
 public:
  TextLineReader(LineReader lines, std::vector<ColumnRef> columns)
      : RowReader(std::move(lines)), columns_(std::move(columns)) {}

  bool Next(std::vector<std::string>& fields) override {
    if (!StartRow(line_)) return false;
    labels_.clear();
    for (size_t at = 0; (at = line_.find(kLabelPrefix, at)) != std::string::npos;) {
      if (at > 0 && line_[at - 1] != ' ' && line_[at - 1] != '\t') {
        ++at;
        continue;
      }
      const size_t end = std::min(line_.find_first_of(" \t\r\n", at), line_.size());
      labels_ += kListMark;
      labels_.append(line_, at + kLabelPrefix.size(), end - at - kLabelPrefix.size());
      line_.erase(at, end - at);
    }
    fields.resize(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].is_label && !columns_[i].is_optional && labels_.empty()) {
        FailAtRow(fmt::format("expected a word that starts with __label__, or a CSV file with {}",
                              columns_[i].Describe()));
      }
      fields[i] = columns_[i].is_label ? labels_
                                       : Trim(columns_[i].is_optional ? std::string_view() : line_);
    }
    return true;
  }

 private:
  std::vector<ColumnRef> columns_;
  std::string line_;
  std::string labels_;
};

class JsonLinesReader : public RowReader {
 public:
  JsonLinesReader(LineReader lines, std::vector<ColumnRef> columns, bool decimal_comma)
      : RowReader(std::move(lines)), columns_(std::move(columns)), decimal_comma_(decimal_comma) {}

  bool Next(std::vector<std::string>& fields) override {
    if (!StartRow(line_)) return false;
    try {
      CheckJsonLimits(line_);
      const auto row = nlohmann::json::parse(line_);
      Require(row.is_object(), "expected a JSON object on each line, got {}", row.type_name());
      fields.assign(columns_.size(), "");
      for (size_t i = 0; i < columns_.size(); ++i)
        AppendValue(Find(row, columns_[i]), columns_[i], 0, fields[i]);
    } catch (const nlohmann::json::exception& error) {
      const std::string_view cause = error.what();
      FailAtRow(fmt::format("expected a JSON object on each line: {}",
                            cause.substr(cause.find(' ') + 1, 200)));
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
    return true;
  }

 private:
  static const nlohmann::json& Find(const nlohmann::json& row, const ColumnRef& column) {
    static const nlohmann::json kAbsent;
    if (column.is_optional && column.position > 0) return kAbsent;
    Require(column.position == 0, "JSON has no {}; its columns go by name", column.Describe());
    if (const auto found = row.find(column.name); found != row.end()) return *found;
    std::vector<std::string> keys;
    for (const auto& [key, value] : row.items()) keys.push_back(key);
    const std::optional<size_t> index = FindColumn(keys, column);
    return index ? row[keys[*index]] : kAbsent;
  }

  // Lists within lists are flattened.
  void AppendValue(const nlohmann::json& value, const ColumnRef& column, int depth,
                   std::string& field) const {
    constexpr int kMaxDepth = 8;
    Require(!value.is_object() && depth <= kMaxDepth,
            "{}: expected text, a number or a list, got {}", column.Describe(),
            value.is_object() ? "an object" : "lists nested too deeply");
    if (value.is_array()) {
      for (const nlohmann::json& item : value) AppendValue(item, column, depth + 1, field);
      return;
    }
    Require(depth == 0 || !value.is_null(), "{}: expected a list without null", column.Describe());
    if (depth > 0 && !column.keeps_spaces) field += kListMark;
    if (column.keeps_spaces && !field.empty()) field += ' ';  // A list of words becomes one text.
    if (value.is_string()) {
      const std::string_view text = value.get_ref<const std::string&>();
      field += column.keeps_spaces ? text : Trim(text);
      Require(field.find('\0') == std::string::npos, "{}: expected text without NUL characters",
              column.Describe());
    } else if (!value.is_null()) {
      std::string number = value.dump();
      if (decimal_comma_) std::ranges::replace(number, '.', ',');  // JSON's are never written so.
      field += number;
    }
  }

  std::vector<ColumnRef> columns_;
  bool decimal_comma_;
  std::string line_;
};

// The columns that a file must have. One that two layers read counts once.
std::vector<ColumnRef> Distinct(const std::vector<ColumnRef>& columns) {
  std::vector<ColumnRef> distinct;
  for (const ColumnRef& column : columns) {
    if (!column.is_optional && std::ranges::none_of(distinct, [&](const ColumnRef& each) {
          return each.IsSameAs(column);
        }))
      distinct.push_back(column);
  }
  return distinct;
}

// In prose, a space follows a comma.
bool LooksLikeFields(std::string_view line) {
  const size_t at = line.find_first_of(",;\t|");
  return at != std::string_view::npos && at + 1 < line.size() && line[at + 1] != ' ';
}

DataConfig::Format ChooseFormat(const std::string& ending, LineReader& lines,
                                const DataConfig& options, const std::vector<ColumnRef>& columns,
                                const Notice& notice) {
  if (options.format() != DataConfig::AUTO) return options.format();
  if (ending == ".csv" || ending == ".tsv") return DataConfig::CSV;
  if (ending == ".jsonl" || ending == ".ndjson" || ending == ".json") return DataConfig::JSON_LINES;
  size_t blank = 0;
  while (blank < kLinesSearchedForHeader && lines.Peek(blank) != nullptr &&
         Trim(*lines.Peek(blank)).empty())
    ++blank;
  const std::string_view first = lines.Peek(blank) != nullptr ? Trim(*lines.Peek(blank)) : "";
  if (first.starts_with('{') && nlohmann::json::accept(first)) return DataConfig::JSON_LINES;
  if (first.find(kLabelPrefix) != std::string::npos) return DataConfig::LINES;
  const bool is_one_text = columns.size() == 1 && !columns[0].is_label && columns[0].position <= 1;
  if (!is_one_text) return DataConfig::CSV;

  // Lines of text and a table can look alike, so a guess that may be wrong is told.
  if (HasCsvHeader(first, options, columns)) {
    notice(fmt::format("{}: the first line is taken for a table's header; if it is text, set {}",
                       lines.name(), ReadingOption("format: LINES")));
    return DataConfig::CSV;
  }
  for (size_t ahead = 0; ahead < kLinesSearchedForHeader && lines.Peek(ahead) != nullptr; ++ahead) {
    if (!LooksLikeFields(Trim(*lines.Peek(ahead)))) continue;
    notice(fmt::format("{}: each whole line is taken as {}; for a table, set {}", lines.name(),
                       columns[0].Describe(), ReadingOption("format: CSV")));
    break;
  }
  return DataConfig::LINES;
}

}  // namespace

std::string ColumnRef::Describe() const {
  return position > 0 ? fmt::format("column {}", position) : fmt::format("column \"{}\"", name);
}

bool RowReader::StartRow(std::string& line) {
  for (; lines_.Next(line); CountBlankRow()) {
    if (Trim(line).empty()) continue;
    if (row_line_ > 0) blank_rows_ += blank_rows_pending_;
    blank_rows_pending_ = 0;
    row_line_ = lines_.number();
    return true;
  }
  return false;
}

size_t FindColumn(const std::vector<std::string>& names, const std::string& wanted) {
  std::vector<size_t> found;
  for (const bool exactly : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (exactly ? names[i] == wanted : FoldCase(Trim(names[i])) == FoldCase(wanted))
        found.push_back(i);
    }
    if (!found.empty()) break;
  }
  if (found.empty()) Fail("there is no column \"{}\"{}", wanted, Suggest(wanted, names));
  Require(found.size() == 1, "columns {} and {} are both called \"{}\"; choose one by its position",
          found[0] + 1, found.back() + 1, wanted);
  return found[0];
}

std::optional<size_t> FindColumn(const std::vector<std::string>& names, const ColumnRef& column) {
  const auto matches = [&](const std::string& name) {
    return name == column.name || FoldCase(Trim(name)) == FoldCase(column.name);
  };
  if (column.is_optional && std::ranges::none_of(names, matches)) return std::nullopt;
  return FindColumn(names, column.name);
}

bool HasTextEnding(const std::filesystem::path& path) {
  static const std::set<std::string> kEndings = {".csv",  ".tsv",   ".txt",
                                                 ".json", ".jsonl", ".ndjson"};
  return path == "-" || kEndings.contains(FileEnding(path));
}

std::unique_ptr<RowReader> OpenRows(const std::filesystem::path& path, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns, const Notice& notice) {
  const std::string ending = FileEnding(path);
  Require(ending != ".xlsx" && ending != ".xls" && ending != ".ods" && ending != ".parquet" &&
              ending != ".zip",
          "{}: cannot read {} files; save the table as CSV", path.string(), ending);
  LineReader lines(path, options.encoding());
  for (std::string skipped; lines.number() < options.skip_lines() && lines.Next(skipped);) {
  }
  // A model brings these two from its training data, where its user may not think of them.
  if (lines.number() > 0)
    notice(fmt::format("{}: reading starts at line {}, as skip_lines says", lines.name(),
                       lines.number() + 1));
  if (options.has_encoding())
    notice(fmt::format("{}: its encoding is taken to be {}", lines.name(), options.encoding()));
  if (std::ranges::any_of(columns,
                          [](const ColumnRef& column) { return column.windows.tokens > 0; }))
    return OpenWindows(std::move(lines), columns);
  const DataConfig::Format format = ChooseFormat(ending, lines, options, Distinct(columns), notice);
  if (format == DataConfig::CSV) return OpenCsv(std::move(lines), options, columns, notice);
  if (format == DataConfig::JSON_LINES) {
    return std::make_unique<JsonLinesReader>(std::move(lines), columns, options.decimal_comma());
  }
  const auto texts = std::ranges::count(Distinct(columns), false, &ColumnRef::is_label);
  Require(texts <= 1,
          "{}: a line holds one text, but the model reads {} columns; use CSV or JSON Lines",
          lines.name(), texts);
  return std::make_unique<TextLineReader>(std::move(lines), columns);
}

}  // namespace paddle_lite
