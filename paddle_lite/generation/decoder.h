#pragma once

#include <span>
#include <vector>

#include "paddle_lite/generation/sequence_cache.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Runs a language model on a ragged batch: a few more tokens of each of several sequences, which
// may have any lengths. The network is run in two parts. The body sees every token, and fills the
// caches. The head treats each token alone, so it sees only those whose logits are wanted.
class Decoder {
 public:
  // Throws if the model has no `generation` block.
  explicit Decoder(const Network& network);

  const GenerationLoop& loop() const { return loop_; }
  CacheBinder& caches() { return caches_; }
  const CacheBinder& caches() const { return caches_; }
  // Whether Run gives logits, which it does if the sampling_id layer reads a softmax. Otherwise it
  // gives that layer's input, which are weights.
  bool gives_logits() const { return target_ != network_.graph.node(loop_.from).inputs[0]; }

  // Whether guesses can be run and taken back. They would keep a GPU from replaying its graph.
  bool takes_guesses() const {
    return caches_.can_share_prefixes() && network_.backend.device() == Device::kCpu;
  }

  // Adds each chunk to its cache. Returns a row for each of the logits that they want, in host
  // memory that the caller may change until the next call.
  Matrix Run(std::span<const SequenceChunk> chunks, const Executor::Observer& observer = {});
  // Call this if Run has thrown. It leaves each chunk's cache as it was before, or else empty.
  void Recover(std::span<const SequenceChunk> chunks);

 private:
  void RunHead(std::span<const SequenceChunk> chunks, const Executor::Observer& observer);

  Network network_;
  GenerationLoop loop_;
  int target_;
  int cut_;  // The body's last node, which is the head's only input.
  Executor body_;
  Executor head_;
  CacheBinder caches_;
  std::unique_ptr<Replayable> step_;  // The body and the head, for one token of each sequence.
  Batch body_batch_;
  Batch head_batch_;
  int64_t calls_ = 0;
  std::vector<float> downloaded_;
};

}  // namespace paddle_lite
