#pragma once

#include <map>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// An exponential moving average (EMA) of the trained weights. It does nothing if the config has no
// weight_average.
class WeightAverage {
 public:
  explicit WeightAverage(const Network& network);

  // Starts the average at the network's weights.
  void Reset();
  // Call after each step, with the number of steps taken.
  void Update(int64_t steps);
  // The average, by its names in a checkpoint.
  NamedMatrices NamedWeights() const;

  // Overwrites `weights`, which belong to the same graph, with the average.
  void CopyTo(const Weights& weights) const;
  // Runs `body` while the network has the average in place of its weights.
  void WhileApplied(const std::function<void()>& body) const;

 private:
  struct Copies {
    OwnedMatrix average;
    OwnedMatrix spare;  // Holds the weight during WhileApplied.
  };

  Network network_;
  const WeightAverageConfig& config_;
  std::map<size_t, Copies> copies_;  // By parameter.
  OwnedMatrix shares_;               // Those of the old average and of the weights in the new one.
};

}  // namespace paddle_lite
