#include "paddle_lite/data/rows/csv_reader.h"

#include <csv.h>

#include <algorithm>
#include <optional>

#include "math/check.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// libcsv, fed a line at a time. It is strict, since otherwise an unclosed quote swallows the file.
class CsvParser {
 public:
  CsvParser(char separator, bool quotes) : separator_(separator), quotes_(quotes) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, separator);

    csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
    csv_set_blk_size(&parser_, 1 << 16);
  }
  ~CsvParser() { csv_free(&parser_); }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;

  // Returns false on a misplaced quote.
  bool Feed(std::string_view line) {
    if (std::exchange(row_ended_, false)) {
      count_ = 0;
      // Where no field starts with a quote, one inside a field can only be text: 5" screen.
      csv_set_quote(&parser_, quotes_ && HasQuotedField(line) ? '"' : '\0');
    }
    return csv_parse(&parser_, line.data(), line.size(), OnField, OnRowEnd, this) == line.size();
  }
  // For a last line that has no ending. Returns false inside quotes.
  bool Finish() { return csv_fini(&parser_, OnField, OnRowEnd, this) == 0; }

  bool row_ended() const { return row_ended_; }
  std::span<const std::string> fields() const { return std::span(fields_).first(count_); }
  // A field with the white space that its quotes enclose.
  const std::string& untrimmed(size_t index) const { return untrimmed_[index]; }

 private:
  bool HasQuotedField(std::string_view line) const {
    for (size_t at = 0; (at = line.find('"', at)) != std::string_view::npos; ++at) {
      const size_t before = line.substr(0, at).find_last_not_of(' ');
      if (before == std::string_view::npos || line[before] == separator_) return true;
    }
    return false;
  }

  static void OnField(void* text, size_t size, void* erased) {
    auto& self = *static_cast<CsvParser*>(erased);
    if (self.count_ == self.fields_.size()) {
      self.fields_.emplace_back();
      self.untrimmed_.emplace_back();
    }
    const std::string_view field(static_cast<const char*>(text), size);
    self.untrimmed_[self.count_] = field;
    self.fields_[self.count_++] = Trim(field);
  }
  static void OnRowEnd(int /*ending*/, void* erased) {
    static_cast<CsvParser*>(erased)->row_ended_ = true;
  }

  char separator_;
  bool quotes_;
  csv_parser parser_{};
  std::vector<std::string> fields_;
  std::vector<std::string> untrimmed_;  // Reused from row to row.
  size_t count_ = 0;
  bool row_ended_ = true;
};

bool AreBlank(std::span<const std::string> fields) {
  return std::ranges::all_of(fields, &std::string::empty);
}

// Empty if the line is blank, or its quotes do not fit the separator.
std::vector<std::string> SplitLine(std::string_view line, char separator, bool quotes) {
  CsvParser parser(separator, quotes);
  if (!parser.Feed(line)) return {};
  parser.Finish();  // The row may go on in the next line; the fields so far still tell.
  if (AreBlank(parser.fields())) return {};
  return {parser.fields().begin(), parser.fields().end()};
}

// One way to read a line as the header.
struct HeaderGuess {
  char separator = ',';
  int64_t columns_named = 0;
  size_t field_count = 0;
  bool has_rival = false;  // Whether another separator splits the line too.

  // Text has commas in it far more often than tabs.
  auto Rank() const {
    return std::tuple(columns_named, field_count > 1 && separator == '\t', field_count);
  }
};

HeaderGuess GuessHeader(std::string_view line, const DataConfig& options,
                        const std::vector<ColumnRef>& columns) {
  HeaderGuess best;
  int splitting = 0;
  for (const char separator :
       options.has_separator() ? options.separator() : std::string(",;\t|")) {
    std::vector<std::string> names = SplitLine(line, separator, options.quotes());
    for (std::string& name : names) name = FoldCase(name);
    const auto is_named = [&](const ColumnRef& column) {
      return column.position == 0 && std::ranges::count(names, FoldCase(column.name)) > 0;
    };
    const HeaderGuess guess{separator, std::ranges::count_if(columns, is_named), names.size()};
    if (guess.Rank() > best.Rank()) best = guess;
    splitting += names.size() > 1 ? 1 : 0;
  }
  best.has_rival = splitting > 1 && best.separator != '\t';
  return best;
}

