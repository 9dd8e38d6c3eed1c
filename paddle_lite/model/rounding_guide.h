#pragma once

#include <map>
#include <span>
#include <vector>

#include "math/quantize.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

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
