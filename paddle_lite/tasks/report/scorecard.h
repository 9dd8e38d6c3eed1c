#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

// Adds up a task's part of a test report, one sample at a time.
class Scorecard {
 public:
  struct Outcome {
    std::string actual;
    std::string predicted;
  };

  virtual ~Scorecard() = default;

  // `scores` are the sample's logits or estimates, which this may reorder. Returns the sample's
  // error, by which the worst rows are chosen; those with 0 are never listed.
  virtual double Add(std::span<float> scores, const Batch& batch, int64_t sample) = 0;
  // Of the sample that was added last.
  virtual Outcome Describe() const = 0;
  virtual void Finish(Report& report) = 0;
};

}  // namespace paddle_lite
