#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "paddle_lite/generation/decoder.h"

namespace paddle_lite {

// A sequence that is being generated. Its owner appends each token that it draws.
struct TokenSequence {
  std::vector<int32_t> ids;  // The tokens in the context. There is at least one.
  SequenceCache cache;
  int64_t reused_tokens = 0;  // How many came with their cache from another sequence.
};

// Continuous batching: it decides which tokens of which sequences each step runs. Sequences may
// join and leave between any two steps. Prompts are prefilled in chunks, so that they neither hold
// up the other sequences for long nor need much memory, and a prefix that is already cached is not
// run again.
class Scheduler {
 public:
  struct Prediction {
    TokenSequence* sequence;
    std::span<float> scores;  // For its next token; see Decoder::gives_logits.
  };

  Scheduler(const Network& network, bool reuses_prefixes);

  const Decoder& decoder() const { return decoder_; }

  // The sequence must stay in place until it is removed.
  void Add(TokenSequence& sequence) { running_.push_back(&sequence); }
  // This takes the sequence's ids and cache.
  void Remove(TokenSequence& sequence);

  // Runs one batch, and returns the sequences that have no tokens left to run, in the order in
  // which they were added. Each must get another token or be removed before the next call.
  std::span<const Prediction> Step(const Executor::Observer& observer = {});

 private:
  void FitContext(TokenSequence& sequence);
  // Gives a new sequence the longest cached prefix. Returns false if it should wait for a longer
  // one.
  bool ReusePrefix(TokenSequence& sequence);
  void KeepForReuse(TokenSequence& sequence);

  Decoder decoder_;
  bool reuses_prefixes_;
  std::vector<TokenSequence*> running_;
  std::deque<TokenSequence> finished_;  // The oldest first.
  std::vector<SequenceChunk> chunks_;
  std::vector<Prediction> predictions_;
};

}  // namespace paddle_lite
