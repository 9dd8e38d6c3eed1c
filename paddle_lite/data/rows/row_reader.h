#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/data/rows/line_reader.h"

namespace paddle_lite {

// Receives a warning for the user whenever input is skipped, filled in or guessed at.
using Notice = std::function<void(const std::string&)>;

// Counts the values that one notice is about, and keeps the first as an example.
struct NotedValues {
  void Add(std::string_view value) {
    if (count++ == 0) first = value;
  }

  int64_t count = 0;
  std::string first;
};

// Reads the wanted columns of one text file, row by row. Next skips blank rows.
class RowReader {
 public:
  explicit RowReader(LineReader lines) : lines_(std::move(lines)) {}
  virtual ~RowReader() = default;

  // Sets one field for each wanted column. Returns false at the end of the file.
  virtual bool Next(std::vector<std::string>& fields) = 0;
  // Like Next, but a blank row empties the fields, unless only blank rows follow it. In a pipe it
  // does so too if no more has arrived, since the writer may be waiting for the row's answer.
  bool NextOrBlank(std::vector<std::string>& fields);
  // Whether that has last given a blank row.
  bool is_at_blank_row() const { return is_at_blank_row_; }

  const std::string& name() const { return lines_.name(); }
  char place_mark() const { return lines_.place_mark(); }
  // How many blank rows have been skipped between other rows.
  int64_t blank_rows() const { return blank_rows_; }

  // The names of all the file's columns, once a row has been read. Empty if they have none.
  virtual std::vector<std::string> ColumnNames() const { return {}; }
  // All the columns of the row that was just read: each one's name, and its value as JSON. Empty if
  // they have no names.
  virtual std::vector<std::pair<std::string, std::string>> Members() const { return {}; }
  // Whether something else than a comma separates the fields, as where commas are decimal marks.
  virtual bool MayBeEuropean() const { return false; }
  // Whether the row that was just read is called a total, as are any after it.
  virtual bool IsAtTotal() { return false; }

  int64_t row_line() const { return row_line_; }
  // "file:line", for the line where the last row began.
  std::string place() const { return name() + place_mark() + std::to_string(row_line_); }
  // Throws "file:line: message", for the line where the last row began.
  [[noreturn]] void FailAtRow(std::string_view message) const { lines_.FailAt(row_line_, message); }

 protected:
  LineReader& lines() { return lines_; }
  // Reads the next line that is not blank, which starts a row.
  bool StartRow(std::string& line);
  // Records that a row starts on the line that was read last.
  void MarkRowStart();
  void CountBlankRow() {
    ++blank_rows_pending_;
    if (are_blank_lines_rows_) ++blanks_to_give_;
  }
  // For a table: how many blank rows stand before its first row of data.
  void SetLeadingBlankRows(int64_t count) { blanks_to_give_ = count; }
  // For a file whose blank lines are only layout.
  void IgnoreBlankLines() {
    are_blank_lines_rows_ = false;
    blanks_to_give_ = 0;
  }

 private:
  LineReader lines_;
  int64_t row_line_ = 0;
  int64_t blank_rows_ = 0;
  int64_t blank_rows_pending_ = 0;

  // The rest is for NextOrBlank.
  bool are_blank_lines_rows_ = true;
  bool pauses_at_idle_input_ = false;
  bool is_paused_ = false;  // Whether StartRow has stopped for that, and not at the file's end.
  bool is_at_blank_row_ = false;
  int64_t blanks_to_give_ = 0;
  bool has_held_row_ = false;  // Whether `held_row_` waits for the blank rows before it.
  std::vector<std::string> held_row_;
};

// Whether the path is standard input, or has the extension of a text format.
bool HasTextEnding(const std::filesystem::path& path);

// Whether the path is standard input or a named pipe, which can be read only once.
bool IsPipe(const std::filesystem::path& path);

// Opens the reader for the file's format. `notice` must not be null.
std::unique_ptr<RowReader> OpenRows(const std::filesystem::path& path, const ReadOptions& options,
                                    const std::vector<ColumnRef>& columns, const Notice& notice,
                                    const OnIdle& on_idle = {});
}  // namespace paddle_lite
