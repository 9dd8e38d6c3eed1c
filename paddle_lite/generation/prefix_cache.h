#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "paddle_lite/generation/sequence_cache.h"

namespace paddle_lite {

// A sequence that is being generated. Its owner appends each token that it draws.
struct TokenSequence {
  std::vector<int32_t> ids;  // The tokens in the context. There is at least one.
  SequenceCache cache;
  int64_t reused_tokens = 0;  // How many came with their cache from another sequence.

  // Tokens that may follow the ids. A step runs them too, as far as it can. For each that turns out
  // right, the owner then adds 1 to the cache's length.
  std::vector<int32_t> guesses = {};

  // These three decide what other sequences may take from its cache; see SharedLength.
  std::string cache_key = {};
  int64_t call = 0;  // The rows of one file, like the samples of one request, are one call.
  std::set<int64_t> message_ends = {};  // The lengths of its prefixes that are whole messages.
};

// How many tokens `reader` may take from a cache that has the first `length` tokens of `source`.
//
// A client can tell how much of its prompt was cached, from the count or from the time. If that
// grew with each token that matches, it could guess another client's prompt token by token. So
// between calls a prefix counts only in whole pages or whole messages, and not at all if their
// cache keys differ.
int64_t SharedLength(const TokenSequence& reader, const TokenSequence& source, int64_t length);

// Keeps the KV caches of finished sequences, for later prompts that begin alike.
class PrefixCache {
 public:
  struct Match {
    const TokenSequence* source = nullptr;
    int64_t length = 0;
  };

  PrefixCache(CacheBinder& caches, size_t most_sequences)
      : caches_(caches), most_sequences_(most_sequences) {}

  // Takes the sequence's ids and cache.
  void Keep(TokenSequence& sequence);
  // The kept sequence of which `reader` may take the most. It becomes the youngest.
  Match Find(const TokenSequence& reader);
  // Drops the last page of the oldest sequence. Returns false if none is kept.
  bool EvictPage();

 private:
  void Drop(std::list<TokenSequence>::iterator sequence);

  CacheBinder& caches_;
  size_t most_sequences_;
  std::list<TokenSequence> kept_;  // The oldest first.
};

}  // namespace paddle_lite
