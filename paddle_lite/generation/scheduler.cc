#include "paddle_lite/generation/scheduler.h"

#include <algorithm>
#include <bit>
#include <new>
#include <unordered_set>
#include <utility>

#include "base/portable.h"

namespace paddle_lite {
namespace {

// The most prompt tokens in one step. Matrix products are near their full speed by then.
constexpr int64_t kPrefillBudget = 256;
// Fewer tokens than this are not worth the copy of a page, or a step's wait.
constexpr int64_t kLeastReusedTokens = 8;
// When memory is short, a sequence lets shorter ones go first until the model has run this many
// tokens for each of its own.
constexpr int64_t kPatience = 256;

}  // namespace

Scheduler::Scheduler(const Network& network, bool reuses_prefixes, size_t places,
                     size_t kept_sequences)
    : decoder_(network),
      reuses_prefixes_(reuses_prefixes && decoder_.caches().can_share_prefixes()),
      places_(places),
      prefixes_(decoder_.caches(), kept_sequences) {}

// The length is rounded, so that growing sequences seldom overtake each other.
int64_t Scheduler::Entry::deadline() const {
  const size_t length = std::max<size_t>(sequence->ids.size(), KvPages::kTokens);
  return arrival + kPatience * static_cast<int64_t>(std::bit_ceil(length));
}

void Scheduler::Remove(TokenSequence& sequence) {
  std::erase_if(running_, [&](const Entry& entry) { return entry.sequence == &sequence; });
  try {
    if (reuses_prefixes_ && sequence.cache.length >= kLeastReusedTokens) prefixes_.Keep(sequence);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is simply not kept.
  }
  decoder_.caches().Clear(sequence.cache);
}

void Scheduler::LimitMemory(int64_t bytes) {
  memory_limit_ = bytes;
  MakeRoom(0);
}

// Position embeddings are absolute, so the KV cache cannot slide and has to be rebuilt. Keeping
// only half of the context makes that rare.
void Scheduler::FitContext(Entry& entry) {
  const int64_t context = decoder_.loop().context;
  std::vector<int32_t>& ids = entry.sequence->ids;
  const bool has_started = std::exchange(entry.has_started, true);
  if (context == 0) {
    // Nothing limits a recurrent network's length, but the count of its cached tokens is an int32.
    Require(ids.size() <= INT32_MAX, "a sample may have at most {} tokens", INT32_MAX);
  } else if (std::ssize(ids) > context) {
    const int64_t kept = has_started ? std::max<int64_t>(1, context / 2) : context;
    ids.erase(ids.begin(), ids.end() - kept);
    entry.sequence->message_ends.clear();
    decoder_.caches().Clear(entry.sequence->cache);
  }
}

// A sequence gets memory for all its ids at once, so that no prefill stalls halfway.
void Scheduler::ShareMemory() {
  const CacheBinder& caches = decoder_.caches();
  int64_t bytes = 0;
  for (Entry& entry : running_) {
    entry.has_memory = true;
    bytes += caches.BytesFor(std::ssize(entry.sequence->ids));
  }
  if (bytes <= memory_limit_) return;

  std::vector<Entry*> order;
  order.reserve(running_.size());
  for (Entry& entry : running_) order.push_back(&entry);
  std::ranges::stable_sort(order, {}, &Entry::deadline);
  std::unordered_set<const std::byte*> pages;  // One that is shared counts once.
  bytes = 0;
  for (Entry* entry : order) {
    bytes += caches.BytesFor(std::ssize(entry->sequence->ids));
    for (const Memory& page : entry->sequence->cache.pages) {
      if (!pages.insert(page.get()).second) bytes -= caches.page_bytes();
    }
    entry->has_memory = entry == order.front() || bytes <= memory_limit_;
    if (!entry->has_memory) preempted_.push_back(entry);
  }
}

bool Scheduler::ReusePrefix(const Entry& entry) {
  TokenSequence& sequence = *entry.sequence;
  if (std::ssize(sequence.ids) <= kLeastReusedTokens) return true;
  PrefixCache::Match best = prefixes_.Find(sequence);
  for (const Entry& other : running_) {
    const int64_t length = SharedLength(sequence, *other.sequence, other.sequence->cache.length);
    if (length > best.length) best = {other.sequence, length};
  }
  const auto will_offer_more = [&](const Entry& other) {
    return other.has_memory &&
           SharedLength(sequence, *other.sequence, std::ssize(other.sequence->ids)) >=
               best.length + kLeastReusedTokens;
  };
  // It waits only for earlier sequences, so no two wait for each other.
  if (std::any_of(std::as_const(running_).data(), &entry, will_offer_more)) return false;
  if (best.length < kLeastReusedTokens) return true;
  decoder_.caches().SharePrefix(best.source->cache, best.length, sequence.cache);
  sequence.reused_tokens = best.length;
  return true;
}

void Scheduler::DealTurns() {
  decoding_.clear();
  prefilling_.clear();
  for (Entry& entry : running_) {
    entry.tokens = 0;
    if (!entry.has_memory) continue;
    if (reuses_prefixes_ && entry.sequence->cache.length == 0 && !ReusePrefix(entry)) continue;
    (entry.unread() == 1 ? decoding_ : prefilling_).push_back(&entry);
  }
  if (decoding_.size() > places_) {
    std::ranges::stable_sort(decoding_, {}, &Entry::last_turn);
    decoding_.resize(places_);
  }
  for (Entry* entry : decoding_) entry->tokens = 1;
  if (!prefilling_.empty()) DealPrefill();
}

// The prompt that has waited longest is sure of half the budget, so none starves. The rest goes to
// those that have the least left to read, so a short one does not wait for long ones.
void Scheduler::DealPrefill() {
  Entry& due = **std::ranges::min_element(prefilling_, {}, &Entry::last_turn);
  due.tokens = std::min(kPrefillBudget / 2, due.unread());
  int64_t budget = kPrefillBudget - due.tokens;
  size_t places_left = places_ - 1;
  std::ranges::stable_sort(prefilling_, {}, &Entry::unread);
  for (Entry* entry : prefilling_) {
    if (entry != &due) {
      if (places_left == 0) continue;
      --places_left;
    }
    const int64_t more = std::min(budget, entry->unread() - entry->tokens);
    entry->tokens += more;
    budget -= more;
  }
}

// Guesses stay within the sequence's last page, so they never need memory.
std::span<const int32_t> Scheduler::GuessesToRun(const Entry& entry) const {
  const TokenSequence& sequence = *entry.sequence;
  if (entry.tokens < entry.unread() || !decoder_.takes_guesses()) return {};
  const int64_t length = std::ssize(sequence.ids);
  int64_t end = DivideRoundingUp(length, KvPages::kTokens) * KvPages::kTokens;
  if (decoder_.loop().context > 0) end = std::min(end, decoder_.loop().context);
  return std::span(sequence.guesses).first(std::min(std::ssize(sequence.guesses), end - length));
}

// Pages go one at a time, so a preempted sequence computes again only as much as others took.
void Scheduler::MakeRoom(int64_t bytes) {
  CacheBinder& caches = decoder_.caches();
  while (caches.used_bytes() + bytes > memory_limit_) {
    if (prefixes_.EvictPage()) continue;
    if (preempted_.empty()) break;
    SequenceCache& cache = preempted_.back()->sequence->cache;
    caches.DropLastPage(cache);
    if (cache.length == 0) preempted_.pop_back();
  }
  preempted_.clear();
  caches.FreeSparePages(memory_limit_);
}

void Scheduler::RunBatch(const Executor::Observer& observer) {
  ++steps_;
  for (Entry& entry : running_) FitContext(entry);
  ShareMemory();
  DealTurns();
  const CacheBinder& caches = decoder_.caches();
  int64_t new_bytes = 0;
  for (Entry& entry : running_) {
    if (entry.tokens == 0) continue;
    entry.last_turn = steps_;
    tokens_run_ += entry.tokens;
    SequenceCache& cache = entry.sequence->cache;
    new_bytes += caches.BytesFor(cache.length + entry.tokens) - caches.BytesFor(cache.length);
    chunks_.push_back({&cache, std::span(entry.sequence->ids).subspan(cache.length, entry.tokens),
                       entry.tokens == entry.unread(), GuessesToRun(entry)});
    if (chunks_.back().wants_logits) predictions_.push_back({entry.sequence, {}});
  }
  MakeRoom(new_bytes);
  if (chunks_.empty()) return;
  const Matrix scores = decoder_.Run(chunks_, observer);
  auto prediction = predictions_.begin();
  int64_t row = 0;
  for (const SequenceChunk& chunk : chunks_) {
    if (!chunk.wants_logits) continue;
    prediction->scores = std::span(scores.Row(row), scores.cols());
    prediction++->after_guesses = scores.Rows(row + 1, std::ssize(chunk.guesses));
    row += 1 + std::ssize(chunk.guesses);
  }
}

std::span<const Scheduler::Prediction> Scheduler::Step(const Executor::Observer& observer) {
  chunks_.clear();
  predictions_.clear();
  try {
    RunBatch(observer);
  } catch (const std::exception&) {
    preempted_.clear();
    decoder_.Recover(chunks_);
    // Memory may have run out below the limit, so the step is tried again without the kept caches.
    const bool can_retry = prefixes_.EvictPage();
    while (prefixes_.EvictPage()) {
    }
    decoder_.caches().FreeSparePages(0);
    if (!can_retry) throw;
    return {};
  }
  return predictions_;
}

}  // namespace paddle_lite
