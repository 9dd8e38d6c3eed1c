#include "paddle_lite/search/store/store_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/keywords.h"

namespace paddle_lite {
namespace {

// How many of the best chunks by vector, and by keywords, a hybrid search compares at least.
constexpr int64_t kFusedChunks = 100;
// In a store of more chunks, common words such as "the" are not highlighted.
constexpr int64_t kHighlightsAllUpTo = 100;
// With less, a search for a rare name often misses it. With more, paraphrases suffer.
constexpr double kShareOfKeywords = 0.45;

// The standard deviation of the first kFusedChunks scores, and of so many zeros.
double DeviationOfBest(std::span<const ScoredChunk> list, int64_t zeros) {
  list = list.first(std::min<size_t>(list.size(), kFusedChunks));
  const auto count = static_cast<double>(std::ssize(list) + zeros);
  double mean = 0;
  for (const ScoredChunk& each : list) mean += each.score / count;
  double squares = static_cast<double>(zeros) * mean * mean;
  for (const ScoredChunk& each : list) squares += (each.score - mean) * (each.score - mean);
  return std::sqrt(squares / count);
}

// One query on one state of a store.
class StoreSearch {
 public:
  StoreSearch(DocumentStore& store, std::string_view text, std::span<const float> vector,
              const StoreSearchOptions& options, const DocumentStore::Selection* selection)
      : store_(store), vector_(vector), options_(options), selection_(selection) {
    // A model that knows none of the words gives zeros, which are equally near to everything.
    if (options.mode == SearchMode::kKeyword ||
        std::ranges::all_of(vector, [](float value) { return value == 0; }))
      vector_ = {};
    if (options.highlight)
      highlighted_.emplace(store.database(), store.counts().chunks, text, kHighlightsAllUpTo);
    if (options.mode == SearchMode::kVector) return;
    const int64_t chunks = store.counts().chunks;
    const std::vector<bool>* documents = selection != nullptr ? &selection->documents.has : nullptr;
    const KeywordQuery query(store.database(), chunks, text);
    matches_ = query.Match(documents);
    // The rarer words may all be in documents that the filter keeps out.
    if (documents != nullptr && query.has_dropped_words() && std::ssize(matches_) < options.k)
      matches_ = KeywordQuery(store.database(), chunks, text, chunks).Match(documents);
  }

  std::vector<Hit> Run() {
    // The best chunks may all be of a few documents.
    std::vector<ScoredChunk> best;
    int64_t depth =
        std::max<int64_t>(options_.k, options_.mode == SearchMode::kHybrid ? kFusedChunks : 0);
    for (has_more_ = true; std::ssize(best) < options_.k && std::exchange(has_more_, false);
         depth *= 4)
      best = ChooseResults(Rank(depth));
    std::vector<Hit> hits;
    for (const ScoredChunk& found : best) {
      Hit& hit = hits.emplace_back(store_.ReadHit(found));
      if (highlighted_) hit.highlights = highlighted_->Highlights(found.chunk, hit.text);
    }
    // So that the order does not depend on when the documents were added.
    std::ranges::sort(hits, [](const Hit& a, const Hit& b) {
      return std::tie(b.score, a.id, a.start) < std::tie(a.score, b.id, b.start);
    });
    return hits;
  }

 private:
  std::vector<ScoredChunk> Rank(int64_t depth) {
    if (options_.mode == SearchMode::kHybrid) return Fuse(ByVector(depth), ByKeywords(depth));
    return options_.mode == SearchMode::kVector ? ByVector(depth) : ByKeywords(depth);
  }

  std::vector<ScoredChunk> ByVector(int64_t depth) {
    std::vector<ScoredChunk> chunks;
    if (vector_.empty()) return chunks;
    const std::vector<ScoredNode> nodes = store_.vectors().Search(
        {vector_, depth, options_.ef > 0 ? options_.ef : Hnsw::kDefaultEf, options_.exact,
         selection_ != nullptr ? &selection_->nodes : nullptr});
    for (const auto& [score, node] : nodes) {
      Cursor row =
          store_.database().Query("SELECT key FROM chunks WHERE node = ? ORDER BY key", node);
      while (std::ssize(chunks) < depth && row.Next()) {
        if (IsSelected(row.Integer(0))) chunks.push_back({score, row.Integer(0)});
      }
    }
    has_more_ = has_more_ || std::ssize(chunks) == depth;
    return chunks;
  }

