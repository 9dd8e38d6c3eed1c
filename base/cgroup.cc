#include "base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "base/platform.h"
#include "base/portable.h"

namespace paddle_lite {
namespace {

struct CgroupMount {
  std::filesystem::path cgroup;  // The cgroup at the top of the mount: in a container, its own.
  std::filesystem::path folder;
  bool v2 = false;
  std::string options;  // In v1 these include the names of the controllers.
};

// mountinfo writes a space, tab, newline or backslash as a backslash and three octal digits.
std::string UnescapeMountPath(std::string path) {
  for (size_t at = path.find('\\'); at != std::string::npos && at + 4 <= path.size();
       at = path.find('\\', at + 1)) {
    const int code = (path[at + 1] - '0') * 64 + (path[at + 2] - '0') * 8 + (path[at + 3] - '0');
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

// A line is "ID PARENT DEVICE ROOT FOLDER OPTIONS [TAG...] - TYPE SOURCE OPTIONS".
std::vector<CgroupMount> ReadCgroupMounts(const std::filesystem::path& mountinfo) {
  std::vector<CgroupMount> mounts;
  std::ifstream file(mountinfo);
  for (std::string line; std::getline(file, line);) {
    const bool v2 = line.find(" - cgroup2 ") != std::string::npos;
    if (!v2 && line.find(" - cgroup ") == std::string::npos) continue;
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    if (fields.size() < 5) continue;
    mounts.push_back(
        {UnescapeMountPath(fields[3]), UnescapeMountPath(fields[4]), v2, fields.back()});
  }
  return mounts;
}

// `controllers` is a list such as "cpu,cpuacct" in v1, and is empty in v2.
bool MountHasControllers(const CgroupMount& mount, const std::string& controllers) {
  if (controllers.empty()) return mount.v2;
  const std::string first = controllers.substr(0, controllers.find(','));
  return !mount.v2 && (',' + mount.options + ',').find(',' + first + ',') != std::string::npos;
}

// Where there is no limit, a file holds "max", -1 or a huge number, or is absent.
void ApplyCgroupLimits(const std::filesystem::path& folder, CgroupLimits& limits) {
  const auto apply_bytes = [&](const char* name, int64_t& limit) {
    if (int64_t bytes = 0; std::ifstream(folder / name) >> bytes && bytes >= 0)
      limit = std::min(limit, bytes);
  };
  apply_bytes("memory.max", limits.ram_bytes);
  apply_bytes("memory.swap.max", limits.swap_bytes);
  apply_bytes("memory.limit_in_bytes", limits.ram_bytes);
  apply_bytes("memory.memsw.limit_in_bytes", limits.ram_and_swap_bytes);

  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(folder / "cpu.max") >> quota >> period;
  std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
  std::ifstream(folder / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, DivideRoundingUp(quota, period));
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::filesystem::path& root) {
  const std::vector<CgroupMount> mounts = ReadCgroupMounts(root / "proc/self/mountinfo");
  CgroupLimits limits;
  // A line is "ID:CONTROLLERS:PATH", and there is one for each hierarchy.
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, cgroup; std::getline(file, id, ':') &&
                                            std::getline(file, controllers, ':') &&
                                            std::getline(file, cgroup);) {
    for (const CgroupMount& mount : mounts) {
      if (!MountHasControllers(mount, controllers)) continue;
      const auto inside = std::filesystem::path(cgroup).lexically_relative(mount.cgroup);
      if (inside.empty() || *inside.begin() == "..") continue;  // It shows some other cgroup.
      std::filesystem::path folder = root / mount.folder.relative_path();
      ApplyCgroupLimits(folder, limits);
      for (const std::filesystem::path& name : inside) ApplyCgroupLimits(folder /= name, limits);
    }
  }
  return limits;
}

const CgroupLimits& OwnCgroupLimits() {
  static const CgroupLimits kLimits = ReadCgroupLimits("/");
  return kLimits;
}

int UsableCpuCount() {
  const auto allowed = static_cast<int64_t>(AllowedCpus().count());
  return static_cast<int>(std::clamp<int64_t>(allowed, 1, OwnCgroupLimits().cpus));
}

}  // namespace paddle_lite
