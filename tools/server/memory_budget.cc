#include "tools/server/memory_budget.h"

#include <algorithm>

#include "tools/server/http.h"

namespace paddle_lite::server {

void MemoryPool::GrantWhatFits() {
  int64_t unclaimed = largest_claim();
  int64_t reserve = capacity_ - unclaimed;
  int64_t headroom = 0;
  const auto count = [&](const Entry& entry) {
    if (entry.state == State::kGrantedFromReserve) reserve -= entry.bytes;
    if (entry.state != State::kGranted) return;
    unclaimed -= entry.bytes;
    headroom = std::max(headroom, entry.headroom);
  };
  std::ranges::for_each(entries_, count);
  int64_t waiting = 0;
  for (Entry& entry : entries_) {
    if (entry.state != State::kWaiting) continue;
    if (waiting == 0 && entry.bytes + std::max(headroom, entry.headroom) <= unclaimed) {
      entry.state = State::kGranted;
    } else if (entry.bytes <= reserve / 8 && entry.headroom <= usual_headroom()) {
      // Each takes only a part of what is left, so there is room for a yet smaller one.
      entry.state = State::kGrantedFromReserve;
    } else {
      ++waiting;
    }
    count(entry);
  }
  granted_bytes_ = capacity_ - unclaimed - reserve;
  waiting_claims_ = waiting;
}

void MemoryPool::RequireRoomFor(int64_t bytes) const {
  const auto mib = [](int64_t count) { return static_cast<double>(count) / (1 << 20); };
  RequireOrRefuse(bytes <= largest_claim(), kContentTooLarge,
                  "the request needs {:.1f} MiB of memory where the server has {:.1f} "
                  "for it; ask for less at once, or see --memory_mb",
                  mib(bytes), mib(largest_claim()));
}

MemoryClaim::MemoryClaim(MemoryPool& pool, int64_t bytes, int64_t headroom) : pool_(pool) {
  pool.RequireRoomFor(bytes + headroom);
  const std::scoped_lock lock(pool.mutex_);
  entry_ = pool.entries_.insert(pool.entries_.end(), {bytes, headroom});
  pool.GrantWhatFits();
}

MemoryClaim::~MemoryClaim() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.entries_.erase(entry_);
  pool_.GrantWhatFits();
}

bool MemoryClaim::is_granted() const {
  const std::scoped_lock lock(pool_.mutex_);
  return entry_->state != MemoryPool::State::kWaiting;
}

void MemoryClaim::Settle(int64_t bytes) {
  const std::scoped_lock lock(pool_.mutex_);
  *entry_ = {bytes, 0, entry_->state};
  pool_.GrantWhatFits();
}

void MemoryBudget::SetTotal(int64_t bytes) {
  bodies.SetCapacity(bytes / 8);
  work.SetCapacity(bytes - bodies.capacity());
}

int64_t MemoryBudget::CacheLimit() const {
  return (work.capacity() - work.granted_bytes()) / std::max(1, generators.load());
}

bool RequestMemory::Claim(MemoryBudget& budget, int64_t bytes, int64_t cache_bytes) {
  // The reserve grants claims without a look at their headroom, so all the others leave that much.
  const int64_t least_headroom = budget.generators > 0 ? budget.work.usual_headroom() : 0;
  if (!work_) work_.emplace(budget.work, bytes, std::max(cache_bytes, least_headroom));
  is_deferred_ = !work_->is_granted();
  return !is_deferred_;
}

void RequestMemory::Settle(int64_t bytes) {
  if (work_) work_->Settle(bytes);
}

}  // namespace paddle_lite::server