  std::vector<ScoredChunk> ByKeywords(int64_t depth) {
    std::vector<ScoredChunk> chunks(std::min(depth, std::ssize(matches_)));
    std::partial_sort_copy(matches_.begin(), matches_.end(), chunks.begin(), chunks.end());
    has_more_ = has_more_ || chunks.size() < matches_.size();
    return chunks;
  }

  bool IsSelected(int64_t chunk) const {
    if (selection_ == nullptr) return true;
    const auto document = static_cast<size_t>(DocumentOfChunk(chunk));
    return document < selection_->documents.has.size() && selection_->documents.has[document];
  }

  // Each list's scores count in standard deviations above its last. Unlike ranks, that keeps how
  // far a chunk stands out, as the only one with a rare code does. A chunk that is first in both
  // gets 1.
  std::vector<ScoredChunk> Fuse(const std::vector<ScoredChunk>& by_vector,
                                const std::vector<ScoredChunk>& by_keywords) const {
    std::map<int64_t, double> sums;
    double most = 0;
    const auto add = [&](const std::vector<ScoredChunk>& list, int64_t zeros, double share) {
      if (list.empty()) return;
      const double floor = zeros > 0 ? 0 : list.back().score;
      const double deviation = DeviationOfBest(list, zeros);
      const auto part = [&](double score) {
        return share * (list[0].score > floor && deviation > 0 ? (score - floor) / deviation : 1);
      };
      for (const auto& [score, chunk] : list) sums[chunk] += part(score);
      most += part(list[0].score);
    };
    add(by_vector, 0, 1 - kShareOfKeywords);
    // The chunks that have none of the words score 0.
    add(by_keywords, std::max<int64_t>(0, kFusedChunks - std::ssize(by_keywords)),
        kShareOfKeywords);
    std::vector<ScoredChunk> fused;
    fused.reserve(sums.size());
    for (const auto& [chunk, score] : sums)
      fused.push_back({static_cast<float>(score / most), chunk});
    std::sort(fused.begin(), fused.end());
    return fused;
  }

  std::vector<ScoredChunk> ChooseResults(const std::vector<ScoredChunk>& ranked) const {
    std::vector<ScoredChunk> chosen;
    std::set<int64_t> documents;
    for (const ScoredChunk& each : ranked) {
      if (std::ssize(chosen) == options_.k) break;
      if (options_.chunks || documents.insert(DocumentOfChunk(each.chunk)).second)
        chosen.push_back(each);
    }
    return chosen;
  }

  DocumentStore& store_;
  std::span<const float> vector_;
  const StoreSearchOptions& options_;
  const DocumentStore::Selection* selection_;  // Null without a filter.
  std::optional<KeywordQuery> highlighted_;
  std::vector<ScoredChunk> matches_;
  bool has_more_ = false;  // Whether a greater depth would give more chunks.
};

}  // namespace

std::vector<Hit> SearchStore(DocumentStore& store, std::string_view text,
                             std::span<const float> vector, const StoreSearchOptions& options,
                             const Notice& notice) {
  Require(options.k > 0, "k should be above 0, got {}", options.k);
  Require(options.ef >= 0, "ef should be at least 0, got {}", options.ef);
  Require(IsValidUtf8(text), "expected a query in UTF-8");
  Require(vector.empty() || std::ssize(vector) == store.settings().width,
          "expected a vector of {} values, got {}", store.settings().width, vector.size());
  Require(std::ranges::all_of(vector, [](float value) { return std::isfinite(value); }),
          "expected a finite vector for the query, got NaN or infinity");
  std::vector<Hit> hits;
  store.Read([&] {
    const bool has_filter = !options.where.empty() && options.where != "{}";
    const DocumentStore::Selection* selection = has_filter ? &store.Select(options.where) : nullptr;
    if (has_filter && notice) std::ranges::for_each(selection->documents.notices, notice);
    hits = StoreSearch(store, text, vector, options, selection).Run();
  });
  return hits;
}

}  // namespace paddle_lite
