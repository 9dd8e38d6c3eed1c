#pragma once

#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Autoregressive decoding of a batch of samples, all of the same length. The prompt is run first
// (prefill), and then one token at a time. The decoder owns each attention layer's KV cache and
// each recurrent layer's state, so no token is computed twice until the context is full.
class Decoder {
 public:
  // Throws if the model has no `generation` block.
  explicit Decoder(const Network& network);

  const GenerationLoop& loop() const { return loop_; }
  // The options of the model's sampling_id layer.
  SamplingOptions configured_sampling() const;

  // Clears the caches, and starts `samples` samples from the same prompt, which must not be empty.
  void Start(std::span<const int32_t> prompt, int samples);
  // Runs the tokens that are not cached yet, and returns each sample's probabilities for its next
  // token. They are valid until the next call.
  Matrix Predict(const Executor::Observer& observer = {});
  // Appends one token to each sample.
  void Append(std::span<const int32_t> ids);

  // Predicts, samples a token for each sample, appends those and returns them.
  std::span<const int32_t> Next(const SamplingOptions& options,
                                const Executor::Observer& observer = {});

 private:
  void ClearCaches();
  // Runs the next `count` uncached tokens, and returns the probabilities after the last of them.
  Matrix RunTokens(int64_t count, const Executor::Observer& observer);

  Network network_;
  GenerationLoop loop_;
  const Node& from_;
  const Node& feed_;
  Executor executor_;
  uint64_t random_key_;
  // The number of special ids (unseen, start mark) that are never sampled. They come before the
  // first real token.
  int64_t special_ids_ = 0;
  int64_t calls_ = 0;

  std::vector<std::vector<int32_t>> ids_;  // Each sample's tokens that are in the context.
  int64_t cached_ = 0;                     // How many of those tokens are in the caches.
  std::vector<Memory> cache_memory_;
  OwnedMatrix sampled_;
  std::vector<int32_t> host_sampled_;
  Batch batch_;
};

}  // namespace paddle_lite
