#include "base/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>

#include "base/cgroup.h"
#include "base/usable_memory.h"

namespace paddle_lite {
namespace {

constexpr const char* kV2Mounts =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";
constexpr const char* kV1Mounts =
    "31 30 0:27 / /cg/unified rw - cgroup2 cgroup2 rw\n"
    "32 30 0:28 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "33 30 0:29 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
    "34 30 0:30 / /cg/memory rw - cgroup cgroup rw,memory";

CgroupLimits LimitsOfTree(const std::string& mounts, const std::string& cgroups,
                          std::map<std::string, std::string> files) {
  const std::filesystem::path root = testing::TempDir() + "cgroup" + std::to_string(getpid());
  files["proc/self/mountinfo"] = mounts;
  files["proc/self/cgroup"] = cgroups;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const CgroupLimits limits = ReadCgroupLimits(root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(CgroupTest, ReadsAContainersLimitsAtTheTopOfTheMountAndRoundsCpusUp) {
  const CgroupLimits limits = LimitsOfTree(
      kV2Mounts, "0::/",
      {{"cg/cpu.max", "50000 100000"}, {"cg/memory.max", "4096"}, {"cg/memory.swap.max", "0"}});
  EXPECT_EQ(limits.cpus, 1);
  EXPECT_EQ(limits.ram_bytes, 4096);
  EXPECT_EQ(limits.swap_bytes, 0);
}

TEST(CgroupTest, TakesTheTightestLimitsOfASystemdServiceAndItsSlices) {
  const CgroupLimits limits = LimitsOfTree(kV2Mounts, "0::/a.slice/b.slice/x:y.service",
                                           {{"cg/a.slice/cpu.max", "300000 100000"},
                                            {"cg/a.slice/memory.max", "9000"},
                                            {"cg/a.slice/b.slice/cpu.max", "max 100000"},
                                            {"cg/a.slice/b.slice/memory.max", "max"},
                                            {"cg/a.slice/b.slice/x:y.service/cpu.max", "8 1"},
                                            {"cg/a.slice/b.slice/x:y.service/memory.max", "7000"},
                                            {"cg/a.slice/sibling.slice/memory.max", "1"}});
  EXPECT_EQ(limits.cpus, 3);
  EXPECT_EQ(limits.ram_bytes, 7000);
}

TEST(CgroupTest, FollowsEachV1ControllersOwnPathAsUnderSlurm) {
  const CgroupLimits limits = LimitsOfTree(
      kV1Mounts, "4:memory:/slurm/job_7/step_0\n3:cpuset:/other\n2:cpu,cpuacct:/batch\n0::/",
      {{"cg/memory/memory.limit_in_bytes", "9223372036854771712"},
       {"cg/memory/slurm/job_7/memory.limit_in_bytes", "5000"},
       {"cg/memory/slurm/job_7/memory.memsw.limit_in_bytes", "6000"},
       {"cg/memory/batch/memory.limit_in_bytes", "1"},
       {"cg/cpu,cpuacct/cpu.cfs_quota_us", "-1"},
       {"cg/cpu,cpuacct/cpu.cfs_period_us", "100000"},
       {"cg/cpu,cpuacct/batch/cpu.cfs_quota_us", "250000"},
       {"cg/cpu,cpuacct/batch/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(limits.cpus, 3);
  EXPECT_EQ(limits.ram_bytes, 5000);
  EXPECT_EQ(limits.ram_and_swap_bytes, 6000);
}

TEST(CgroupTest, AllowsForAMountThatShowsOnlyPartOfTheHierarchy) {
  const std::string mount = R"(9 1 0:9 /pod\134x2d1 /my\040cg ro - cgroup cgroup rw,memory)";
  const auto ram_of = [&](const std::string& cgroups) {
    return LimitsOfTree(mount, cgroups,
                        {{"my cg/memory.limit_in_bytes", "800"},
                         {"my cg/task/memory.limit_in_bytes", "600"}})
        .ram_bytes;
  };
  EXPECT_EQ(ram_of(R"(4:memory:/pod\x2d1)"), 800);
  EXPECT_EQ(ram_of(R"(4:memory:/pod\x2d1/task)"), 600);
  EXPECT_EQ(ram_of("4:memory:/another"), CgroupLimits::kUnlimited);
}

TEST(CgroupTest, FindsNoLimitWhereNoneIsSet) {
  for (const CgroupLimits& limits :
       {LimitsOfTree("", "", {}),
        LimitsOfTree(kV2Mounts, "0::/gone",
                     {{"cg/cpu.max", "max 100000"}, {"cg/memory.max", "max"}})}) {
    EXPECT_EQ(limits.cpus, CgroupLimits::kUnlimited);
    EXPECT_EQ(limits.ram_bytes, CgroupLimits::kUnlimited);
  }
}

TEST(CgroupTest, UsableMemoryIsRamAndSwapWithinEachLimit) {
  const MachineMemory machine{.ram_bytes = 100, .swap_bytes = 50};
  EXPECT_EQ(MemoryWithinLimits(machine, {}), 150);
  EXPECT_EQ(MemoryWithinLimits(machine, {.ram_bytes = 30}), 80);
  EXPECT_EQ(MemoryWithinLimits(machine, {.ram_bytes = 30, .swap_bytes = 0}), 30);
  EXPECT_EQ(MemoryWithinLimits(machine, {.ram_bytes = 30, .ram_and_swap_bytes = 40}), 40);
}

TEST(CgroupTest, ThisProcessHasSomeOfTheMachine) {
  EXPECT_GE(AllowedCpus().count(), UsableCpuCount());
  EXPECT_GE(UsableCpuCount(), 1);
  EXPECT_GT(UsableMemory(), 0);
}

}  // namespace
}  // namespace paddle_lite
