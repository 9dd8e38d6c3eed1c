#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/characters.h"

namespace paddle_lite::subwords {

inline constexpr int32_t kNoToken = -1;

// An odd number, drawn once for the process, so that no file can be crafted to collide in a hash
// table. Results do not depend on it.
uint64_t HashMultiplier();
// Makes a hash's top bits uniform, whichever multiplier was drawn.
inline uint64_t MixHash(uint64_t hash) { return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15; }

// Tokens and their ids, in both directions. It also finds all tokens that a text starts with, as a
// trie would, but is much quicker to build: a hash grows byte by byte, and a Bloom filter of the
// tokens' prefixes says when to stop.
class TokenTable {
 public:
  // Of equal tokens, the last one added is found.
  void Add(std::string_view token, int32_t id);
  // Call it after the last Add, and before any lookup.
  void Finish();

  // One more than the highest id.
  int32_t id_count() const { return static_cast<int32_t>(entry_of_id_.size()); }
  // Empty if no token has the id.
  std::string_view TokenOf(int32_t id) const;
  int32_t Find(std::string_view token) const { return Probe(Hash(0, token), {}, token); }

  // Calls found(id, length) for each token that is `lead` followed by the first `length` bytes of
  // `text`, shortest first. `length` is above 0.
  template <typename Found>
  void ForEachPrefix(std::string_view lead, std::string_view text, const Found& found) const {
    uint64_t hash = Hash(0, lead);
    for (size_t length = 1; length <= text.size() && length <= longest_; ++length) {
      hash = Hash(hash, text[length - 1]);
      if (length < text.size() && IsContinuationByte(text[length])) continue;
      if (!prefixes_[MixHash(hash) >> prefix_shift_]) return;
      const int32_t id = Probe(hash, lead, text.substr(0, length));
      if (id != kNoToken) found(id, length);
    }
  }

 private:
  struct Entry {
    uint32_t start = 0;  // In text_.
    uint32_t size = 0;
    int32_t id = 0;
  };
  struct Slot {
    uint32_t hash = 0;  // Comparing it first spares most cache misses on the entries.
    int32_t entry = kNoToken;
  };

  uint64_t Hash(uint64_t hash, char byte) const {
    return (hash + static_cast<uint8_t>(byte) + 1) * multiplier_;
  }
  uint64_t Hash(uint64_t hash, std::string_view bytes) const {
    for (const char byte : bytes) hash = Hash(hash, byte);
    return hash;
  }
  std::string_view TextOf(const Entry& entry) const { return {&text_[entry.start], entry.size}; }

  // The slot that holds the token `lead` + `rest`, or else the empty one where it would go.
  size_t SlotOf(uint64_t hash, std::string_view lead, std::string_view rest) const {
    for (size_t at = MixHash(hash) >> slot_shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.entry == kNoToken) return at;
      if (slot.hash != hash >> 32) continue;
      const std::string_view token = TextOf(entries_[slot.entry]);
      if (token.starts_with(lead) && token.substr(lead.size()) == rest) return at;
    }
  }
  int32_t Probe(uint64_t hash, std::string_view lead, std::string_view rest) const {
    const int32_t entry = slots_[SlotOf(hash, lead, rest)].entry;
    return entry == kNoToken ? kNoToken : entries_[entry].id;
  }

  uint64_t multiplier_ = HashMultiplier();
  std::string text_;
  std::vector<Entry> entries_;
  std::vector<int32_t> entry_of_id_;
  std::vector<Slot> slots_;
  std::vector<bool> prefixes_;
  int slot_shift_ = 0;
  int prefix_shift_ = 0;
  size_t longest_ = 0;
};

}  // namespace paddle_lite::subwords
