#pragma once

#include <memory>
#include <span>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/types/report.h"

namespace paddle_lite {

// Adds up the part of a test report that depends on the kind of target.
class Scorecard {
 public:
  virtual ~Scorecard() = default;

  // `scores` are the sample's logits or estimates, which this may reorder. Returns the sample's
  // error, as in TestReport::WorstRow.
  virtual double Add(std::span<float> scores, const Batch& batch, int64_t sample) = 0;
  // The target and the prediction of the sample that was added last.
  virtual void Describe(TestReport::WorstRow& row) const = 0;
  virtual void Finish(TestReport& report) = 0;
};

// The loss has a data layer as its target.
std::unique_ptr<Scorecard> MakeClassScorecard(const Graph& graph, const Node& loss);
std::unique_ptr<Scorecard> MakeNumberScorecard(const Graph& graph, const Node& loss);
// Null unless the target is the future of a series. A sample's kept texts start with `key_count` of
// SeriesKeyColumns.
std::unique_ptr<Scorecard> MakeForecastScorecard(const Graph& graph, const Node& loss,
                                                 size_t key_count);

}  // namespace paddle_lite
