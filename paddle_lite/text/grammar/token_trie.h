// A model's tokens, arranged so that a grammar can judge all of them at once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/char_set.h"

namespace paddle_lite::grammar {

// A trie in depth-first order, so that a walk is a loop and skipping a subtree is a jump.
struct FlatTrie {
  struct Node {
    uint32_t after_subtree;
    uint32_t first_id;    // Its tokens run from here in `ids` to the next node's first_id.
    uint32_t depth : 24;  // The number of bytes before this one.
    uint32_t byte : 8;
  };

  std::vector<Node> nodes;  // The last only marks the end.
  std::vector<int32_t> ids;
};

// The short tokens that are written in one alphabet. Inside a string, a grammar often allows any
// text in that alphabet up to some length, and then these tokens need no walk.
struct TokenSlice {
  CharSet alphabet;
  FlatTrie trie;
  // Mask i has the tokens of at most i + 1 characters. The last has them all.
  std::vector<std::vector<uint64_t>> masks;
};

// Each token that may be drawn is in exactly one place here.
struct SlicedTokens {
  std::vector<TokenSlice> slices;
  FlatTrie others;
  std::vector<int32_t> silent;  // These add no bytes.
};

// It never changes once built, so any number of threads may use it.
class TokenTrie {
 public:
  // `bytes` has what each id adds to a text, or nothing if the id is never allowed. `first_bytes`
  // has what it adds as a text's first token; it may be left empty if that makes no difference.
  // After a token that is marked in `opens`, such as the word "(", the next counts as a first one.
  explicit TokenTrie(std::vector<std::string> bytes, std::vector<std::string> first_bytes = {},
                     std::vector<bool> opens = {});

  std::string_view BytesOf(int32_t id, bool is_first) const {
    return is_first && first_tokens_ ? first_bytes_[id] : bytes_[id];
  }
  int32_t size() const { return static_cast<int32_t>(bytes_.size()); }

  bool Opens(int32_t id) const { return !opens_.empty() && opens_[id]; }
  bool treats_first_apart() const { return first_tokens_.has_value(); }
  const SlicedTokens& tokens(bool is_first) const {
    return is_first && first_tokens_ ? *first_tokens_ : tokens_;
  }
  // The most bytes of any token.
  uint32_t longest() const { return longest_; }

 private:
  SlicedTokens Slice(const std::vector<std::string>& spellings);

  std::vector<std::string> bytes_;
  std::vector<std::string> first_bytes_;
  std::vector<bool> opens_;
  uint32_t longest_ = 0;
  SlicedTokens tokens_;
  std::optional<SlicedTokens> first_tokens_;
};

}  // namespace paddle_lite::grammar
