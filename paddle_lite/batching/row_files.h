#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/check.h"
#include "paddle_lite/batching/data_files.h"
#include "paddle_lite/batching/series_windows.h"
#include "paddle_lite/data/cells/cell_reader.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/rows/image_list.h"

namespace paddle_lite {

// Throws `message`, with a row's place in front unless it starts with that.
[[noreturn]] void FailAtPlace(const std::string& place, std::string_view message);

// Iterates over the rows of several text files, or over image files, with the columns that some
// encoders read. If some read windows of a time series, each window is one row.
class RowFiles {
 public:
  // Notices go to `notice`, which may be null, and not to that of the files.
  RowFiles(DataFiles files, const std::vector<const Encoder*>& encoders, Notice notice = {});

  // Null for text files.
  ImageList* images() { return images_ ? &*images_ : nullptr; }
  // Null unless the rows are windows, and has none of them until the first call of Next.
  const SeriesWindows* series() const { return series_ ? &*series_ : nullptr; }
  // Goes back to before the first row.
  void Rewind();
  // Makes a window the current row, once Next has been called.
  void GoToWindow(int64_t window);

  // Notes how the numbers and dates of the rows to come are written, for TeachNotations.
  void StartLearning() { cells_.StartLearning(); }
  // `index` is the encoder's among those that the constructor got.
  void TeachNotations(size_t index, Encoder& encoder) const;
  // Whether a file so far had something else than commas between its fields.
  bool may_be_european() const { return may_be_european_; }

  // Returns false after the last row of the last file.
  bool Next(const OnIdle& on_idle = {});
  // The current row's index over all the files, from 0.
  int64_t row() const { return row_; }
  // Only with ReadOptions::keeps_blank_rows can a row be blank.
  bool is_blank() const { return reader_ && reader_->is_at_blank_row(); }
  // "file:line", or an image's path.
  std::string place() const;
  // Identifies the row in any reading of these files, whichever columns and rows that takes.
  uint64_t key() const;
  // Whether the files have supplied targets, but this row has its own.
  bool has_own_target() const { return has_own_target_; }

  // Calls body(encoder's index, its fields) for each encoder, and adds the file and line to errors.
  template <typename Body>
  void ForEachEncoder(const Body& body) const {
    try {
      for (size_t i = 0; i + 1 < starts_.size(); ++i) {
        body(i, FieldsOf(starts_[i], starts_[i + 1] - starts_[i]));
      }
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
  }

 private:
  Fields FieldsOf(size_t first, size_t count) const;
  bool NextInFiles(const OnIdle& on_idle);
  bool NextInReader();
  bool NextAsWritten(const OnIdle& on_idle);
  bool IsAtTotal();
  void ScanFiles(const CellReader::RowVisitor& visit) const;
  void FindSuppliedColumns();
  void SupplyTarget();
  bool LacksTarget() const;
  void ReadSeries();
  [[noreturn]] void FailAtRow(std::string_view message) const;

  DataFiles files_;
  Notice notice_;
  std::vector<ColumnRef> columns_;
  CellReader cells_{std::span<const ColumnRef>()};
  bool has_pipe_ = false;
  bool may_be_european_ = false;
  // For each file, whether it ends in sums, once that has been found out.
  std::vector<std::optional<bool>> ends_in_sums_;
  std::vector<size_t> starts_ = {0};  // Where each encoder's columns start.
  size_t next_path_ = 0;
  std::unique_ptr<RowReader> reader_;
  std::filesystem::path folder_;  // The current file's folder.
  std::optional<ImageList> images_;
  std::optional<SeriesWindows> series_;
  std::vector<WindowSteps> steps_;  // The current window's, for each column.
  std::optional<size_t> target_;    // The column of skip_rows_without, if it is read.
  int64_t skipped_rows_ = 0;        // In the current file.
  std::vector<std::string> fields_;
  int64_t row_ = -1;
  int64_t rows_as_written_ = 0;  // It also counts the rows that are left out.
  // The index in `columns_` of each column that may be supplied, and its index among those.
  std::vector<std::pair<size_t, size_t>> supplied_;
  bool has_own_target_ = false;
};

// Whether the first row of the files can be read with these columns. The files must not be pipes.
bool HasColumns(const DataFiles& files, const std::vector<ColumnRef>& columns);

}  // namespace paddle_lite
