// Training by several processes, or ranks, which mpirun or srun has started.
#pragma once

#include <memory>

namespace paddle_lite {

class Communicator;

// This process's part in a job. Making one is what loads MPI; a process may do so once, and uses it
// on that thread. Each rank gives its own to Train or Time, with the same config, data and options.
class Job {
 public:
  // How many processes a launcher started along with this one, as the environment tells; else 1.
  static int LaunchedRanks();

  // A call that has waited `timeout_seconds` for another rank throws.
  explicit Job(double timeout_seconds = 1800);
  ~Job();

  int rank() const;
  int ranks() const;
  int machines() const { return machines_; }
  // Among the ranks on this machine, from 0.
  int local_rank() const { return local_rank_; }
  // This rank's share of the cores that it may use.
  int cores() const { return cores_; }

  // The last thing that each rank does, after an error too. Returns whether all the others did it
  // within `seconds`. If not, exit with a failure, and the launcher ends them.
  bool Leave(double seconds);

  Communicator& communicator() const { return *communicator_; }

 private:
  std::unique_ptr<Communicator> communicator_;
  int machines_ = 0;
  int local_rank_ = 0;
  int cores_ = 1;
};

}  // namespace paddle_lite
