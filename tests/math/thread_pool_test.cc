#include "math/thread_pool.h"

#include <gtest/gtest.h>

#include <latch>
#include <limits>
#include <vector>

#include "base/check.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

TEST(ThreadPoolTest, SharesCoverEverythingOnceAndStartAtUnits) {
  for (const int64_t count : {0, 1, 31, 33, 1025}) {
    int64_t next = 0;
    for (int part = 0; part < 3; ++part) {
      const Range share = Share(count, part, 3, 16);
      EXPECT_EQ(share.begin, next);
      EXPECT_TRUE(share.size() == 0 || share.begin % 16 == 0);
      next = share.end;
    }
    EXPECT_EQ(next, count);
  }
}

TEST(ThreadPoolTest, RunsEachTaskOnce) {
  ThreadPool pool(4);
  std::vector<int> runs(4);
  for (int round = 0; round < 400; ++round)
    pool.Run(1 + round % 4, [&](int task) { ++runs[task]; });
  EXPECT_EQ(runs, (std::vector{400, 300, 200, 100}));
}

TEST(ThreadPoolTest, RunsTasksAtTheSameTime) {
  ThreadPool pool(3);
  std::latch all_started(3);
  pool.Run(3, [&](int) { all_started.arrive_and_wait(); });
  EXPECT_TRUE(all_started.try_wait());
}

TEST(ThreadPoolTest, RethrowsTheLowestTasksErrorAndGoesOn) {
  ThreadPool pool(3);
  const auto failing_from = [&](int first) {
    return ErrorOf([&] { pool.Run(3, [&](int task) { Require(task < first, "task {}", task); }); });
  };
  EXPECT_EQ(failing_from(1), "task 1");
  EXPECT_EQ(failing_from(0), "task 0");
  EXPECT_EQ(failing_from(3), "(no error)");
}

TEST(ThreadPoolTest, LeavesTheCallersSubnormalsAlone) {
  ThreadPool(2).Run(2, [](int) {});
  const volatile float least_normal = std::numeric_limits<float>::min();
  EXPECT_GT(least_normal / 2, 0);
}

TEST(ThreadPoolTest, GivesSmallWorkOneTask) {
  const ThreadPool pool(3);
  EXPECT_EQ(pool.TasksFor(0), 1);
  EXPECT_EQ(pool.TasksFor(1'000'000), 3);
}

TEST(ThreadPoolTest, RefusesNoThreads) {
  EXPECT_EQ(ErrorOf([] { const ThreadPool pool(0); }), "expected 1 to 1024 threads, got 0");
}

}  // namespace
}  // namespace paddle_lite
