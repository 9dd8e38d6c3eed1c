// Byte-pair encoding starts from a word's characters, and keeps merging the adjacent pair that
// stands first in the list of merges. A heap makes that O(n log n) in the word's length.

#include <algorithm>
#include <bit>
#include <functional>
#include <string>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/subword_model.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {
namespace {

struct Merge {
  int32_t left = kNoToken;
  int32_t right = kNoToken;
  int32_t merged = kNoToken;
  uint32_t rank = 0;  // Its place in the list.
};

// An open-addressed hash table, keyed by the pair.
class MergeTable {
 public:
  MergeTable(std::string_view json, const TokenTable& vocabulary) {
    std::vector<Merge> merges;
    std::string joined;
    ForEachMerge(json, [&](std::string_view left, std::string_view right) {
      Require(std::ssize(merges) < kMaxTokenizerIds, "model: expected at most {} merges",
              kMaxTokenizerIds);
      const auto id_of = [&](std::string_view token) {
        const int32_t id = vocabulary.Find(token);
        if (id == kNoToken)
          Fail("model: merge {} needs the token {:.60}, which the vocabulary lacks",
               merges.size() + 1, JsonString(token));
        return id;
      };
      merges.push_back({id_of(left), id_of(right), id_of(joined.assign(left).append(right)),
                        static_cast<uint32_t>(merges.size())});
    });
    slots_.resize(std::bit_ceil(2 * merges.size() + 2));
    shift_ = 64 - std::countr_zero(slots_.size());
    for (const Merge& merge : merges) slots_[SlotOf(merge.left, merge.right)] = merge;
  }

  // Null if the two do not merge.
  const Merge* Find(int32_t left, int32_t right) const {
    const Merge& slot = slots_[SlotOf(left, right)];
    return slot.left == kNoToken ? nullptr : &slot;
  }

 private:
  size_t SlotOf(int32_t left, int32_t right) const {
    size_t at = MixHash((left * multiplier_ + right) * multiplier_) >> shift_;
    while (slots_[at].left != kNoToken && (slots_[at].left != left || slots_[at].right != right))
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  uint64_t multiplier_ = HashMultiplier();
  std::vector<Merge> slots_;
  int shift_ = 0;
};

class Bpe : public SubwordModel {
 public:
  Bpe(const JsonOptions& options, const TokenTable& vocabulary, std::string_view merges_json)
      : vocabulary_(vocabulary),
        merges_(merges_json, vocabulary),
        byte_fallback_(options, vocabulary),
        fuses_unknown_(options.Flag("fuse_unk", false)),
        prefers_whole_words_(options.Flag("ignore_merges", false)) {
    options.AllowOnly({"dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix",
                       "fuse_unk", "byte_fallback", "ignore_merges"});
    if (options.Has("dropout") && options.Get("dropout") != 0)
      options.FailOn("dropout", "null, as dropout is not supported");
    for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
      if (!options.Text(key, "").empty())
        options.FailOn(key, "empty, as it is not supported for BPE");
    }
    if (!options.Has("unk_token")) return;
    unknown_ = vocabulary.Find(options.Text("unk_token"));
    if (unknown_ == kNoToken) options.FailOn("unk_token", "a token of the vocabulary");
  }

  void Encode(AlignedView word, const ForbiddenIds& forbidden,
              std::vector<Token>& tokens) const override {
    if (prefers_whole_words_) {
      if (const int32_t id = vocabulary_.Find(word.text); id != kNoToken && !forbidden.Contains(id))
        return tokens.push_back({id, word.OriginOf(0, word.text.size())});
    }
    thread_local std::vector<Symbol> symbols;
    SplitIntoSymbols(word, symbols);
    ApplyMerges(symbols);
    for (uint32_t i = 0; i < symbols.size(); i = symbols[i].next) {
      const Symbol& symbol = symbols[i];
      if (forbidden.Contains(symbol.id)) {
        for (uint32_t part = i; part < symbol.next; ++part)
          tokens.push_back(symbols[part].unmerged);
      } else {
        tokens.push_back(
            {symbol.id,
             {symbol.unmerged.offsets.begin, symbols[symbol.next - 1].unmerged.offsets.end}});
      }
    }
  }

 private:
  // A node of a doubly linked list. It has absorbed all symbols between itself and `next`.
  struct Symbol {
    Token unmerged;
    int32_t id = 0;
    uint32_t previous = 0;
    uint32_t next = 0;
    const Merge* merge = nullptr;  // With `next`. Null if there is none, or this one was absorbed.
  };

  void SplitIntoSymbols(AlignedView word, std::vector<Symbol>& symbols) const {
    symbols.clear();
    const auto add = [&](int32_t id, ByteRange offsets) {
      const auto index = static_cast<uint32_t>(symbols.size());
      symbols.push_back({{id, offsets}, id, index - 1, index + 1});
    };
    bool last_was_unknown = false;
    for (size_t end = 0; end < word.text.size();) {
      const size_t begin = end;
      NextCharacter(word.text, end);
      const std::string_view character = word.text.substr(begin, end - begin);
      const ByteRange offsets = word.OriginOf(begin, end);
      const int32_t id = vocabulary_.Find(character);
      const bool is_unknown = id == kNoToken && !byte_fallback_.CanSpell(character);
      if (id != kNoToken) {
        add(id, offsets);
      } else if (!is_unknown) {
        for (const char byte : character) add(byte_fallback_.IdOf(byte), offsets);
      } else if (unknown_ == kNoToken) {
        continue;  // Hugging Face's tokenizers drops the character too.
      } else if (last_was_unknown && fuses_unknown_) {
        symbols.back().unmerged.offsets.end = offsets.end;
      } else {
        add(unknown_, offsets);
      }
      last_was_unknown = is_unknown;
    }
  }

  void ApplyMerges(std::vector<Symbol>& symbols) const {
    // Each entry is a rank above a position, so the least is the leftmost of the earliest merge.
    thread_local std::vector<uint64_t> heap;
    heap.clear();
    const auto update = [&](uint32_t i) {
      Symbol& symbol = symbols[i];
      symbol.merge =
          symbol.next < symbols.size() ? merges_.Find(symbol.id, symbols[symbol.next].id) : nullptr;
      if (symbol.merge == nullptr) return;
      heap.push_back(uint64_t{symbol.merge->rank} << 32 | i);
      std::ranges::push_heap(heap, std::greater());
    };
    for (uint32_t i = 0; i < symbols.size(); ++i) update(i);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, std::greater());
      const uint64_t entry = heap.back();
      heap.pop_back();
      const auto i = static_cast<uint32_t>(entry);
      Symbol& symbol = symbols[i];
      if (symbol.merge == nullptr || symbol.merge->rank != entry >> 32) continue;  // It is stale.
      Symbol& absorbed = symbols[symbol.next];
      absorbed.merge = nullptr;
      symbol.id = symbol.merge->merged;
      symbol.next = absorbed.next;
      if (symbol.next < symbols.size()) symbols[symbol.next].previous = i;
      if (i > 0) update(symbol.previous);
      update(i);
    }
  }

  const TokenTable& vocabulary_;
  MergeTable merges_;
  ByteFallback byte_fallback_;
  bool fuses_unknown_;
  bool prefers_whole_words_;
  int32_t unknown_ = kNoToken;
};

}  // namespace

std::unique_ptr<SubwordModel> MakeBpe(const JsonOptions& options, const ModelVocabulary& vocabulary,
                                      std::string_view merges_json) {
  return std::make_unique<Bpe>(options, vocabulary.tokens, merges_json);
}

}  // namespace paddle_lite::subwords
