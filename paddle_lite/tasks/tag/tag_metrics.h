#pragma once

#include <memory>

#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// The first loss's tags, if their words are cut off at a max_length.
const TagsEncoder* FindTruncatedTags(const Graph& graph);

// A tagger's accuracy by word and, for tags of spans, seqeval's precision, recall and F1.
std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss);

}  // namespace paddle_lite