class CsvReader : public RowReader {
 public:
  CsvReader(LineReader source, const DataConfig& options, const std::vector<ColumnRef>& columns,
            const Notice& notice)
      : RowReader(std::move(source)) {
    for (const ColumnRef& column : columns) keeps_spaces_.push_back(column.keeps_spaces);
    std::vector<ColumnRef> required = columns;
    std::erase_if(required, [](const ColumnRef& column) { return column.is_optional; });
    parser_.emplace(SkipToHeader(options, required, notice), options.quotes());
    if (!ReadRow()) return;
    first_row_.assign(parser_->fields().begin(), parser_->fields().end());
    has_header_ = options.header();
    row_waits_ = !has_header_;
    try {
      for (const ColumnRef& column : columns) indices_.push_back(IndexOf(column));
    } catch (const Error& error) {
      FailAtRow(fmt::format("{} (if this line is a title, set {})", error.what(),
                            ReadingOption("skip_lines: 1")));
    }
    if (!options.has_header() && std::ranges::count(required, 0, &ColumnRef::position) == 0) {
      notice(fmt::format("{}: line {} is taken for the header; if it is data, set {}",
                         lines().name(), lines().number(), ReadingOption("header: false")));
    }
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!std::exchange(row_waits_, false) && !ReadRow()) return false;
    const std::span<const std::string> row = parser_->fields();
    if (row.size() != first_row_.size()) {
      FailAtRow(fmt::format(
          "column {}: expected {} fields as in the first row, got {}{}",
          std::min(row.size(), first_row_.size()) + 1, first_row_.size(), row.size(),
          row.size() > first_row_.size() ? "; a field that holds the separator needs double quotes"
                                         : ""));
    }
    if (has_header_ && row.size() > 1 && std::ranges::equal(row, first_row_)) {
      FailAtRow("the header stands here again; instead of joining files, list them with commas");
    }
    fields.resize(indices_.size());
    for (size_t i = 0; i < indices_.size(); ++i) {
      fields[i].clear();
      if (indices_[i])
        fields[i] = keeps_spaces_[i] ? parser_->untrimmed(*indices_[i]) : row[*indices_[i]];
    }
    return true;
  }

 private:
  std::optional<size_t> IndexOf(const ColumnRef& column) const {
    if (column.is_optional &&
        (column.position > std::ssize(first_row_) || (!has_header_ && column.position == 0)))
      return std::nullopt;
    Require(has_header_ || column.position > 0,
            "without a header, {} has to be given by its position", column.Describe());
    Require(column.position <= std::ssize(first_row_), "there is no {}: the last is column {}",
            column.Describe(), first_row_.size());
    if (column.position > 0) return column.position - 1;
    return FindColumn(first_row_, column);
  }

  // The header is the first line that names the most of the wanted columns. Returns its separator.
  char SkipToHeader(const DataConfig& options, const std::vector<ColumnRef>& columns,
                    const Notice& notice) {
    const auto named = options.header() ? std::ranges::count(columns, 0, &ColumnRef::position) : 0;
    HeaderGuess best;
    std::vector<std::string> first_fields;
    size_t header = 0;
    for (size_t ahead = 0; ahead < kLinesSearchedForHeader && lines().Peek(ahead) != nullptr;
         ++ahead) {
      const HeaderGuess guess = GuessHeader(*lines().Peek(ahead), options, columns);
      if (best.field_count == 0)
        first_fields = SplitLine(*lines().Peek(ahead), guess.separator, options.quotes());
      // Below a first line that fills all its columns, one name is more likely a value than a
      // header.
      const bool is_in_table = guess.columns_named == 1 && guess.field_count > 1 &&
                               guess.field_count == first_fields.size() &&
                               std::ranges::none_of(first_fields, &std::string::empty);
      if (best.field_count == 0 || (guess.columns_named > best.columns_named && !is_in_table)) {
        best = guess;
        header = ahead;
      }
      if (best.field_count > 0 && best.columns_named >= named) break;
    }
    if (best.field_count == 0) return options.has_separator() ? options.separator()[0] : ',';
    bool has_title = false;
    for (std::string line; header > 0 && lines().Next(line); --header) {
      has_title = has_title || line.find_first_not_of(",;\t| \r\n") != std::string::npos;
    }
    if (has_title) {
      notice(fmt::format("{}: the header is on line {}; what stands above it is not read",
                         lines().name(), lines().number() + 1));
    }
    if (named == 0 && best.has_rival) {
      lines().FailAt(lines().number() + 1,
                     "more than one character could separate the fields; set " +
                         ReadingOption("separator: \";\""));
    }
    // With one column there is no separator, and so a comma in it is text.
    return best.field_count == 1 && !options.has_separator() && named > 0 ? kListMark
                                                                          : best.separator;
  }

  bool ReadRow() {
    while (StartRow(line_)) {
      for (size_t bytes = line_.size();; bytes += line_.size()) {
        if (!parser_->Feed(line_)) FailOnQuote("a double quote is out of place");
        if (parser_->row_ended()) break;
        if (bytes > kMaxLineBytes)
          FailOnQuote(fmt::format("a quote is still open after {} bytes, the limit of a row",
                                  kMaxLineBytes));
        if (lines().Next(line_)) continue;
        if (!parser_->Finish()) FailOnQuote("a quote is never closed");
        break;
      }
      // In a table of one column, "" is how an empty value is told from a blank line.
      if (!AreBlank(parser_->fields()) || (first_row_.size() == 1 && Trim(line_) == R"("")"))
        return true;
      CountBlankRow();
    }
    return false;
  }

  [[noreturn]] void FailOnQuote(std::string_view problem) const {
    FailAtRow(fmt::format(
        "column {}: {}. Enclose the field in quotes and double those inside it, or set {}",
        parser_->fields().size() + 1, problem, ReadingOption("quotes: false")));
  }

  std::optional<CsvParser> parser_;
  std::string line_;
  std::vector<std::string> first_row_;
  std::vector<std::optional<size_t>> indices_;
  std::vector<bool> keeps_spaces_;  // For each wanted column.
  bool has_header_ = false;
  bool row_waits_ = false;  // Whether the row that was read to count the fields is data.
};

}  // namespace

bool HasCsvHeader(std::string_view line, const DataConfig& options,
                  const std::vector<ColumnRef>& columns) {
  return GuessHeader(line, options, columns).columns_named == std::ssize(columns);
}

std::unique_ptr<RowReader> OpenCsv(LineReader lines, const DataConfig& options,
                                   const std::vector<ColumnRef>& columns, const Notice& notice) {
  return std::make_unique<CsvReader>(std::move(lines), options, columns, notice);
}

}  // namespace paddle_lite
