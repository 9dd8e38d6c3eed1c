#include "paddle_lite/text/bpe_learner.h"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "base/json.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite {
namespace subwords {
namespace {

constexpr const char* kLearnedSpecialToken = "<|endoftext|>";

// Starts from the bytes, and keeps merging the most frequent pair of adjacent tokens. Each merge
// recounts only the words that hold its pair.
class MergeLearner {
 public:
  explicit MergeLearner(const std::unordered_map<std::string, int64_t>& word_counts) {
    IdOf(kLearnedSpecialToken);
    for (int byte = 0; byte < 256; ++byte) {
      std::string token;
      AppendCharacter(CharacterOfByte(byte), token);
      IdOf(token);
    }
    for (const auto& [text, count] : word_counts) {
      Word& word = words_.emplace_back(Word{{}, count});
      for (size_t at = 0; at < text.size();)
        word.ids.push_back(1 + *ByteOfCharacter(NextCharacter(text, at)));
      AddPairs(words_.size() - 1, kNoId);
    }
    for (const auto& [pair, stats] : pairs_) queue_.push({stats.count, pair});
  }

  void MergeUpTo(size_t vocab_size) {
    while (tokens_.size() < vocab_size && !queue_.empty() && queue_.top().count >= 2) {
      const Candidate best = queue_.top();
      queue_.pop();
      // A count that has fallen since it was queued goes back in its right place.
      const int64_t count = pairs_[best.pair].count;
      count == best.count ? MergeEverywhere(best.pair) : queue_.push({count, best.pair});
    }
  }

  std::string ToJson() const {
    Json json = ParseJson(R"({
      "version": "1.0",
      "added_tokens": [{"id": 0, "content": "<|endoftext|>", "special": true, "normalized": false,
                        "single_word": false, "lstrip": false, "rstrip": false}],
      "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
      "decoder": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
      "post_processor": {
        "type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "start", "type_id": 0}},
                   {"Sequence": {"id": "A", "type_id": 0}}],
        "pair": [{"SpecialToken": {"id": "start", "type_id": 0}},
                 {"Sequence": {"id": "A", "type_id": 0}},
                 {"SpecialToken": {"id": "start", "type_id": 1}},
                 {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {"start": {"id": "start", "ids": [0], "tokens": ["<|endoftext|>"]}}}})");
    json["model"] = {{"type", "BPE"}, {"vocab", ids_}, {"merges", merges_}};
    return json.dump();
  }

 private:
  static constexpr int32_t kNoId = -1;
  using Pair = uint64_t;  // The left id above the right one.
  static Pair PairOf(int32_t left, int32_t right) { return static_cast<Pair>(left) << 32 | right; }

  struct Word {
    std::vector<int32_t> ids;
    int64_t count = 0;
  };
  struct PairStats {
    int64_t count = 0;
    std::vector<uint32_t> words;  // Those that hold the pair, or once did.
  };
  struct Candidate {
    int64_t count = 0;
    Pair pair = 0;
    // Ties go to the lower ids, so the result does not depend on the order of a hash table.
    bool operator<(const Candidate& other) const {
      return count != other.count ? count < other.count : pair > other.pair;
    }
  };

  // Adds the token if it is new. Two different merges can spell the same one.
  int32_t IdOf(const std::string& token) {
    const auto [entry, is_new] = ids_.emplace(token, static_cast<int32_t>(tokens_.size()));
    if (is_new) tokens_.push_back(token);
    return entry->second;
  }

  // Counts a word's pairs. Those that involve `merged`, or all if it is kNoId, are new to the word.
  void AddPairs(uint32_t index, int32_t merged) {
    const Word& word = words_[index];
    for (size_t i = 1; i < word.ids.size(); ++i) {
      const Pair pair = PairOf(word.ids[i - 1], word.ids[i]);
      PairStats& stats = pairs_[pair];
      stats.count += word.count;
      if (merged != kNoId && word.ids[i - 1] != merged && word.ids[i] != merged) continue;
      if (stats.words.empty() || stats.words.back() != index) stats.words.push_back(index);
      if (merged != kNoId) risen_.push_back(pair);
    }
  }

  void MergeEverywhere(Pair pair) {
    const auto left = static_cast<int32_t>(pair >> 32);
    const auto right = static_cast<int32_t>(pair & UINT32_MAX);
    merges_.emplace_back(tokens_[left] + " " + tokens_[right]);
    const int32_t merged = IdOf(tokens_[left] + tokens_[right]);
    risen_.clear();
    for (const uint32_t index : std::exchange(pairs_[pair].words, {})) {
      std::vector<int32_t>& ids = words_[index].ids;
      for (size_t i = 1; i < ids.size(); ++i)
        pairs_[PairOf(ids[i - 1], ids[i])].count -= words_[index].count;
      size_t kept = 0;
      for (size_t i = 0; i < ids.size(); ++i) {
        const bool merges = i + 1 < ids.size() && ids[i] == left && ids[i + 1] == right;
        ids[kept++] = merges ? merged : ids[i];
        if (merges) ++i;
      }
      ids.resize(kept);
      AddPairs(index, merged);
    }
    std::ranges::sort(risen_);
    risen_.erase(std::unique(risen_.begin(), risen_.end()), risen_.end());
    for (const Pair each : risen_) queue_.push({pairs_[each].count, each});
  }

  std::vector<std::string> tokens_;
  std::map<std::string, int32_t> ids_;
  std::vector<std::string> merges_;
  std::vector<Word> words_;
  std::unordered_map<Pair, PairStats> pairs_;
  std::priority_queue<Candidate> queue_;
  std::vector<Pair> risen_;  // The pairs whose counts the current merge has raised.
};

}  // namespace
}  // namespace subwords

BpeLearner::BpeLearner() : splitter_(subwords::MergeLearner({}).ToJson()) {}

void BpeLearner::Count(std::string_view text, bool lower_case) {
  // A longer word is counted in parts, which bounds the cost of a merge and the length of a token.
  constexpr size_t kMaxWordBytes = 128;
  constexpr size_t kMaxWords = 1'000'000;
  splitter_.ForEachWord(text, {.lower_case = lower_case}, [&](std::string_view word) {
    while (!word.empty()) {
      size_t size = std::min(word.size(), kMaxWordBytes);
      if (size < word.size() && subwords::IsContinuationByte(word[size])) --size;
      ++word_counts_[std::string(word.substr(0, size))];
      word.remove_prefix(size);
    }
  });
  if (word_counts_.size() <= kMaxWords) return;
  // Forgetting the rarest words bounds the memory, and barely changes the commonest pairs.
  for (int64_t rarest = 1; word_counts_.size() > kMaxWords / 2; rarest *= 2)
    std::erase_if(word_counts_, [&](const auto& word) { return word.second <= rarest; });
}

std::string BpeLearner::Learn(int32_t vocab_size) const {
  subwords::MergeLearner learner(word_counts_);
  learner.MergeUpTo(vocab_size);
  return learner.ToJson();
}

}  // namespace paddle_lite
