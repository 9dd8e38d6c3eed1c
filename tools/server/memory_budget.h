// The memory of --memory_mb. A request claims its part before it needs it, and waits if it has to.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace paddle_lite::server {

// How often a request that waits for memory looks whether it has got it.
inline constexpr std::chrono::milliseconds kMemoryPollInterval{5};

// Grants claims in the order in which they came, so a large one does not starve. An eighth of the
// pool is a reserve, from which small claims are granted out of turn. Any thread may use it.
class MemoryPool {
 public:
  // Call it before the first claim.
  void SetCapacity(int64_t bytes) { capacity_ = bytes; }

  int64_t capacity() const { return capacity_; }
  // The most that one claim may have, with its headroom.
  int64_t largest_claim() const { return capacity_ - capacity_ / 8; }
  // Throws a kContentTooLarge if it could never grant so much.
  void RequireRoomFor(int64_t bytes) const;
  // A claim with more headroom than this always waits for its turn.
  int64_t usual_headroom() const { return largest_claim() / 2; }
  int64_t granted_bytes() const { return granted_bytes_; }
  int64_t waiting_claims() const { return waiting_claims_; }

 private:
  friend class MemoryClaim;

  enum class State : uint8_t { kWaiting, kGranted, kGrantedFromReserve };

  struct Entry {
    int64_t bytes;
    int64_t headroom;
    State state = State::kWaiting;
  };

  // Call it with the mutex held, after any change to the entries.
  void GrantWhatFits();

  std::mutex mutex_;
  std::list<Entry> entries_;  // The oldest first.
  std::atomic<int64_t> capacity_ = 0;
  std::atomic<int64_t> granted_bytes_ = 0;
  std::atomic<int64_t> waiting_claims_ = 0;
};

// One request's part of a pool, which it holds or waits for until it is destroyed.
class MemoryClaim {
 public:
  // While the claim is granted, `headroom` more bytes of the pool are granted to no one. All the
  // claims share that room, which is for memory that can be taken back, as KV caches can. Throws a
  // kContentTooLarge if the pool could never grant it.
  MemoryClaim(MemoryPool& pool, int64_t bytes, int64_t headroom = 0);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

  bool is_granted() const;
  // Replaces the estimate by what is still in use, once the work is done.
  void Settle(int64_t bytes);

 private:
  MemoryPool& pool_;
  std::list<MemoryPool::Entry>::iterator entry_;
};

// A request holds memory for its body while it waits for that for its answer, and never the other
// way round. With a pool for each, no requests can wait for each other in a circle.
struct MemoryBudget {
  void SetTotal(int64_t bytes);
  // What the answers leave for the KV caches of one generator.
  int64_t CacheLimit() const;

  MemoryPool bodies;
  MemoryPool work;                  // For encoded rows, answers and KV caches.
  std::atomic<int> generators = 0;  // There are two while a model is being replaced.
};

// The memory of one request.
class RequestMemory {
 public:
  // Claims memory for the request's work, and room for a KV cache of `cache_bytes`. If it returns
  // false, the work has to stop, and is run again from its start once is_ready.
  bool Claim(MemoryBudget& budget, int64_t bytes, int64_t cache_bytes = 0);
  bool is_deferred() const { return is_deferred_; }
  bool is_ready() const { return !work_ || work_->is_granted(); }
  void Settle(int64_t bytes);

  std::unique_ptr<MemoryClaim> body;  // It is held until the work has started.

 private:
  std::optional<MemoryClaim> work_;
  bool is_deferred_ = false;
};

}  // namespace paddle_lite::server
