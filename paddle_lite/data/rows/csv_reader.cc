#include "paddle_lite/data/rows/format_readers.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/check.h"
#include "paddle_lite/data/rows/csv_layout.h"
#include "paddle_lite/data/rows/csv_parser.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

class CsvReader : public RowReader {
 public:
  CsvReader(LineReader source, const ReadOptions& options, const std::vector<ColumnRef>& columns,
            const Notice& notice)
      : RowReader(std::move(source)),
        parser_(SkipToHeader(lines(), options, columns, notice), options.config.quotes()),
        has_header_(options.config.header()),
        are_quotes_set_(options.config.has_quotes()),
        are_quotes_off_by_inheritance_(!options.config.quotes() &&
                                       !options.explicit_config.has_quotes()),
        notice_about_quotes_(notice),
        columns_(columns) {
    if (!ReadRow()) return;
    first_row_.assign(parser_.fields().begin(), parser_.fields().end());
    is_first_row_pending_ = !has_header_;
    SetLeadingBlankRows(has_header_ ? 0 : row_line() - 1 - options.config.skip_lines());
    try {
      NameIndex names(first_row_);
      for (const ColumnRef& column : columns) indices_.push_back(IndexOf(column, names));
    } catch (const Error& error) {
      const bool may_be_title = std::ranges::count(first_row_, "") + 1 == std::ssize(first_row_);
      FailAtRow(!may_be_title
                    ? error.what()
                    : fmt::format("{} (if this line is a title, set {})", error.what(),
                                  ReadingOption(fmt::format("skip_lines: {}", row_line()))));
    }
    if (!options.config.has_header() && CountNamedColumns(columns) == 0) {
      notice(fmt::format("{}: line {} is taken for the header; if it is data, set {}", name(),
                         row_line(), ReadingOption("header: false")));
    }
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!std::exchange(is_first_row_pending_, false) && !ReadRow()) return false;
    const std::span<const std::string> row = parser_.fields();
    if (row.size() != first_row_.size()) {
      FailAtRow(fmt::format(
          "column {}: expected {} fields as in the first row, got {}{}",
          std::min(row.size(), first_row_.size()) + 1, first_row_.size(), row.size(),
          row.size() > first_row_.size() ? "; a field that holds the separator needs double quotes"
                                         : ""));
    }
    if (has_header_ && row.size() > 1 && std::ranges::equal(row, first_row_)) {
      FailAtRow(
          "the header is repeated here; instead of concatenating files, list their paths "
          "with commas between them");
    }
    fields.resize(indices_.size());
    for (size_t i = 0; i < indices_.size(); ++i) {
      fields[i].clear();
      if (!indices_[i]) continue;
      fields[i] = columns_[i].keeps_spaces ? parser_.untrimmed(*indices_[i]) : row[*indices_[i]];
      if (columns_[i].marks_empty && fields[i].empty()) fields[i] = kEmptyMark;
      if (are_quotes_off_by_inheritance_ && fields[i].starts_with('"') &&
          fields[i].ends_with('"')) {
        WarnAboutQuotes(
            "double quotes are read as text, as in the training data; if they enclose "
            "fields, set " +
            ReadingOption("quotes: true"));
      }
    }
    return true;
  }

  std::vector<std::string> ColumnNames() const override {
    return has_header_ ? first_row_ : std::vector<std::string>();
  }

  std::vector<std::pair<std::string, std::string>> Members() const override {
    std::vector<std::pair<std::string, std::string>> members;
    for (size_t i = 0; has_header_ && i < first_row_.size(); ++i)
      members.emplace_back(first_row_[i], JsonString(parser_.fields()[i]));
    return members;
  }

  bool MayBeEuropean() const override {
    return parser_.separator() != ',' && parser_.separator() != kListMark;
  }

  bool IsAtTotal() override {
    if (first_row_.size() < 2 || !IsCalledTotal(parser_.fields())) return false;
    for (size_t ahead = 0; ahead < kLinesSearchedForHeader; ++ahead) {
      const std::string* line = lines().Peek(ahead);
      if (line == nullptr) return true;
      const size_t start = line->find_first_not_of(",;\t|\" \r\n");
      if (start == std::string::npos) continue;
      const std::string_view rest = std::string_view(*line).substr(start);
      if (!IsSummaryName(rest.substr(0, rest.find_first_of(",;\t|\"\r\n")))) break;
    }
    return false;
  }

 private:
  std::optional<size_t> IndexOf(const ColumnRef& column, NameIndex& names) const {
    if (column.position > 0) {
      if (column.position <= std::ssize(first_row_)) return column.position - 1;
      if (column.is_optional) return std::nullopt;
      Fail("there is no {}: the last is column {}", column.Describe(), first_row_.size());
    }
    if (column.IsOptionalAmong(names)) return has_header_ ? names.Find(column.name) : std::nullopt;
    if (!has_header_)
      Fail("without a header, {} has to be chosen with `position`", column.Describe());
    return names.At(column.NameAmong(names));
  }

  bool ReadRow() {
    while (StartRow(line_)) {
      ParseRow();
      // In a table of one column, a line with "" is an empty value and not a blank row.
      if (!parser_.is_row_blank() || (first_row_.size() == 1 && Trim(line_) == R"("")"))
        return true;
      CountBlankRow();
    }
    return false;
  }

  // Parses `line_`, and further lines for as long as a quoted field goes on.
  void ParseRow() {
    bool is_each_line_a_row = true;
    for (size_t bytes = line_.size();; bytes += line_.size()) {
      if (!parser_.Feed(line_)) FailOnQuote("a double quote is out of place");
      if (parser_.row_ended() && lines().number() == row_line()) return;
      is_each_line_a_row = is_each_line_a_row && CouldBeRow(line_);
      if (parser_.row_ended()) break;
      if (bytes > kMaxLineBytes) {
        FailOnQuote(
            fmt::format("a quote is still open after {} bytes, the limit of a row", kMaxLineBytes));
      }
      if (lines().Next(line_)) continue;
      if (!parser_.Finish()) FailOnQuote("a quote is never closed");
      break;
    }
    if (is_each_line_a_row && !are_quotes_set_ && lines().number() > row_line()) OnJoinedRows();
  }

  bool CouldBeRow(std::string_view line) const {
    return Trim(line).empty() ||
           std::ranges::count(line, parser_.separator()) + 1 == std::ssize(first_row_);
  }

  // One row's text may start with a quote and a later row's end with one, which reads as a single
  // quoted field. Real fields hardly ever have tabs in just that pattern, but often have commas.
  void OnJoinedRows() {
    const std::string problem = fmt::format(
        "double quotes join lines {} to {} into one row, though each could be a row by itself. If "
        "the quotes are text, set {}; if they enclose a field, set `quotes: true`",
        row_line(), lines().number(), ReadingOption("quotes: false"));
    if (parser_.separator() == '\t' && first_row_.size() > 1) FailAtRow(problem);
    WarnAboutQuotes(problem);
  }

  void WarnAboutQuotes(std::string_view problem) {
    if (!notice_about_quotes_) return;
    std::exchange(notice_about_quotes_,
                  nullptr)(fmt::format("{}:{}: {}", name(), row_line(), problem));
  }

  [[noreturn]] void FailOnQuote(std::string_view problem) const {
    FailAtRow(fmt::format(
        "column {}: {}. Enclose the field in quotes and double those inside it, or set {}",
        parser_.fields().size() + 1, problem, ReadingOption("quotes: false")));
  }

  CsvParser parser_;
  bool has_header_;
  bool are_quotes_set_;
  bool are_quotes_off_by_inheritance_;
  Notice notice_about_quotes_;  // Null once it has been used.
  std::vector<ColumnRef> columns_;
  std::string line_;
  std::vector<std::string> first_row_;
  std::vector<std::optional<size_t>> indices_;  // Where each wanted column is in a row.
  bool is_first_row_pending_ = false;           // Without a header, the first row is data too.
};

}  // namespace

std::unique_ptr<RowReader> OpenCsv(LineReader lines, const ReadOptions& options,
                                   const std::vector<ColumnRef>& columns, const Notice& notice) {
  return std::make_unique<CsvReader>(std::move(lines), options, columns, notice);
}

}  // namespace paddle_lite
