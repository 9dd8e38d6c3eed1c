#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "paddle_lite/batching/supplied_targets.h"
#include "paddle_lite/data/rows/row_reader.h"

namespace paddle_lite {

// Training reads its files several times, and ends if they change in between. Their sizes and
// modification times cover the start of a run, between learning the vocabularies and the first
// reading of the samples.
class FileStamps {
 public:
  explicit FileStamps(const std::vector<std::filesystem::path>& paths);

  void RequireUnchanged() const;

 private:
  struct Stamp {
    std::filesystem::path path;
    uintmax_t size;
    std::filesystem::file_time_type time;

    bool operator==(const Stamp&) const = default;
  };

  static Stamp StampOf(const std::filesystem::path& path);

  std::vector<Stamp> stamps_;  // Of regular files only.
};

// `cause` may be empty.
[[noreturn]] void FailOnChangedData(const std::string& name, const std::string& cause = "");

// Some data files, and how to read those that are text. Rows in memory can take the files' place.
struct DataFiles {
  std::vector<std::filesystem::path> paths;
  ReadOptions options;
  Notice notice;
  int threads = 1;  // For decoding images.
  // If set, there are no paths. A server's clients send such rows, so they never name a file.
  std::shared_ptr<const MemoryRows> memory = nullptr;
  FileStamps stamps{paths};  // Taken when the files are chosen, before any is read.
  std::shared_ptr<const SuppliedTargets> supplied = nullptr;

  // Rows in memory count as one file.
  size_t count() const { return memory ? 1 : paths.size(); }
  bool empty() const { return count() == 0; }
  std::string Name() const;
  bool AreImages() const;
  bool HasPipe() const;
  // Throws if a path is a pipe or standard input.
  void RequireRereadable() const;
  // Opens one of the text files. `on_notice` may be null.
  std::unique_ptr<RowReader> Open(size_t index, const std::vector<ColumnRef>& columns,
                                  const Notice& on_notice = {}, const OnIdle& on_idle = {}) const;
};

// Splits a comma-separated list of paths, but keeps the name of an existing file whole even if it
// has commas. Relative paths start at `folder`.
std::vector<std::filesystem::path> SplitPaths(const std::string& joined,
                                              const std::filesystem::path& folder = {});

}  // namespace paddle_lite
