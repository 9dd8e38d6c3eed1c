#pragma once

#include <map>
#include <optional>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Keeps what the frozen layers of a published model gave for each sample, so that they run once in
// a whole training run and not once in each epoch. A sample is recognised by a hash of its inputs.
class FrozenFeatures {
 public:
  explicit FrozenFeatures(const Network& network);

  // Changes a goal so that it takes the frozen layers' results from Supply, and does not run them.
  Goal Shorten(Goal goal) const;

  // Call it after each Feed of an executor whose goal was shortened, with the same batch.
  void Supply(const Batch& batch, const Executor& executor);

  // How many samples have gone through the frozen layers.
  int64_t samples_computed() const { return samples_computed_; }

 private:
  using SampleKey = std::pair<uint64_t, uint64_t>;
  using SampleFeatures = std::vector<std::vector<float>>;  // One list for each of `outputs_`.

  SampleKey KeyOf(const Batch& batch, int64_t sample) const;
  void ComputeMissing(const Batch& batch);

  Network network_;
  std::vector<int> outputs_;  // The frozen nodes that other nodes read. Empty if there are none.
  std::vector<int> inputs_;   // The data layers that they are computed from.
  std::optional<Executor> executor_;
  std::map<SampleKey, SampleFeatures> kept_;
  std::vector<SampleKey> past_limit_;  // Those to forget again after this batch.
  int64_t kept_bytes_ = 0;
  int64_t samples_computed_ = 0;
  std::vector<SampleKey> keys_;  // Of the present batch.
  Batch missing_;
  Column fetched_;
};

}  // namespace paddle_lite
