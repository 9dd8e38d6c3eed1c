// Data-parallel training by several processes (MPI ranks) that mpirun or srun has started.
#pragma once

#include <memory>

namespace paddle_lite {

class Communicator;

// This process's membership of an MPI job. The constructor loads and initialises MPI, so a process
// may make only one Job, and must use it on that thread. Each rank passes its own to Train or Time,
// with the same config, data and options.
class Job {
 public:
  // The world size according to the launcher's environment variables, or 1 if there is no launcher.
  static int LaunchedRanks();

  // A call that has waited `timeout_seconds` for another rank throws.
  explicit Job(double timeout_seconds = 1800);
  ~Job();

  int rank() const;
  int ranks() const;
  int machines() const { return machines_; }
  // This rank's index among those on the same machine, from 0.
  int local_rank() const { return local_rank_; }
  // How many cores this rank gets once they are divided among the ranks that share them.
  int cores() const { return cores_; }

  // Each rank calls this last, even after an error. Returns whether all the others called it within
  // `seconds`. If not, exit with a failure, so that the launcher ends them.
  bool Leave(double seconds);

  Communicator& communicator() const { return *communicator_; }

 private:
  std::unique_ptr<Communicator> communicator_;
  int machines_ = 0;
  int local_rank_ = 0;
  int cores_ = 1;
};

}  // namespace paddle_lite
