#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Whether the path is a folder, or an image of any format by its ending or its first bytes.
bool IsImageInput(const std::filesystem::path& path);

// Image files as rows. A column of images gets the file's path, and any other its class: the name
// of the folder that it is in, right below the one that was given.
class ImageList {
 public:
  // In the order of `paths`, and in a folder by name. `notice` must not be empty.
  ImageList(const std::vector<std::filesystem::path>& paths, std::vector<ColumnRef> columns,
            const Notice& notice);

  // Spreads each class evenly through the list, so that a part of it is like the whole.
  void MixClasses();

  const std::vector<std::string>& files() const { return files_; }
  void ReadRow(size_t row, std::vector<std::string>& fields) const;

 private:
  void AddFolder(const std::filesystem::path& folder, const Notice& notice);

  std::vector<ColumnRef> columns_;
  bool needs_classes_;
  std::vector<std::string> files_;
  std::vector<std::string> classes_;  // Of each file.
};

}  // namespace paddle_lite
