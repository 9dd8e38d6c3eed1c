#include "tools/trainer/job.h"

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <iostream>
#include <optional>

#include "base/check.h"
#include "base/escape.h"

DEFINE_bool(mpi, true, "Under mpirun or srun, work with the other ranks. --nompi works alone.");
DEFINE_double(rank_timeout, 1800, "Seconds to wait for another rank.");

namespace paddle_lite::trainer {
namespace {

// How long a rank that has failed waits to see whether the others fail too.
constexpr double kSecondsToFailTogether = 2;

std::optional<Job> joined_job;

}  // namespace

const Job* JoinJob(int threads) {
  if (!FLAGS_mpi || Job::LaunchedRanks() == 1) return nullptr;
  const Job& job = joined_job.emplace(FLAGS_rank_timeout);
  if (job.rank() > 0) FLAGS_minloglevel = google::GLOG_FATAL;
  LOG(INFO) << fmt::format("ranks {}  machines {}  threads of rank 0: {}", job.ranks(),
                           job.machines(), threads > 0 ? threads : job.cores());
  return &job;
}

bool LeaveJob() {
  if (!joined_job) return true;
  Require(joined_job->Leave(FLAGS_rank_timeout), "the other ranks did not finish within {} seconds",
          FLAGS_rank_timeout);
  const bool is_first = joined_job->rank() == 0;
  joined_job.reset();
  return is_first;
}

void ReportFailure(std::string_view message) {
  const std::string shown = EscapeControls(message, KeepLayout::kIndentedLines);
  const auto print = [&](const std::string& who) {
    std::cerr << fmt::format("error: {}{}\n", who, shown);  // One write, so ranks' do not mix.
  };
  if (!joined_job) return print("");
  // Once any rank exits, the launcher may kill the others at once. So rank 0 prints before it
  // waits.
  if (joined_job->rank() == 0) print("");
  if (!joined_job->Leave(kSecondsToFailTogether) && joined_job->rank() > 0)
    print(fmt::format("rank {}: ", joined_job->rank()));
}

}  // namespace paddle_lite::trainer
