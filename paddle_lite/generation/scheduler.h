#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paddle_lite/generation/decoder.h"
#include "paddle_lite/generation/prefix_cache.h"

namespace paddle_lite {

// Continuous batching: it decides which tokens of which sequences each step runs. Sequences may
// join and leave between any two steps, and take turns if there are more of them than places.
// Prompts are prefilled in chunks, so that they neither hold up the other sequences for long nor
// need much memory, and a prefix that is already cached is not run again.
class Scheduler {
 public:
  struct Prediction {
    TokenSequence* sequence;
    std::span<float> scores;    // For its next token; see Decoder::gives_logits.
    Matrix after_guesses = {};  // A row of scores for each of its guesses that was run.
  };

  // A step decodes at most `places` sequences, and prefills at most as many.
  Scheduler(const Network& network, bool reuses_prefixes, size_t places = SIZE_MAX,
            size_t kept_sequences = 1);

  const Decoder& decoder() const { return decoder_; }

  // The sequence must stay in place until it is removed.
  void Add(TokenSequence& sequence) { running_.push_back({&sequence, tokens_run_, steps_}); }
  // This takes the sequence's ids and cache. It never throws.
  void Remove(TokenSequence& sequence);

  // Limits the memory of all the caches. Kept prefixes give way first. Then sequences wait, and
  // give up pages that they compute again later. One sequence runs however much it needs.
  void LimitMemory(int64_t bytes);

  // Runs one batch, and returns the sequences that have no tokens left to run, in the order in
  // which they were added. Each must get another token or be removed before the next call. If it
  // throws, the sequences can still go on.
  std::span<const Prediction> Step(const Executor::Observer& observer = {});

 private:
  struct Entry {
    int64_t unread() const { return std::ssize(sequence->ids) - sequence->cache.length; }
    // When memory is short, the sequence for which this is lowest comes first.
    int64_t deadline() const;

    TokenSequence* sequence;
    int64_t arrival;    // The value of tokens_run_ when it was added.
    int64_t last_turn;  // The last step in which it ran.
    bool has_started = false;
    bool has_memory = true;
    int64_t tokens = 0;  // How many it runs in this step.
  };

  void FitContext(Entry& entry);
  // Decides which sequences have memory, and lists the others in preempted_.
  void ShareMemory();
  // Gives a sequence with no cache the longest cached prefix. Returns false if it should wait for a
  // longer one.
  bool ReusePrefix(const Entry& entry);
  // Sets each entry's `tokens`.
  void DealTurns();
  void DealPrefill();
  std::span<const int32_t> GuessesToRun(const Entry& entry) const;
  void MakeRoom(int64_t bytes);
  void RunBatch(const Executor::Observer& observer);

  Decoder decoder_;
  bool reuses_prefixes_;
  size_t places_;
  PrefixCache prefixes_;
  int64_t memory_limit_ = INT64_MAX;
  int64_t steps_ = 0;
  int64_t tokens_run_ = 0;
  std::vector<Entry> running_;  // In the order in which they were added.

  // These describe the current step.
  std::vector<Entry*> preempted_;  // The last is the first to give up its pages.
  std::vector<Entry*> decoding_;
  std::vector<Entry*> prefilling_;
  std::vector<SequenceChunk> chunks_;
  std::vector<Prediction> predictions_;
};

}  // namespace paddle_lite
