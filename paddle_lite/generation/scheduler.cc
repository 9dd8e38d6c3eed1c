#include "paddle_lite/generation/scheduler.h"

#include <algorithm>
#include <utility>

namespace paddle_lite {
namespace {

// The most prompt tokens in one step. Matrix products are near their full speed by then.
constexpr int64_t kPrefillBudget = 256;
// Fewer tokens than this are not worth the copy of a page, or a step's wait.
constexpr int64_t kLeastReusedTokens = 8;
// The limits on the finished sequences that are kept. The latest is kept whatever its size.
constexpr int64_t kMostKeptBytes = 128 << 20;
constexpr size_t kMostKeptSequences = 64;

int64_t CommonPrefixLength(const TokenSequence& a, const TokenSequence& b) {
  return std::ranges::mismatch(a.ids, b.ids).in1 - a.ids.begin();
}

}  // namespace

Scheduler::Scheduler(const Network& network, bool reuses_prefixes)
    : decoder_(network),
      reuses_prefixes_(reuses_prefixes && decoder_.caches().can_share_prefixes()) {}

void Scheduler::Remove(TokenSequence& sequence) {
  std::erase(running_, &sequence);
  if (reuses_prefixes_ && sequence.cache.length >= kLeastReusedTokens)
    return KeepForReuse(sequence);
  decoder_.caches().Clear(sequence.cache);
}

void Scheduler::KeepForReuse(TokenSequence& sequence) {
  CacheBinder& caches = decoder_.caches();
  sequence.ids.resize(sequence.cache.length);
  finished_.push_back(std::move(sequence));
  const TokenSequence& latest = finished_.back();
  const auto bytes_of = [&](const TokenSequence& each) {
    return std::ssize(each.cache.pages) * caches.page_bytes();
  };
  int64_t bytes = bytes_of(latest);
  size_t count = 1;
  for (auto older = finished_.rbegin() + 1; older != finished_.rend(); ++older) {
    // An earlier turn of a conversation is a prefix of the latest, which can take its place.
    const bool is_kept = CommonPrefixLength(*older, latest) < older->cache.length &&
                         (bytes += bytes_of(*older)) <= kMostKeptBytes &&
                         ++count <= kMostKeptSequences;
    if (!is_kept) caches.Clear(older->cache);
  }
  std::erase_if(finished_, [](const TokenSequence& each) { return each.cache.length == 0; });
}

// Position embeddings are absolute, so the KV cache cannot slide and has to be rebuilt. Keeping
// only half of the context makes that rare.
void Scheduler::FitContext(TokenSequence& sequence) {
  const int64_t context = decoder_.loop().context;
  std::vector<int32_t>& ids = sequence.ids;
  if (context == 0) {
    // Nothing limits a recurrent network's length, but the count of its cached tokens is an int32.
    Require(ids.size() <= INT32_MAX, "a sample may have at most {} tokens", INT32_MAX);
  } else if (std::ssize(ids) > context) {
    const int64_t kept = sequence.cache.length == 0 ? context : std::max<int64_t>(1, context / 2);
    ids.erase(ids.begin(), ids.end() - kept);
    decoder_.caches().Clear(sequence.cache);
  }
}

bool Scheduler::ReusePrefix(TokenSequence& sequence) {
  const int64_t most = std::ssize(sequence.ids) - 1;  // The last token has to run for its logits.
  if (most < kLeastReusedTokens) return true;
  const TokenSequence* source = nullptr;
  int64_t cached = 0;
  int64_t coming = 0;  // The longest prefix that an earlier sequence has or is about to prefill.
  const auto consider = [&](const TokenSequence& other, bool is_earlier) {
    const int64_t common = std::min(most, CommonPrefixLength(sequence, other));
    if (is_earlier) coming = std::max(coming, common);
    if (std::min(common, other.cache.length) <= cached) return;
    cached = std::min(common, other.cache.length);
    source = &other;
  };
  bool is_earlier = true;
  for (const TokenSequence* other : running_) {
    is_earlier = is_earlier && other != &sequence;
    consider(*other, is_earlier);
  }
  for (const TokenSequence& other : finished_) consider(other, false);
  if (coming >= cached + kLeastReusedTokens) return false;
  if (cached < kLeastReusedTokens) return true;
  decoder_.caches().SharePrefix(source->cache, cached, sequence.cache);
  sequence.reused_tokens = cached;
  return true;
}

std::span<const Scheduler::Prediction> Scheduler::Step(const Executor::Observer& observer) {
  chunks_.clear();
  predictions_.clear();
  for (TokenSequence* sequence : running_) FitContext(*sequence);
  int64_t budget = kPrefillBudget;
  for (TokenSequence* sequence : running_) {
    SequenceCache& cache = sequence->cache;
    if (reuses_prefixes_ && cache.length == 0 && budget > 0 && !ReusePrefix(*sequence)) continue;
    const std::span<const int32_t> unread = std::span(sequence->ids).subspan(cache.length);
    const int64_t count = unread.size() == 1 ? 1 : std::min(budget, std::ssize(unread));
    if (count == 0) continue;
    if (unread.size() > 1) budget -= count;
    chunks_.push_back({&cache, unread.first(count), count == std::ssize(unread)});
    if (chunks_.back().wants_logits) predictions_.push_back({sequence, {}});
  }
  if (chunks_.empty()) return {};
  const Matrix scores = decoder_.Run(chunks_, observer);
  for (int64_t row = 0; row < scores.rows(); ++row)
    predictions_[row].scores = std::span(scores.Row(row), scores.cols());
  return predictions_;
}

}  // namespace paddle_lite
