#include "paddle_lite/text/grammar/matcher.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/state_table.h"

namespace paddle_lite::grammar {

class Automaton::Cache {
 public:
  Cache(const Grammar& grammar, const TokenTrie& trie)
      : table_(grammar), trie_(trie), words_((trie.size() + 63) / 64), path_(trie.longest() + 1) {}

  StateTable& table() { return table_; }
  size_t bytes() const { return table_.bytes() + masks_.size() * (8 * words_ + 64); }

  std::span<const uint64_t> MaskOf(StateId state, bool is_first) {
    state = table_.Coarsen(state, trie_.longest());
    const uint64_t key = uint64_t{state} << 1 | (is_first && trie_.treats_first_apart() ? 1 : 0);
    if (const auto found = masks_.find(key); found != masks_.end()) return found->second;
    return masks_.emplace(key, FindMask(state, trie_.tokens(is_first))).first->second;
  }

 private:
  std::vector<uint64_t> FindMask(StateId state, const SlicedTokens& tokens) {
    std::vector<uint64_t> mask(words_);
    for (const TokenSlice& slice : tokens.slices) {
      const Reach reach = table_.ReachIn(state, slice.alphabet, slice.masks.size());
      if (reach.length < slice.masks.size() && !reach.is_exact) {
        Walk(state, slice.trie, mask.data());
      } else if (reach.length > 0) {
        const uint64_t* allowed = slice.masks[reach.length - 1].data();
        std::transform(mask.begin(), mask.end(), allowed, mask.begin(), std::bit_or());
      }
    }
    Walk(state, tokens.others, mask.data());
    for (const int32_t id : tokens.silent) mask[id / 64] |= uint64_t{1} << id % 64;
    return mask;
  }

  void Walk(StateId start, const FlatTrie& trie, uint64_t* mask) {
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
        mask[id / 64] |= uint64_t{1} << id % 64;
      }
    }
  }

  StateTable table_;
  const TokenTrie& trie_;
  size_t words_;
  std::vector<StateId> path_;  // In a walk, the state after each byte that leads to the node.
  std::unordered_map<uint64_t, std::vector<uint64_t>> masks_;
};

Automaton::Automaton(std::shared_ptr<const Grammar> grammar, std::shared_ptr<const TokenTrie> trie,
                     size_t cache_bytes)
    : grammar_(std::move(grammar)),
      trie_(std::move(trie)),
      cache_bytes_(cache_bytes),
      cache_(std::make_shared<Cache>(*grammar_, *trie_)) {}

Matcher::Matcher(std::shared_ptr<Automaton> automaton, bool is_first_token)
    : automaton_(std::move(automaton)),
      cache_(automaton_->cache_),
      is_first_token_(is_first_token) {
  Refresh();
  state_ = cache_->table().Start(automaton_->grammar_->start);
}

// A full cache is replaced, not cleared. It lives until each matcher has moved its state out of it.
void Matcher::Refresh() {
  std::shared_ptr<Automaton::Cache>& current = automaton_->cache_;
  if (current->bytes() > automaton_->cache_bytes_)
    current = std::make_shared<Automaton::Cache>(*automaton_->grammar_, automaton_->trie());
  current->table().budget().Refill();
  if (cache_ == current) return;
  state_ = current->table().CopyFrom(cache_->table(), state_);
  cache_ = current;
}

std::span<const uint64_t> Matcher::Mask() {
  Refresh();
  return cache_->MaskOf(state_, is_first_token_);
}

bool Matcher::Accept(int32_t id) {
  const TokenTrie& trie = automaton_->trie();
  if (id < 0 || id >= trie.size() || trie.BytesOf(id, /*is_first=*/false).empty()) return false;
  const std::string_view bytes = trie.BytesOf(id, is_first_token_);
  if (!AcceptBytes(bytes)) return false;
  if (!bytes.starts_with('\xFF')) is_first_token_ = trie.Opens(id);
  return true;
}

bool Matcher::AcceptBytes(std::string_view bytes) {
  Refresh();
  StateTable& table = cache_->table();
  StateId state = state_;
  bool is_in_special_token = false;
  bool has_text = false;
  for (const char byte : bytes) {
    state = table.Next(state, byte);
    if (state == StateTable::kDead) return false;
    table.budget().Refill();
    is_in_special_token ^= byte == '\xFF';
    has_text |= !is_in_special_token && byte != '\xFF';
  }
  state_ = state;
  is_first_token_ &= !has_text;
  return true;
}

bool Matcher::CanEnd() const { return cache_->table().CanEnd(state_); }

std::string Matcher::ForcedBytes(size_t most) {
  Refresh();
  StateTable& table = cache_->table();
  std::string forced;
  for (StateId state = state_; forced.size() < most && !table.CanEnd(state);) {
    table.budget().Refill();
    int only = -1;
    for (int byte = 0; byte < 256; ++byte) {
      if (table.Next(state, byte) != StateTable::kDead && std::exchange(only, byte) >= 0)
        return forced;
    }
    forced += static_cast<char>(only);
    state = table.Next(state, only);
  }
  return forced;
}

}  // namespace paddle_lite::grammar
