#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/data/rows/line_reader.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// Where a format has lists of its own, each item of one is put after this in the field.
inline constexpr char kListMark = '\x1f';

// How running text is cut into rows.
struct Windows {
  int tokens = 0;  // In each. At 0 the column is not running text.
  TokensConfig::Unit unit = TokensConfig::CHARACTERS;
  bool shifted = false;  // Whether each starts a token later.
};

// A column that a data layer reads.
struct ColumnRef {
  std::string name;
  int position = 0;  // From 1; or 0 to go by name.
  bool is_label =
      false;  // In lines of text, this gets the `__label__` words, and any other the rest.
  Windows windows = {};
  bool is_image = false;  // Among image files, this gets the path, and any other the class.
  // If a file or a host's inputs lack the column, its fields are empty and there is no error.
  bool is_optional = false;
  // Whether white space at the ends of a JSON string, a quoted CSV field or a host's text is kept.
  // To a subword tokenizer it is part of the text.
  bool keeps_spaces = false;

  bool IsSameAs(const ColumnRef& other) const {
    return name == other.name && position == other.position && is_label == other.is_label &&
           windows.tokens == other.windows.tokens;
  }
  // `column "text"`, `column 3`
  std::string Describe() const;
};

// Told of what was passed over or filled in, so that nothing is in silence.
using Notice = std::function<void(const std::string&)>;

// The wanted columns of one file of text, row by row. Blank rows do not count.
class RowReader {
 public:
  explicit RowReader(LineReader lines) : lines_(std::move(lines)) {}
  virtual ~RowReader() = default;

  // Sets a field for each wanted column. Returns false at the end of the file.
  virtual bool Next(std::vector<std::string>& fields) = 0;

  const std::string& name() const { return lines_.name(); }
  // How many were passed over so far, those at the top and the bottom of the file aside.
  int64_t blank_rows() const { return blank_rows_; }

  // Throws "file:line: message", for the line where the last row began.
  [[noreturn]] void FailAtRow(std::string_view message) const { lines_.FailAt(row_line_, message); }

 protected:
  LineReader& lines() { return lines_; }
  // Reads the line that starts the next row.
  bool StartRow(std::string& line);
  void CountBlankRow() { ++blank_rows_pending_; }

 private:
  LineReader lines_;
  int64_t row_line_ = 0;
  int64_t blank_rows_ = 0;
  int64_t blank_rows_pending_ = 0;
};

// Whether the ending is one that only files of text have.
bool HasTextEnding(const std::filesystem::path& path);

// `notice` must not be empty.
std::unique_ptr<RowReader> OpenRows(const std::filesystem::path& path, const DataConfig& options,
                                    const std::vector<ColumnRef>& columns, const Notice& notice);

// The index of the one name that is `wanted`, letter case aside if none is exactly. Throws
// otherwise.
size_t FindColumn(const std::vector<std::string>& names, const std::string& wanted);

// The same, but an optional column that is missing gives nothing.
std::optional<size_t> FindColumn(const std::vector<std::string>& names, const ColumnRef& column);

}  // namespace paddle_lite
