#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "math/check.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/rows/image_list.h"

namespace paddle_lite {

// One pass over the rows of several files of text, or over image files, for some encoders.
class RowFiles {
 public:
  RowFiles(std::vector<std::filesystem::path> paths, DataConfig options,
           const std::vector<const Encoder*>& encoders, Notice notice);

  // Null for files of text.
  ImageList* images() { return images_ ? &*images_ : nullptr; }
  // Goes back to before the first row.
  void Rewind();

  // Returns false after the last row of the last file.
  bool Next();
  // Over all the files, from 0.
  int64_t row() const { return row_; }

  // Calls body(number of the encoder, its fields) for each, and gives errors their file and line.
  template <typename Body>
  void ForEachEncoder(const Body& body) const {
    try {
      for (size_t i = 0; i + 1 < starts_.size(); ++i) {
        body(i, Fields{std::span(fields_).subspan(starts_[i], starts_[i + 1] - starts_[i]),
                       options_.decimal_comma(), &folder_, images_.has_value()});
      }
    } catch (const Error& error) {
      FailAtRow(error.what());
    }
  }

 private:
  [[noreturn]] void FailAtRow(std::string_view message) const;

  std::vector<std::filesystem::path> paths_;
  DataConfig options_;
  Notice notice_;
  std::vector<ColumnRef> columns_;
  std::vector<size_t> starts_ = {0};  // Of each encoder's columns.
  size_t next_path_ = 0;
  std::unique_ptr<RowReader> reader_;
  std::filesystem::path folder_;  // Of the reader's file.
  std::optional<ImageList> images_;
  std::vector<std::string> fields_;
  int64_t row_ = -1;
};

}  // namespace paddle_lite
