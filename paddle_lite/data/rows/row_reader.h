#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/data/rows/line_reader.h"

namespace paddle_lite {

// Receives a warning for the user whenever input is skipped, filled in or guessed at.
using Notice = std::function<void(const std::string&)>;

// Reads the wanted columns of one text file, row by row. Blank rows are skipped.
class RowReader {
 public:
  explicit RowReader(LineReader lines) : lines_(std::move(lines)) {}
  virtual ~RowReader() = default;

  // Sets one field for each wanted column. Returns false at the end of the file.
  virtual bool Next(std::vector<std::string>& fields) = 0;

  const std::string& name() const { return lines_.name(); }
  // How many blank rows have been skipped between other rows.
  int64_t blank_rows() const { return blank_rows_; }

  // The names of all the file's columns, once a row has been read. Empty if they have none.
  virtual std::vector<std::string> ColumnNames() const { return {}; }

  // "file:line", for the line where the last row began.
  std::string place() const { return name() + ':' + std::to_string(row_line_); }
  // Throws "file:line: message", for the line where the last row began.
  [[noreturn]] void FailAtRow(std::string_view message) const { lines_.FailAt(row_line_, message); }

 protected:
  LineReader& lines() { return lines_; }
  int64_t row_line() const { return row_line_; }
  // Reads the next line that is not blank, which starts a row.
  bool StartRow(std::string& line);
  // Records that a row starts on the line that was read last.
  void MarkRowStart();
  void CountBlankRow() { ++blank_rows_pending_; }

 private:
  LineReader lines_;
  int64_t row_line_ = 0;
  int64_t blank_rows_ = 0;
  int64_t blank_rows_pending_ = 0;
};

// Whether the path is standard input, or has the extension of a text format.
bool HasTextEnding(const std::filesystem::path& path);

// Opens the reader for the file's format. `notice` must not be null.
std::unique_ptr<RowReader> OpenRows(const std::filesystem::path& path, const ReadOptions& options,
                                    const std::vector<ColumnRef>& columns, const Notice& notice,
                                    const OnIdle& on_idle = {});

}  // namespace paddle_lite
