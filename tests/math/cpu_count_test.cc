#include "math/cpu_count.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>

namespace paddle_lite {
namespace {

std::optional<int> QuotaOfFiles(const std::map<std::string, std::string>& files) {
  const std::filesystem::path folder = testing::TempDir() + "cgroup" + std::to_string(getpid());
  std::filesystem::create_directories(folder / "cpu");
  for (const auto& [name, text] : files) std::ofstream(folder / name) << text << '\n';
  const std::optional<int> quota = ReadCpuQuota(folder);
  std::filesystem::remove_all(folder);
  return quota;
}

TEST(CpuCountTest, ReadsBothVersionsOfControlGroupsRoundingUp) {
  EXPECT_EQ(QuotaOfFiles({{"cpu.max", "200000 100000"}}), 2);
  EXPECT_EQ(QuotaOfFiles({{"cpu.max", "50000 100000"}}), 1);
  EXPECT_EQ(QuotaOfFiles({{"cpu/cpu.cfs_quota_us", "250000"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            3);
}

TEST(CpuCountTest, FindsNoQuotaWhereThereIsNoLimit) {
  EXPECT_FALSE(QuotaOfFiles({}));
  EXPECT_FALSE(QuotaOfFiles({{"cpu.max", "max 100000"}}));
  EXPECT_FALSE(QuotaOfFiles({{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}));
}

}  // namespace
}  // namespace paddle_lite
