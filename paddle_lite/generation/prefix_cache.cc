#include "paddle_lite/generation/prefix_cache.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace paddle_lite {
namespace {

int64_t CommonPrefixLength(const TokenSequence& reader, const TokenSequence& source,
                           int64_t length) {
  if (reader.cache_key != source.cache_key) return 0;
  return std::ranges::mismatch(reader.ids, std::span(source.ids).first(length)).in1 -
         reader.ids.begin();
}

}  // namespace

int64_t SharedLength(const TokenSequence& reader, const TokenSequence& source, int64_t length) {
  static_assert(KvPages::kTokens >= 64, "a shorter block would be easier to guess");
  const int64_t common = CommonPrefixLength(reader, source, length);
  const int64_t most = std::ssize(reader.ids) - 1;  // The last token has to run for its logits.
  if (reader.call == source.call) return std::min(common, most);
  const int64_t pages = std::min(common, most) / KvPages::kTokens;
  const auto later_end = source.message_ends.upper_bound(common);
  const int64_t messages = later_end == source.message_ends.begin() ? 0 : *std::prev(later_end);
  return std::max(pages * KvPages::kTokens, std::min(messages, most));
}

void PrefixCache::Keep(TokenSequence& sequence) {
  if (sequence.cache.length < KvPages::kTokens && sequence.message_ends.empty()) return;
  sequence.ids.resize(sequence.cache.length);
  TokenSequence& latest = kept_.emplace_back(std::move(sequence));
  for (auto next = kept_.begin(); &*next != &latest;) {
    const auto older = next++;
    // An earlier turn of a conversation is a prefix of the latest, which can take its place.
    if (CommonPrefixLength(latest, *older, older->cache.length) < older->cache.length) continue;
    std::erase_if(older->message_ends, [&](int64_t end) { return end > older->cache.length; });
    latest.message_ends.merge(older->message_ends);
    Drop(older);
  }
  if (kept_.size() > most_sequences_) Drop(kept_.begin());
}

PrefixCache::Match PrefixCache::Find(const TokenSequence& reader) {
  auto best = kept_.end();
  int64_t longest = 0;
  for (auto each = kept_.begin(); each != kept_.end(); ++each) {
    const int64_t length = SharedLength(reader, *each, each->cache.length);
    if (length == 0 || length < longest) continue;
    best = each;
    longest = length;
  }
  if (best == kept_.end()) return {};
  kept_.splice(kept_.end(), kept_, best);
  return {&*best, longest};
}

bool PrefixCache::EvictPage() {
  if (kept_.empty()) return false;
  caches_.DropLastPage(kept_.front().cache);
  if (kept_.front().cache.length == 0) Drop(kept_.begin());
  return true;
}

void PrefixCache::Drop(std::list<TokenSequence>::iterator sequence) {
  caches_.Clear(sequence->cache);
  kept_.erase(sequence);
}

}  // namespace paddle_lite
