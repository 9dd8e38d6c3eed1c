#pragma once

#include <csv.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// Splits rows into trimmed fields with libcsv, which it feeds one line at a time.
class CsvParser {
 public:
  CsvParser(char separator, bool quotes);
  ~CsvParser() { csv_free(&parser_); }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;

  // Returns false on a misplaced quote.
  bool Feed(std::string_view line);
  // Ends a last line that has no line ending. Returns false if a quote is still open.
  bool Finish() { return csv_fini(&parser_, OnField, OnRowEnd, this) == 0; }

  char separator() const { return separator_; }
  bool row_ended() const { return row_ended_; }
  std::span<const std::string> fields() const { return std::span(fields_).first(count_); }
  // A field with the white space that its quotes enclose.
  const std::string& untrimmed(size_t index) const { return untrimmed_[index]; }
  bool is_row_blank() const;

 private:
  bool HasQuotedField(std::string_view line) const;
  static void OnField(void* text, size_t size, void* parser);
  static void OnRowEnd(int ending, void* parser);

  char separator_;
  bool quotes_;
  csv_parser parser_{};
  // Both are reused from row to row.
  std::vector<std::string> fields_;
  std::vector<std::string> untrimmed_;
  size_t count_ = 0;
  bool row_ended_ = true;
};

// The fields of one line. Empty if the line is blank, or if its quotes do not fit the separator.
std::vector<std::string> SplitCsvLine(std::string_view line, char separator, bool quotes);

}  // namespace paddle_lite
