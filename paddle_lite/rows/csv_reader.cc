#include "paddle_lite/rows/csv_reader.h"

#include <csv.h>

#include <algorithm>
#include <optional>

#include "math/check.h"
#include "paddle_lite/files/text.h"

namespace paddle_lite {
namespace {

// libcsv, fed a line at a time. It is strict, since otherwise an unclosed quote swallows the file.
class CsvParser {
 public:
  CsvParser(char separator, bool quotes) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, separator);
    csv_set_quote(&parser_, quotes ? '"' : '\0');
    csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
    csv_set_blk_size(&parser_, 1 << 16);
  }
  ~CsvParser() { csv_free(&parser_); }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;

  // Returns false on a misplaced quote.
  bool Feed(std::string_view line) {
    if (std::exchange(row_ended_, false)) count_ = 0;
    return csv_parse(&parser_, line.data(), line.size(), OnField, OnRowEnd, this) == line.size();
  }
  // For a last line that has no ending. Returns false inside quotes.
  bool Finish() { return csv_fini(&parser_, OnField, OnRowEnd, this) == 0; }

  bool row_ended() const { return row_ended_; }
  std::span<const std::string> fields() const { return std::span(fields_).first(count_); }

 private:
  static void OnField(void* text, size_t size, void* erased) {
    auto& self = *static_cast<CsvParser*>(erased);
    if (self.count_ == self.fields_.size()) self.fields_.emplace_back();
    self.fields_[self.count_++] = size == 0 ? "" : Trim({static_cast<const char*>(text), size});
  }
  static void OnRowEnd(int /*ending*/, void* erased) {
    static_cast<CsvParser*>(erased)->row_ended_ = true;
  }

  csv_parser parser_{};
  std::vector<std::string> fields_;  // Reused from row to row.
  size_t count_ = 0;
  bool row_ended_ = false;
};

bool AreBlank(std::span<const std::string> fields) {
  return std::ranges::all_of(fields, &std::string::empty);
}

// One way to read a line as the header.
struct HeaderGuess {
  char separator = ',';
  int64_t columns_named = 0;
  size_t field_count = 0;

  bool Beats(const HeaderGuess& other) const {
    return std::tie(columns_named, field_count) > std::tie(other.columns_named, other.field_count);
  }
};

HeaderGuess GuessHeader(std::string_view line, const DataConfig& options,
                        const std::vector<ColumnRef>& columns) {
  HeaderGuess best;
  for (const char separator :
       options.has_separator() ? options.separator() : std::string(",;\t|")) {
    CsvParser parser(separator, options.quotes());
    if (!parser.Feed(line)) continue;
    parser.Finish();  // The row may go on in the next line; the fields so far still tell.
    if (AreBlank(parser.fields())) continue;
    std::vector<std::string> names;
    for (const std::string& field : parser.fields()) names.push_back(FoldCase(field));
    const HeaderGuess guess{separator,
                            std::ranges::count_if(columns,
                                                  [&](const ColumnRef& column) {
                                                    return column.position == 0 &&
                                                           std::ranges::count(
                                                               names, FoldCase(column.name)) > 0;
                                                  }),
                            names.size()};
    if (guess.Beats(best)) best = guess;
  }
  return best;
}

class CsvReader : public RowReader {
 public:
  CsvReader(LineReader source, const DataConfig& options, const std::vector<ColumnRef>& columns,
            const Notice& notice)
      : RowReader(std::move(source)) {
    parser_.emplace(SkipToHeader(options, columns, notice), options.quotes());
    if (!ReadRow()) return;
    const std::vector<std::string> names(parser_->fields().begin(), parser_->fields().end());
    row_waits_ = !options.header();
    field_count_ = names.size();
    try {
      for (const ColumnRef& column : columns) {
        Require(options.header() || column.position > 0,
                "without a header, {} has to be given by its position", column.Describe());
        Require(column.position <= std::ssize(names),
                "there is no {}: the row has {} field{}. If a title stands above the table, set "
                "`skip_lines`",
                column.Describe(), names.size(), names.size() == 1 ? "" : "s");
        indices_.push_back(column.position > 0 ? column.position - 1
                                               : FindColumn(names, column.name));
      }
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!std::exchange(row_waits_, false) && !ReadRow()) return false;
    const std::span<const std::string> row = parser_->fields();
    if (row.size() < field_count_) {
      FailAtRow(fmt::format("column {}: expected {} fields as in the first row, got {}",
                            row.size() + 1, field_count_, row.size()));
    }
    if (!AreBlank(row.subspan(field_count_))) {
      FailAtRow(
          fmt::format("column {}: expected {} fields as in the first row, got {}; a field that "
                      "holds the separator needs double quotes",
                      field_count_ + 1, field_count_, row.size()));
    }
    fields.resize(indices_.size());
    for (size_t i = 0; i < indices_.size(); ++i) fields[i] = row[indices_[i]];
    return true;
  }

 private:
  // The header is the first line that names the most of the wanted columns. Returns its separator.
  char SkipToHeader(const DataConfig& options, const std::vector<ColumnRef>& columns,
                    const Notice& notice) {
    const auto named = options.header() ? std::ranges::count(columns, 0, &ColumnRef::position) : 0;
    HeaderGuess best;
    size_t header = 0;
    for (size_t ahead = 0; ahead < kLinesSearchedForHeader && lines().Peek(ahead) != nullptr;
         ++ahead) {
      const HeaderGuess guess = GuessHeader(*lines().Peek(ahead), options, columns);
      if (best.field_count == 0 || guess.columns_named > best.columns_named) {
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
    if (has_title && notice) {
      notice(fmt::format("{}: the header is on line {}; what stands above it is not read",
                         lines().name(), lines().number() + 1));
    }
    // With one column there is no separator, and so a comma in it is text.
    return best.field_count == 1 && !options.has_separator() && named > 0 ? kListMark
                                                                          : best.separator;
  }

  bool ReadRow() {
    do {
      if (!StartRow(line_)) return false;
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
    } while (AreBlank(parser_->fields()));
    return true;
  }

  [[noreturn]] void FailOnQuote(std::string_view problem) const {
    FailAtRow(
        fmt::format("column {}: {}. Enclose the field in quotes and double those inside it, or set "
                    "`quotes: false`",
                    parser_->fields().size() + 1, problem));
  }

  std::optional<CsvParser> parser_;
  std::string line_;
  std::vector<size_t> indices_;
  size_t field_count_ = 0;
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
