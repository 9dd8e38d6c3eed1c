#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "paddle_lite/text/grammar/state_table.h"
#include "paddle_lite/text/grammar/token_trie.h"

namespace paddle_lite::grammar {

// A grammar's states, and the tokens that each of them allows.
class MaskCache {
 public:
  // The grammar and the trie must outlive this.
  MaskCache(const Grammar& grammar, const TokenTrie& trie);

  StateTable& table() { return table_; }
  size_t bytes() const { return table_.bytes() + masks_.size() * (8 * words_ + 64); }
  // The mask is valid until the next call.
  std::span<const uint64_t> MaskOf(StateId state, bool is_first);

 private:
  using Mask = std::vector<uint64_t>;

  const Mask& CachedMaskOf(StateId state, bool is_first);
  void AllowTokens(StateId start, const FlatTrie& trie, Mask& mask);
  void ForbidRepeats(StateId exact, StateId hopeful, const FlatTrie& trie, Mask& mask);

  StateTable table_;
  const TokenTrie& trie_;
  size_t words_;
  std::unordered_map<uint64_t, Mask> masks_;
  Mask corrected_;
  // In a walk, the states after the bytes that lead to the current node.
  std::vector<StateId> path_;
  std::vector<StateId> hopeful_path_;
};

}  // namespace paddle_lite::grammar
