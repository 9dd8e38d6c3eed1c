// Follows a text through a grammar, and says which tokens may come next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "paddle_lite/text/grammar/grammar.h"
#include "paddle_lite/text/grammar/token_trie.h"

namespace paddle_lite::grammar {

class MaskCache;

// The states of a grammar that texts have reached so far, with their masks. All samples with that
// grammar share it, on one thread.
class Automaton {
 public:
  static constexpr size_t kDefaultCacheBytes = 16 << 20;

  // What it has cached is dropped whenever that has grown past `cache_bytes`.
  Automaton(std::shared_ptr<const Grammar> grammar, std::shared_ptr<const TokenTrie> trie,
            size_t cache_bytes = kDefaultCacheBytes);

  const TokenTrie& trie() const { return *trie_; }

 private:
  friend class Matcher;

  std::shared_ptr<const Grammar> grammar_;
  std::shared_ptr<const TokenTrie> trie_;
  size_t cache_bytes_;
  std::shared_ptr<MaskCache> cache_;
};

// A place in one text. It is cheap to copy. Whatever it accepts can be completed to a whole text of
// the grammar. Its calls throw if the text so far can be read in thousands of ways.
class Matcher {
 public:
  // `is_first_token` says that the text has no token yet, so that a SentencePiece decoder drops the
  // next one's leading space.
  Matcher(std::shared_ptr<Automaton> automaton, bool is_first_token);

  // Bit i says whether token i may come next. End tokens are the caller's job. The mask is valid
  // until the next call on any matcher of the automaton.
  std::span<const uint64_t> Mask();
  // These return false, and change nothing, if the grammar does not allow it.
  bool Accept(int32_t id);
  bool AcceptBytes(std::string_view bytes);
  bool CanEnd() const;
  // Up to `most` of the bytes that every continuation starts with. There are none if CanEnd().
  std::string ForcedBytes(size_t most);

  // What TokenTrie::BytesOf needs to know for the next token.
  bool is_first_token() const { return is_first_token_; }

 private:
  // Begins a call, in the automaton's current cache.
  void Refresh();

  std::shared_ptr<Automaton> automaton_;
  std::shared_ptr<MaskCache> cache_;  // The one that has state_.
  uint32_t state_ = 0;
  bool is_first_token_;
};

}  // namespace paddle_lite::grammar
