#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Keeps track of the values in a host's batch that one data layer did not see in training. It takes
// all its memory at the start, so that a predictor does not allocate when the first one comes.
class UnseenWatch {
 public:
  // `on_notice` may be null.
  UnseenWatch(const Node& node, Notice on_notice);

  void StartBatch() { count_ = 0; }
  // Notes that `sample`, whose input is `field`, has `count` unseen values.
  void Add(int64_t sample, std::string_view field, int64_t count);
  bool has_any() const { return count_ > 0; }
  // Describes the batch's unseen values. The first call also gives notice of them; later ones do
  // not, because a server would then log a line for each request.
  UnseenValues Report();

 private:
  const Node* node_;
  Notice on_notice_;
  int64_t count_ = 0;
  int64_t first_sample_ = 0;
  std::string first_value_;
  std::string notice_;
};

}  // namespace paddle_lite
