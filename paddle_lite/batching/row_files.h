#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "math/check.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/rows/image_list.h"

namespace paddle_lite {

// Iterates over the rows of several text files, or over image files, with the columns that some
// encoders read.
class RowFiles {
 public:
  RowFiles(std::vector<std::filesystem::path> paths, ReadOptions options,
           const std::vector<const Encoder*>& encoders, Notice notice);

  // Null for text files.
  ImageList* images() { return images_ ? &*images_ : nullptr; }
  // Goes back to before the first row.
  void Rewind();

  // Returns false after the last row of the last file.
  bool Next(const OnIdle& on_idle = {});
  // The current row's index over all the files, from 0.
  int64_t row() const { return row_; }

  // Calls body(encoder's index, its fields) for each encoder, and adds the file and line to errors.
  template <typename Body>
  void ForEachEncoder(const Body& body) const {
    try {
      for (size_t i = 0; i + 1 < starts_.size(); ++i) {
        body(i, Fields{std::span(fields_).subspan(starts_[i], starts_[i + 1] - starts_[i]),
                       options_.config.decimal_comma(), &folder_, images_.has_value()});
      }
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
  }

 private:
  [[noreturn]] void FailAtRow(std::string_view message) const;

  std::vector<std::filesystem::path> paths_;
  ReadOptions options_;
  Notice notice_;
  std::vector<ColumnRef> columns_;
  std::vector<size_t> starts_ = {0};  // Where each encoder's columns start.
  size_t next_path_ = 0;
  std::unique_ptr<RowReader> reader_;
  std::filesystem::path folder_;  // The current file's folder.
  std::optional<ImageList> images_;
  std::vector<std::string> fields_;
  int64_t row_ = -1;
};

}  // namespace paddle_lite
