#pragma once

#include <string>

#include "mpi/communicator.h"
#include "paddle_lite/api/job.h"
#include "paddle_lite/api/model.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// How the ranks of a run come to the same decisions. All make the same calls in the same order.
// Without a job there is one rank, and each call gives back what it got.
class Ranks {
 public:
  explicit Ranks(const Job* job = nullptr)
      : job_(job != nullptr && job->ranks() > 1 ? job : nullptr) {}

  int count() const { return job_ == nullptr ? 1 : job_->ranks(); }
  bool is_first() const { return job_ == nullptr || job_->rank() == 0; }
  // Null if there is one rank.
  Communicator* communicator() const { return job_ == nullptr ? nullptr : &job_->communicator(); }

  // With this rank's share of its machine, where `run` leaves that open.
  RunOptions WithLocalDefaults(RunOptions run) const;

  bool Any(bool value) const { return Sum(value ? 1 : 0) > 0; }
  double Sum(double value) const;
  size_t Least(size_t value) const;

  // These give every rank what the first has.
  std::string FromFirst(const std::string& text) const;
  void TakeFromFirst(Evaluation& evaluation) const;
  void TakeFromFirst(const Network& network) const;

  // Throws on all ranks if they differ. `what` is such as "the seed".
  void RequireSame(std::string_view what, const std::string& value) const;
  void RequireSameLearning(const Encoders& encoders) const;

 private:
  const Job* job_;
};

}  // namespace paddle_lite
