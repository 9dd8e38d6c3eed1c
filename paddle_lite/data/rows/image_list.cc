#include "paddle_lite/data/rows/image_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/check.h"
#include "paddle_lite/io/image_file.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kClassLayout = "a folder with a folder of images for each class";

// Hidden files, and those that operating systems and archivers create.
bool IsSystemFile(const fs::path& path) {
  const std::string name = FoldCase(path.filename().string());
  return name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini" ||
         name == "__macosx";
}

// Appends every file below `root / folder`, sorted by name. A symbolic link to a folder is followed
// only directly under `root`, so that links cannot form a cycle.
void ListFiles(const fs::path& root, const fs::path& folder, std::vector<fs::path>& found) {
  const std::set<fs::directory_entry> entries(fs::directory_iterator(root / folder), {});
  for (const fs::directory_entry& entry : entries) {
    if (IsSystemFile(entry.path())) continue;
    const fs::path relative = folder / entry.path().filename();
    if (entry.is_directory() && (folder.empty() || !entry.is_symlink())) {
      ListFiles(root, relative, found);
    } else {
      found.push_back(relative);
    }
  }
}

}  // namespace

bool IsImageInput(const fs::path& path) {
  static const std::set<std::string> kOtherFormats = {".avif", ".bmp",  ".gif", ".heic",
                                                      ".tif",  ".tiff", ".webp"};
  std::error_code ignored;  // Whoever reads the file reports the error.
  return is_directory(path, ignored) || HasImageEnding(path) ||
         kOtherFormats.contains(FileEnding(path)) || (path != "-" && BeginsAsImage(path));
}

ImageList::ImageList(const std::vector<fs::path>& paths, std::vector<ColumnRef> columns,
                     const Notice& notice)
    : columns_(std::move(columns)),
      needs_classes_(std::ranges::any_of(
          columns_, [](const ColumnRef& each) { return !each.is_image && !each.is_optional; })) {
  const auto images = std::ranges::count(columns_, true, &ColumnRef::is_image);
  Require(images <= 1 && std::ssize(columns_) <= images + 1,
          "{}: an image file gives one image and its class, but the model reads {} columns; use a "
          "CSV file with a column of paths",
          paths.at(0).string(), columns_.size());
  for (const fs::path& path : paths) {
    try {
      if (is_directory(path)) {
        AddFolder(path, notice);
        continue;
      }
    } catch (const fs::filesystem_error& error) {
      Fail("{}: cannot read it: {}", (error.path1().empty() ? path : error.path1()).string(),
           error.code().message());
    }
    Require(!needs_classes_, "{}: an image on its own has no class; give {}", path.string(),
            kClassLayout);
    files_.push_back(path.string());
    classes_.emplace_back();
  }
}

void ImageList::AddFolder(const fs::path& folder, const Notice& notice) {
  std::vector<fs::path> found;
  ListFiles(folder, "", found);
  const size_t before = files_.size();
  NotedValues others;
  NotedValues loose;
  NotedValues nested;
  for (const fs::path& file : found) {
    const auto depth = std::distance(file.begin(), file.end());
    if (!HasImageEnding(file) && !BeginsAsImage(folder / file)) {
      others.Add(file.string());
    } else if (needs_classes_ && depth == 1) {
      loose.Add(file.string());
    } else {
      if (needs_classes_ && depth > 2) nested.Add(file.string());
      files_.push_back((folder / file).string());
      classes_.emplace_back(Trim(file.begin()->string()));
      Require(!needs_classes_ || IsValidUtf8(classes_.back()),
              "{}: the name of a class's folder should be UTF-8", files_.back());
    }
  }
  Require(files_.size() > before || loose.count == 0,
          "{}: its images are not in class folders; expected {}", folder.string(), kClassLayout);
  Require(files_.size() > before, "{}: there is no PNG or JPEG file in this folder{}",
          folder.string(),
          others.count == 0 ? "" : fmt::format(", only others such as \"{}\"", others.first));
  const auto note = [&](const NotedValues& noted, std::string_view what) {
    if (noted.count > 0)
      notice(fmt::format("{}: {}: {}, such as \"{}\"", folder.string(), what, noted.count,
                         noted.first));
  };
  note(others, "files that are neither PNG nor JPEG are left out");
  note(loose, "images outside the classes' folders are left out");
  note(nested, "images in nested folders take the class of the top-level folder");
}

void ImageList::MixClasses() {
  std::map<std::string, std::vector<std::string>> by_class;
  for (size_t i = 0; i < files_.size(); ++i) by_class[classes_[i]].push_back(std::move(files_[i]));
  std::multimap<double, std::pair<const std::string*, std::string*>> by_place;
  for (auto& [name, files] : by_class) {
    for (size_t i = 0; i < files.size(); ++i)
      by_place.emplace((static_cast<double>(i) + 0.5) / static_cast<double>(files.size()),
                       std::pair(&name, &files[i]));
  }
  for (size_t i = 0; const auto& [place, image] : by_place) {
    classes_[i] = *image.first;
    files_[i++] = std::move(*image.second);
  }
}

void ImageList::ReadRow(size_t row, std::vector<std::string>& fields) const {
  fields.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i)
    fields[i] = columns_[i].is_image ? files_[row] : classes_[row];
}

}  // namespace paddle_lite
