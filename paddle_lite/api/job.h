// Data-parallel training by several processes (MPI ranks) that mpirun or srun has started.
#pragma once

#include <memory>
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// This process's membership of an MPI job. The constructor loads and initialises MPI, so a process
// may make only one Job, and must use it on that thread. Each rank passes its own to Train or in
// its Host, with the same config, data and options.
class Job : public JobMembership {
 public:
  // The world size according to the launcher's environment variables, or 1 if there is no launcher.
  static int LaunchedRanks();

  // A call that has waited `timeout_seconds` for another rank throws.
  explicit Job(double timeout_seconds = 1800);
  ~Job();

  // Each rank calls this last, even after an error. Returns whether all the others called it within
  // `seconds`. If not, exit with a failure, so that the launcher ends them.
  bool Leave(double seconds);

 private:
  std::unique_ptr<Communicator> owned_;
};

}  // namespace paddle_lite
