// How unlike its training rows a row is to a classifier. That novelty is the distance from what the
// last layer reads to the nearest class's mean of that, times a factor that grows with the doubt.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// The nodes whose values, end to end, are a sample's features, and last its logits. There are none
// unless the first loss is on one named class for each sample.
std::vector<int> FeatureNodes(const Graph& graph);

// Gives the model its Familiarity, if it has features and some samples are held out.
void LearnFamiliarity(const Calibration& calibration);

// The novelty of each sample of the executor's batch. The model must have a Familiarity.
std::vector<float> NoveltiesOfBatch(const Graph& graph, const Executor& executor, int64_t samples);

// The novelty that this share of the held-out samples exceed.
float RejectionLimit(const Familiarity& familiarity, double share);

// A LabelDecoder that also says whether each sample is rejected, by the request's options.
std::unique_ptr<OutputDecoder> MakeRejectingDecoder(const DecoderRequest& request,
                                                    const Node& target, LabelDecoder::Link link);

}  // namespace paddle_lite
