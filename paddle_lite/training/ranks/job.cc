#include "paddle_lite/api/job.h"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "math/check.h"
#include "math/cpu_count.h"
#include "mpi/communicator.h"
#include "paddle_lite/model/backends.h"

namespace paddle_lite {
namespace {

constexpr const char* kMpiModule = "libpaddle_lite_mpi.so";

int CountInEnvironment(const char* name) {
  const char* digits = std::getenv(name);
  return digits == nullptr ? 0 : std::atoi(digits);
}

std::unique_ptr<Communicator> OpenCommunicator(double timeout_seconds) {
  Require(timeout_seconds > 0, "rank_timeout should be above 0, got {}", timeout_seconds);
  RequireSharedLibrary("join a job");
  void* module = dlopen(kMpiModule, RTLD_NOW);  // MPI cannot be unloaded, so it is never closed.
  void* entry = module == nullptr ? nullptr : dlsym(module, "PaddleLiteNewCommunicator");
  if (entry == nullptr) {
    const std::string_view reason = dlerror();  // It begins with the file that is at fault.
    Require(!reason.starts_with(kMpiModule),
            "cannot join a job: this build of paddle_lite has no MPI module ({}); install Open MPI "
            "(libopenmpi-dev), and build again",
            kMpiModule);
    Fail("cannot join a job: the MPI module does not load: {}", reason);
  }
  return std::unique_ptr<Communicator>(
      reinterpret_cast<decltype(&PaddleLiteNewCommunicator)>(entry)(timeout_seconds));
}

// Where a rank runs.
struct Seat {
  int64_t machine;
  cpu_set_t cores;
};

}  // namespace

int Job::LaunchedRanks() {
  // Slurm starts tasks that are no MPI job too, and then offers them no PMIx.
  const int tasks =
      std::getenv("PMIX_RANK") == nullptr ? 0 : CountInEnvironment("SLURM_STEP_NUM_TASKS");
  for (const int count :
       {CountInEnvironment("OMPI_COMM_WORLD_SIZE"), CountInEnvironment("PMI_SIZE"), tasks}) {
    if (count > 0) return count;
  }
  return 1;
}

Job::Job(double timeout_seconds) : communicator_(OpenCommunicator(timeout_seconds)) {
  Require(ranks() >= LaunchedRanks(),
          "cannot join a job: {} processes were started, but Open MPI finds {}; use its own "
          "mpirun, or srun --mpi=pmix",
          LaunchedRanks(), ranks());
  Seat own{communicator_->machine()};
  sched_getaffinity(0, sizeof own.cores, &own.cores);
  const auto seats = communicator_->Gather(std::as_bytes(std::span(&own, 1)));
  int sharers = 0;  // Of this rank's cores. A launcher may have given each rank its own.
  int neighbours = 0;
  for (int other = 0; other < ranks(); ++other) {
    Seat seat{};
    std::memcpy(&seat, seats[other].data(), sizeof seat);
    if (seat.machine == other) ++machines_;
    if (seat.machine != own.machine) continue;
    ++neighbours;
    if (other < rank()) ++local_rank_;
    CPU_AND(&seat.cores, &seat.cores, &own.cores);
    if (CPU_COUNT(&seat.cores) > 0) ++sharers;
  }
  const int quota = ReadCpuQuota("/sys/fs/cgroup").value_or(INT32_MAX);
  cores_ = std::max(1, std::min(CPU_COUNT(&own.cores) / std::max(sharers, 1), quota / neighbours));
}

Job::~Job() = default;

int Job::rank() const { return communicator_->rank(); }
int Job::ranks() const { return communicator_->ranks(); }
bool Job::Leave(double seconds) { return communicator_->Leave(seconds); }

}  // namespace paddle_lite
