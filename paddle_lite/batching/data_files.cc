#include "paddle_lite/batching/data_files.h"

#include <algorithm>

#include "base/check.h"
#include "paddle_lite/data/rows/format_readers.h"
#include "paddle_lite/data/rows/image_list.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

FileStamps::FileStamps(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    std::error_code unknown;  // Reading the file reports any error.
    if (path != "-" && is_regular_file(path, unknown)) stamps_.push_back(StampOf(path));
  }
}

FileStamps::Stamp FileStamps::StampOf(const std::filesystem::path& path) {
  std::error_code missing;  // Both calls then return a value that no file has.
  return {path, file_size(path, missing), last_write_time(path, missing)};
}

void FileStamps::RequireUnchanged() const {
  for (const Stamp& stamp : stamps_) {
    if (stamp != StampOf(stamp.path)) FailOnChangedData(stamp.path.string());
  }
}

void FailOnChangedData(const std::string& name, const std::string& cause) {
  Fail(
      "{}: the data has changed during the run{}; put it back, or train on a copy that nothing "
      "writes to",
      name, cause.empty() ? "" : " (" + cause + ")");
}

std::string DataFiles::Name() const {
  if (memory) return memory->name;
  std::string name;
  for (const auto& path : paths)
    name += (name.empty() ? "" : ",") + (path == "-" ? "standard input" : path.string());
  return name;
}

bool DataFiles::HasPipe() const { return std::ranges::any_of(paths, IsPipe); }

void DataFiles::RequireRereadable() const {
  Require(!HasPipe(),
          "{}: training reads its data more than once, so it needs a file and not a pipe", Name());
}

bool DataFiles::AreImages() const { return !paths.empty() && IsImageInput(paths[0]); }

std::unique_ptr<RowReader> DataFiles::Open(size_t index, const std::vector<ColumnRef>& columns,
                                           const Notice& on_notice, const OnIdle& on_idle) const {
  if (memory) {
    // They are read as JSON Lines, except that a row need not be an object; see RowShape.
    Require(std::ranges::none_of(columns, [](const auto& each) { return each.windows.shifted; }),
            "{}: this model reads running text, so expected a file of text, got rows", Name());
    const auto reopen = [rows = memory] { return LineReader(rows); };
    return OpenJson(reopen(), options.config, columns, reopen);
  }
  return OpenRows(
      paths.at(index), options, columns, on_notice ? on_notice : [](const std::string&) {},
      on_idle);
}

std::vector<std::filesystem::path> SplitPaths(const std::string& joined,
                                              const std::filesystem::path& folder) {
  constexpr size_t kMaxCommasInPath = 16;
  const auto exists_there = [&](std::string_view path) {
    std::error_code unknown;  // Reading the file reports any error.
    return !path.empty() && exists(folder / path, unknown);
  };
  const bool is_plain_list = std::ranges::all_of(SplitList(joined), exists_there);
  std::vector<std::filesystem::path> paths;
  for (std::string_view rest = joined; !rest.empty();) {
    // The longest run of comma-separated parts that names a file is taken, or else the first part.
    size_t length = std::min(rest.find(','), rest.size());
    for (size_t end = length, commas = 0;
         !is_plain_list && end < rest.size() && commas < kMaxCommasInPath; ++commas) {
      end = std::min(rest.find(',', end + 1), rest.size());
      if (exists_there(Trim(rest.substr(0, end)))) length = end;
    }
    if (const auto path = Trim(rest.substr(0, length)); !path.empty())
      paths.push_back(folder / path);
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return paths;
}

}  // namespace paddle_lite
