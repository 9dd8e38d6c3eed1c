#pragma once

#include <cstdint>
#include <vector>

#include "paddle_lite/generation/token_chooser.h"

namespace paddle_lite {

// The work that `time` measures in its modes prefill and generate. No prefix is ever reused.
class TimedGeneration {
 public:
  TimedGeneration(const Network& network, int length);

  // Reads each sample's tokens, and computes the logits after the last.
  void Prefill(const Batch& batch, const Executor::Observer& observer);
  // Draws `length` tokens after each sample's first, and does not stop at an end token.
  void Generate(const Batch& batch, const Executor::Observer& observer);

 private:
  void Start(const Batch& batch, int prompt_length);

  Scheduler scheduler_;
  TokenChooser chooser_;
  int feed_column_;
  int length_;
  std::vector<TokenSequence> sequences_;
  int64_t draws_ = 0;
};

}  // namespace paddle_lite
