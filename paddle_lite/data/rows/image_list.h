#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Whether the path is a folder, or an image of any format by its file extension or its first bytes.
bool IsImageInput(const std::filesystem::path& path);

// Image files as rows, like torchvision's ImageFolder. The image column gets the file's path. The
// other column gets its class, which is the name of the top-level subfolder that holds the file.
class ImageList {
 public:
  // Rows follow `paths`, and are sorted by name within a folder. `notice` must not be empty.
  ImageList(const std::vector<std::filesystem::path>& paths, std::vector<ColumnRef> columns,
            const Notice& notice);

  // Spreads each class evenly through the list, so that every stretch of it has the same mix.
  void MixClasses();

  const std::vector<std::string>& files() const { return files_; }
  void ReadRow(size_t row, std::vector<std::string>& fields) const;

 private:
  void AddFolder(const std::filesystem::path& folder, const Notice& notice);

  std::vector<ColumnRef> columns_;
  bool needs_classes_;
  std::vector<std::string> files_;
  std::vector<std::string> classes_;  // One for each of files_.
};

}  // namespace paddle_lite
