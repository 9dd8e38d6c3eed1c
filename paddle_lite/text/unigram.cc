// Unigram takes the segmentation whose tokens have the highest total log probability (Viterbi).

#include <algorithm>

#include "paddle_lite/text/subword_model.h"

namespace paddle_lite::subwords {
namespace {

class Unigram : public SubwordModel {
 public:
  Unigram(const JsonOptions& options, const ModelVocabulary& vocabulary)
      : vocabulary_(vocabulary),
        byte_fallback_(options, vocabulary.tokens),
        unknown_(options.Count("unk_id", kNoToken)) {
    constexpr double kUnknownPenalty = 10;  // SentencePiece's.
    options.AllowOnly({"unk_id", "byte_fallback"});
    Require(!vocabulary.scores.empty(), "{}: \"vocab\" should be a list of [token, score] pairs",
            options.place());
    if (unknown_ >= vocabulary.tokens.id_count())
      options.FailOn("unk_id", "an id of the vocabulary");
    unknown_score_ = std::ranges::min(vocabulary.scores) - kUnknownPenalty;
  }

  void Encode(AlignedView word, const ForbiddenIds& forbidden,
              std::vector<Token>& tokens) const override {
    thread_local std::vector<Path> best;
    FindBestPaths(word.text, forbidden, best);
    const auto first = std::ssize(tokens);
    for (size_t end = word.text.size(), begin = 0; end > 0; end = begin) {
      const int32_t id = best[end].last_id;
      begin = best[end].last_begin;
      // A run of unknown characters is one token.
      while (id == unknown_ && begin > 0 && best[begin].last_id == unknown_)
        begin = best[begin].last_begin;
      if (id == unknown_ && byte_fallback_.CanSpell(word.text.substr(begin, end - begin))) {
        for (size_t at = end; at > begin; --at)
          tokens.push_back({byte_fallback_.IdOf(word.text[at - 1]), word.origins[at - 1]});
        continue;
      }
      Require(id != kNoToken,
              "the text has a character that the tokenizer lacks, and it has no unk_id");
      tokens.push_back({id, word.OriginOf(begin, end)});
    }
    std::reverse(tokens.begin() + first, tokens.end());
  }

 private:
  // The best segmentation of the text up to some byte.
  struct Path {
    double score = 0;
    size_t last_begin = 0;
    int32_t last_id = kNoToken;
    bool exists = false;
  };

  void FindBestPaths(std::string_view text, const ForbiddenIds& forbidden,
                     std::vector<Path>& best) const {
    best.assign(text.size() + 1, {});
    for (size_t next = 0; next < text.size();) {
      const size_t at = next;
      NextCharacter(text, next);
      const auto extend = [&](int32_t id, size_t end, double score) {
        const double total = score + best[at].score;
        if (!best[end].exists || total > best[end].score) best[end] = {total, at, id, true};
      };
      bool is_known = false;
      vocabulary_.tokens.ForEachPrefix({}, text.substr(at), [&](int32_t id, size_t length) {
        if (forbidden.Contains(id)) return;
        extend(id, at + length, vocabulary_.scores[id]);
        is_known = is_known || at + length == next;
      });
      if (!is_known) extend(unknown_, next, unknown_score_);
    }
  }

  const ModelVocabulary& vocabulary_;
  ByteFallback byte_fallback_;
  int32_t unknown_;
  double unknown_score_ = 0;
};

}  // namespace

std::unique_ptr<SubwordModel> MakeUnigram(const JsonOptions& options,
                                          const ModelVocabulary& vocabulary) {
  return std::make_unique<Unigram>(options, vocabulary);
}

}  // namespace paddle_lite::subwords
