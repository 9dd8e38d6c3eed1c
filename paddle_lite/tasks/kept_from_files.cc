#include "paddle_lite/tasks/kept_from_files.h"
#include <fmt/format.h>
#include <chrono>

namespace paddle_lite {

std::optional<std::string> VersionOfFiles(const std::vector<std::filesystem::path>& paths) {
  // A file's time moves in ticks, so a second write soon after the first may leave it as it is.
  constexpr std::chrono::milliseconds kLongestTick(100);
  const auto now = std::filesystem::file_time_type::clock::now();
  std::error_code ignored;  // Reading the file reports any fault.
  std::vector<std::filesystem::path> all = paths;
  for (const std::filesystem::path& path : paths) {
    using Walk = std::filesystem::recursive_directory_iterator;
    constexpr auto kFollowLinks = std::filesystem::directory_options::follow_directory_symlink;
    for (Walk entry(path, kFollowLinks, ignored); entry != Walk(); entry.increment(ignored))
      all.push_back(entry->path());
  }
  std::string version;
  for (const std::filesystem::path& path : all) {
    if (!exists(path, ignored)) continue;
    const auto time = last_write_time(path, ignored);
    if (is_other(path, ignored) || std::chrono::abs(now - time) < kLongestTick) return std::nullopt;
    version += fmt::format("{} {} {}\n", canonical(path, ignored).string(),
                           file_size(path, ignored), time.time_since_epoch().count());
  }
  return version;
}

}  // namespace paddle_lite
