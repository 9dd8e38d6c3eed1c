#include "paddle_lite/text/token_table.h"

#include <algorithm>
#include <bit>
#include <random>

#include "base/check.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {

uint64_t HashMultiplier() {
  static const uint64_t kMultiplier = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device) | 1;
  }();
  return kMultiplier;
}

void TokenTable::Add(std::string_view token, int32_t id) {
  Require(id >= 0 && id < kMaxTokenizerIds && std::ssize(entries_) < kMaxTokenizerIds,
          "a tokenizer may have at most {} tokens, with ids below that", kMaxTokenizerIds);
  Require(token.size() <= kMaxTokenBytes, "token {} has {} bytes, but may have at most {}", id,
          token.size(), kMaxTokenBytes);
  if (id >= id_count()) entry_of_id_.resize(id + 1, kNoToken);
  entry_of_id_[id] = static_cast<int32_t>(entries_.size());
  entries_.push_back(
      {static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(token.size()), id});
  text_ += token;
  longest_ = std::max(longest_, token.size());
}

void TokenTable::Finish() {
  slots_.assign(std::bit_ceil(2 * entries_.size() + 2), {});
  prefixes_.assign(std::bit_ceil(2 * text_.size() + 1024), false);
  slot_shift_ = 64 - std::countr_zero(slots_.size());
  prefix_shift_ = 64 - std::countr_zero(prefixes_.size());
  for (int32_t entry = 0; entry < std::ssize(entries_); ++entry) {
    const std::string_view token = TextOf(entries_[entry]);
    uint64_t hash = 0;
    for (size_t length = 1; length <= token.size(); ++length) {
      hash = Hash(hash, token[length - 1]);
      if (length == token.size() || !IsContinuationByte(token[length]))
        prefixes_[MixHash(hash) >> prefix_shift_] = true;
    }
    slots_[SlotOf(hash, {}, token)] = {static_cast<uint32_t>(hash >> 32), entry};
  }
}

std::string_view TokenTable::TokenOf(int32_t id) const {
  if (id < 0 || id >= id_count() || entry_of_id_[id] == kNoToken) return {};
  return TextOf(entries_[entry_of_id_[id]]);
}

}  // namespace paddle_lite::subwords
