#pragma once

#include <span>
#include <string>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/types/run_options.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// The collectives with which the ranks of a run reach the same decisions. All ranks must make the
// same calls in the same order. Without a job there is one rank, and each call returns its
// argument.
class Ranks {
 public:
  explicit Ranks(const JobMembership* job = nullptr)
      : job_(job != nullptr && job->ranks() > 1 ? job : nullptr) {}

  int count() const { return job_ == nullptr ? 1 : job_->ranks(); }
  int rank() const { return job_ == nullptr ? 0 : job_->rank(); }
  bool is_rank0() const { return rank() == 0; }
  // Null if there is one rank.
  Communicator* communicator() const { return job_ == nullptr ? nullptr : &job_->communicator(); }

  // Fills in this rank's thread count and GPU, where `run` does not set them.
  RunOptions WithLocalDefaults(RunOptions run) const;

  // All-reduces of one value.
  bool Any(bool value) const { return Sum(value ? 1 : 0) > 0; }
  double Sum(double value) const;
  size_t Min(size_t value) const;
  // All-reduces of several, in place.
  void Sum(std::span<double> values) const;
  void SumEach(const std::vector<double*>& values) const;
  // An all-gather: every rank's values, end to end.
  std::vector<double> Concatenate(std::vector<double> own) const;

  // These give every rank the value of rank 0.
  std::string ValueOfRank0(const std::string& text) const;
  void BroadcastFromRank0(Evaluation& evaluation) const;
  // Compares the weights by checksum. One that differs, as an initializer's may on unlike
  // processors, is replaced by rank 0's or, if it is packed, is an error.
  void AgreeOnWeights(const Network& network) const;

  // Throws on all ranks if their values differ. `what` names the value in the message, such as "the
  // seed".
  void RequireSame(std::string_view what, const std::string& value) const;
  void RequireSameEncoders(const Encoders& encoders) const;

 private:
  const JobMembership* job_;
};

}  // namespace paddle_lite
