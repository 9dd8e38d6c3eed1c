#include "paddle_lite/text/grammar/matcher.h"

#include <utility>

#include "paddle_lite/text/grammar/mask_cache.h"

namespace paddle_lite::grammar {

Automaton::Automaton(std::shared_ptr<const Grammar> grammar, std::shared_ptr<const TokenTrie> trie,
                     size_t cache_bytes)
    : grammar_(std::move(grammar)),
      trie_(std::move(trie)),
      cache_bytes_(cache_bytes),
      cache_(std::make_shared<MaskCache>(*grammar_, *trie_)) {}

Matcher::Matcher(std::shared_ptr<Automaton> automaton, bool is_first_token)
    : automaton_(std::move(automaton)),
      cache_(automaton_->cache_),
      is_first_token_(is_first_token) {
  Refresh();
  state_ = cache_->table().Start(automaton_->grammar_->start);
}

// A full cache is replaced, not cleared. It lives until each matcher has moved its state out of it.
void Matcher::Refresh() {
  std::shared_ptr<MaskCache>& current = automaton_->cache_;
  if (current->bytes() > automaton_->cache_bytes_)
    current = std::make_shared<MaskCache>(*automaton_->grammar_, automaton_->trie());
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
