// To which format each weight is rounded when a model is written, and how.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "math/quantize.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/weights.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// The format that each parameter gets in a file of that precision.
std::vector<WeightFormat> ChooseFormats(const Graph& graph, const Weights& weights,
                                        Backend& backend, Precision precision);

// Finds how to round each fc's weight so that its outputs change least. That depends on which
// directions of its input are large, and a trained network has much the same ones for any input.
// So it runs the network on random samples, and needs no calibration data.
class RoundingGuide {
 public:
  // `formats` has one for each parameter. The network runs only if one of them needs guiding.
  RoundingGuide(const Network& network, std::span<const WeightFormat> formats);

  // One entry for each group of the parameter's rows, or none.
  std::span<const ErrorFeedback> FeedbackFor(size_t parameter) const;

 private:
  std::map<size_t, int> input_of_parameter_;
  std::map<int, std::vector<ErrorFeedback>> feedback_of_input_;  // By node.
};

}  // namespace paddle_lite
