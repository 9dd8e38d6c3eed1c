#pragma once

namespace paddle_lite {

class Communicator;

// This process's place among the ranks that train together. A Job is one.
class JobMembership {
 public:
  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  int machines() const { return machines_; }
  // This rank's index among those on the same machine, from 0.
  int local_rank() const { return local_rank_; }
  // How many cores this rank gets once they are divided among the ranks that share them.
  int cores() const { return cores_; }
  Communicator& communicator() const { return *communicator_; }

 protected:
  JobMembership() = default;

  Communicator* communicator_ = nullptr;
  int rank_ = 0;
  int ranks_ = 1;
  int machines_ = 0;
  int local_rank_ = 0;
  int cores_ = 1;
};

}  // namespace paddle_lite
