#include "paddle_lite/api/job.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/cgroup.h"
#include "base/check.h"
#include "base/module.h"
#include "base/platform.h"
#include "mpi/communicator.h"
#include "paddle_lite/model/backends.h"

namespace paddle_lite {
namespace {

int CountInEnvironment(const char* name) {
  const char* digits = std::getenv(name);
  return digits == nullptr ? 0 : static_cast<int>(std::strtol(digits, nullptr, 10));
}

std::unique_ptr<Communicator> OpenCommunicator(double timeout_seconds) {
  Require(timeout_seconds > 0, "rank_timeout should be above 0, got {}", timeout_seconds);
  void* entry = OpenModule({.file = "libpaddle_lite_mpi.so",
                            .entry = "PaddleLiteNewCommunicator",
                            .name = "MPI module",
                            .purpose = "join a job",
                            .requirement = "Open MPI (libopenmpi-dev)"});
  return std::unique_ptr<Communicator>(
      reinterpret_cast<decltype(&PaddleLiteNewCommunicator)>(entry)(timeout_seconds));
}

// The machine and the CPUs that a rank runs on.
struct RankPlacement {
  int64_t machine;
  CpuSet cpus;
};

}  // namespace

int Job::LaunchedRanks() {
  // Slurm also starts tasks that are not an MPI job. Those have no PMIx environment.
  const int tasks =
      std::getenv("PMIX_RANK") == nullptr ? 0 : CountInEnvironment("SLURM_STEP_NUM_TASKS");
  for (const int count :
       {CountInEnvironment("OMPI_COMM_WORLD_SIZE"), CountInEnvironment("PMI_SIZE"), tasks}) {
    if (count > 0) return count;
  }
  return 1;
}

Job::Job(double timeout_seconds) : owned_(OpenCommunicator(timeout_seconds)) {
  communicator_ = owned_.get();
  rank_ = owned_->rank();
  ranks_ = owned_->ranks();
  Require(ranks() >= LaunchedRanks(),
          "cannot join a job: {} processes were started, but Open MPI finds {}; use its own "
          "mpirun, or srun --mpi=pmix",
          LaunchedRanks(), ranks());
  const RankPlacement own{communicator_->machine(), AllowedCpus()};
  const auto placements = communicator_->Gather(std::as_bytes(std::span(&own, 1)));
  int sharers = 0;  // The ranks that share a CPU with this one, which a launcher may prevent.
  int neighbours = 0;
  for (int other = 0; other < ranks(); ++other) {
    RankPlacement placement{};
    std::memcpy(&placement, placements[other].data(), sizeof placement);
    if (placement.machine == other) ++machines_;
    if (placement.machine != own.machine) continue;
    ++neighbours;
    if (other < rank()) ++local_rank_;
    if ((placement.cpus & own.cpus).any()) ++sharers;
  }
  const int64_t share = static_cast<int64_t>(own.cpus.count()) / std::max(sharers, 1);
  cores_ =
      static_cast<int>(std::max<int64_t>(1, std::min(share, OwnCgroupLimits().cpus / neighbours)));
}

Job::~Job() = default;

bool Job::Leave(double seconds) { return communicator_->Leave(seconds); }

}  // namespace paddle_lite
