#include "paddle_lite/text/grammar/token_trie.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite::grammar {
namespace {

// A token goes to the first alphabet that can write it. The last has all that a JSON string may
// hold unescaped and that a pattern's dot matches.
std::vector<CharSet> SliceAlphabets() {
  return {CharSet({{'a', 'z'}}), CharSet({{'a', 'z'}, {'A', 'Z'}}),
          CharSet({{'a', 'z'}, {' ', ' '}}), CharSet({{'a', 'z'}, {'A', 'Z'}, {' ', ' '}}),
          CharSet({{0, 0x1F}, {'"', '"'}, {'\\', '\\'}, {0x2028, 0x2029}}).Complement()};
}

bool CanWrite(const CharSet& alphabet, std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (!alphabet.Contains(subwords::NextCharacter(text, at))) return false;
  }
  return true;
}

// Makes the nodes for the tokens that are in trie.ids.
void BuildTrie(const std::vector<std::string>& spellings, FlatTrie& trie) {
  std::ranges::sort(trie.ids, {}, [&](int32_t id) { return std::string_view(spellings[id]); });
  std::vector<uint32_t> path;  // The nodes that spell the token before.
  const auto shorten_path = [&](size_t length) {
    for (; path.size() > length; path.pop_back())
      trie.nodes[path.back()].after_subtree = trie.nodes.size();
  };
  std::string_view before;
  for (uint32_t i = 0; i < trie.ids.size(); ++i) {
    const std::string_view token = spellings[trie.ids[i]];
    shorten_path(std::ranges::mismatch(token, before).in1 - token.begin());
    while (path.size() < token.size()) {
      FlatTrie::Node node = {0, i, 0, 0};
      node.depth = path.size();
      node.byte = token[path.size()] & 0xFF;
      path.push_back(trie.nodes.size());
      trie.nodes.push_back(node);
    }
    before = token;
  }
  shorten_path(0);
  trie.nodes.push_back({0, static_cast<uint32_t>(trie.ids.size()), 0, 0});
}

}  // namespace

TokenTrie::TokenTrie(std::vector<std::string> bytes, std::vector<std::string> first_bytes,
                     std::vector<bool> opens)
    : bytes_(std::move(bytes)), first_bytes_(std::move(first_bytes)), opens_(std::move(opens)) {
  for (const size_t count : {first_bytes_.size(), opens_.size()})
    Require(count == 0 || count == bytes_.size(), "expected {} tokens, got {}", bytes_.size(),
            count);
  for (size_t id = 0; id < first_bytes_.size(); ++id) {
    if (bytes_[id].empty()) first_bytes_[id].clear();
  }
  if (first_bytes_ == bytes_) first_bytes_ = std::vector<std::string>();
  tokens_ = Slice(bytes_);
  if (!first_bytes_.empty()) first_tokens_ = Slice(first_bytes_);
}

SlicedTokens TokenTrie::Slice(const std::vector<std::string>& spellings) {
  constexpr size_t kLongestInSlice = 32;
  constexpr size_t kLongestToken = 1 << 20;
  SlicedTokens tokens;
  for (CharSet& alphabet : SliceAlphabets()) tokens.slices.push_back({std::move(alphabet), {}, {}});
  for (int32_t id = 0; id < size(); ++id) {
    const std::string& token = spellings[id];
    if (token.empty() && !bytes_[id].empty()) tokens.silent.push_back(id);
    if (token.empty()) continue;
    Require(token.size() <= kLongestToken, "a token may have at most {} bytes", kLongestToken);
    longest_ = std::max<uint32_t>(longest_, token.size());
    const size_t length = IsValidUtf8(token) ? subwords::CountCharacters(token) : SIZE_MAX;
    const auto slice = std::ranges::find_if(tokens.slices, [&](const TokenSlice& each) {
      return length <= kLongestInSlice && CanWrite(each.alphabet, token);
    });
    if (slice == tokens.slices.end()) {
      tokens.others.ids.push_back(id);
      continue;
    }
    slice->trie.ids.push_back(id);
    while (slice->masks.size() < length) slice->masks.emplace_back((size() + 63) / 64);
    slice->masks[length - 1][id / 64] |= uint64_t{1} << id % 64;
  }
  std::erase_if(tokens.slices, [](const TokenSlice& slice) { return slice.masks.empty(); });
  for (TokenSlice& slice : tokens.slices) {
    BuildTrie(spellings, slice.trie);
    for (size_t i = 1; i < slice.masks.size(); ++i) {
      for (size_t word = 0; word < slice.masks[i].size(); ++word)
        slice.masks[i][word] |= slice.masks[i - 1][word];
    }
  }
  BuildTrie(spellings, tokens.others);
  return tokens;
}

}  // namespace paddle_lite::grammar
