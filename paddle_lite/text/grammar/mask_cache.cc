#include "paddle_lite/text/grammar/mask_cache.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "paddle_lite/text/grammar/distinct_values.h"

namespace paddle_lite::grammar {
namespace {

uint64_t BitOfToken(uint32_t id) { return uint64_t{1} << id % 64; }

}  // namespace

MaskCache::MaskCache(const Grammar& grammar, const TokenTrie& trie)
    : table_(grammar),
      trie_(trie),
      words_((trie.size() + 63) / 64),
      path_(trie.longest() + 1),
      hopeful_path_(path_.size()) {}

std::span<const uint64_t> MaskCache::MaskOf(StateId state, bool is_first) {
  const StateId hopeful = table_.Coarsen(state, trie_.longest(), kHopefulMemory);
  const StateId wary = table_.Coarsen(state, trie_.longest(), kWaryMemory);
  const Mask& most = CachedMaskOf(hopeful, is_first);
  if (wary == hopeful) return most;

  // Among distinct values no state comes twice, so masks are cached for states that have forgotten
  // the values. Only tokens that start another value, or go on like an earlier one, need more.
  corrected_ = CachedMaskOf(wary, is_first);
  for (uint32_t word = 0; word < words_; ++word) {
    for (uint64_t doubtful = most[word] & ~corrected_[word]; doubtful != 0;
         doubtful &= doubtful - 1) {
      const int32_t id = 64 * word + std::countr_zero(doubtful);
      StateId next = state;
      for (const char byte : trie_.BytesOf(id, is_first)) next = table_.Next(next, byte);
      if (next != StateTable::kDead) corrected_[word] |= BitOfToken(id);
    }
  }
  if (table_.HasFrame(state, MayRepeatValue)) {
    const SlicedTokens& tokens = trie_.tokens(is_first);
    for (const TokenSlice& slice : tokens.slices)
      ForbidRepeats(state, hopeful, slice.trie, corrected_);
    ForbidRepeats(state, hopeful, tokens.others, corrected_);
  }
  return corrected_;
}

const MaskCache::Mask& MaskCache::CachedMaskOf(StateId state, bool is_first) {
  const uint64_t key = uint64_t{state} << 1 | (is_first && trie_.treats_first_apart() ? 1 : 0);
  if (const auto found = masks_.find(key); found != masks_.end()) return found->second;
  const SlicedTokens& tokens = trie_.tokens(is_first);
  Mask mask(words_);
  for (const TokenSlice& slice : tokens.slices) {
    const Reach reach = table_.ReachIn(state, slice.alphabet, slice.masks.size());
    if (reach.length < slice.masks.size() && !reach.is_exact) {
      AllowTokens(state, slice.trie, mask);
    } else if (reach.length > 0) {
      const Mask& allowed = slice.masks[reach.length - 1];
      std::transform(mask.begin(), mask.end(), allowed.begin(), mask.begin(), std::bit_or());
    }
  }
  AllowTokens(state, tokens.others, mask);
  for (const int32_t id : tokens.silent) mask[id / 64] |= BitOfToken(id);
  return masks_.emplace(key, std::move(mask)).first->second;
}

void MaskCache::AllowTokens(StateId start, const FlatTrie& trie, Mask& mask) {
  path_[0] = start;
  for (size_t at = 0; at + 1 < trie.nodes.size();) {
    const FlatTrie::Node node = trie.nodes[at];
    const StateId state = table_.Next(path_[node.depth], node.byte);
    if (state == StateTable::kDead) {
      at = node.after_subtree;
      continue;
    }
    path_[node.depth + 1] = state;
    ++at;
    for (uint32_t i = node.first_id; i < trie.nodes[at].first_id; ++i) {
      const uint32_t id = trie.ids[i];
      mask[id / 64] |= BitOfToken(id);
    }
  }
}

// This goes down the trie only as far as a token looks like an earlier value.
void MaskCache::ForbidRepeats(StateId exact, StateId hopeful, const FlatTrie& trie, Mask& mask) {
  path_[0] = exact;
  hopeful_path_[0] = hopeful;
  for (size_t at = 0; at + 1 < trie.nodes.size();) {
    const FlatTrie::Node node = trie.nodes[at];
    const size_t child = at + 1;
    at = node.after_subtree;
    hopeful_path_[node.depth + 1] = table_.Next(hopeful_path_[node.depth], node.byte);
    if (hopeful_path_[node.depth + 1] == StateTable::kDead) continue;
    const StateId state = path_[node.depth + 1] = table_.Next(path_[node.depth], node.byte);
    if (state == StateTable::kDead) {
      for (uint32_t i = node.first_id; i < trie.nodes[at].first_id; ++i)
        mask[trie.ids[i] / 64] &= ~BitOfToken(trie.ids[i]);
    } else if (table_.HasFrame(state, MayRepeatValue)) {
      at = child;
    }
  }
}

}  // namespace paddle_lite::grammar
