#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/growing_matrix.h"

namespace paddle_lite {

// What the network has kept of one sequence's tokens.
struct SequenceCache {
  int64_t length = 0;  // The number of tokens that have been run.
  // The paged KV cache; see KvPages. A full page never changes, so several sequences may share it.
  std::vector<Memory> pages;
  OwnedMatrix state;  // One row: the recurrent state of all the layers.
};

// The next tokens of one sequence.
struct SequenceChunk {
  int64_t size() const { return std::ssize(ids) + std::ssize(guesses); }

  SequenceCache* cache;
  std::span<const int32_t> ids;  // At least one.
  bool wants_logits = true;      // For the token after the ids, and after each guess.
  // Tokens that may follow the ids. They are written to the cache, but its length leaves them out.
  std::span<const int32_t> guesses = {};
};

// Manages the memory of sequences' caches, and binds a batch of them to an executor's layers.
class CacheBinder {
 public:
  CacheBinder(const Network& network, Executor& executor, int64_t context);
  CacheBinder(const CacheBinder&) = delete;
  CacheBinder& operator=(const CacheBinder&) = delete;

  // Whether the cache of a sequence's first tokens can be taken from a longer sequence's. That is
  // so unless a layer has recurrent state.
  bool can_share_prefixes() const { return page_floats_ > 0 && state_cols_ == 0; }
  int64_t page_bytes() const { return page_floats_ * int64_t{sizeof(float)}; }
  // The memory of the KV cache of so many tokens. Recurrent state is small, and is not counted.
  int64_t BytesFor(int64_t tokens) const;
  // The memory of all the KV caches that exist.
  int64_t used_bytes() const { return *allocated_bytes_ - std::ssize(spare_pages_) * page_bytes(); }

  // Gives the empty cache `to` the first `length` tokens of `from`.
  void SharePrefix(const SequenceCache& from, int64_t length, SequenceCache& to);
  // The next four never throw. A few of the pages that they drop are kept as spares.
  void Clear(SequenceCache& cache);
  // A cache with recurrent state cannot be shortened, so these two empty it.
  void DropLastPage(SequenceCache& cache);
  void RollBack(SequenceCache& cache);  // Undoes a Forward that failed.
  // Frees spares until they and the caches take at most so many bytes.
  void FreeSparePages(int64_t limit);

  // Whether a Forward depends on the sequences only through device memory, as a CUDA graph must.
  bool can_be_replayed() const { return can_be_replayed_; }

  // Call these around the executor's Forward. The chunks must stay valid in between. The first
  // returns whether any of the matrices that it binds has moved or changed its size.
  bool BeforeForward(std::span<const SequenceChunk> chunks);
  void AfterForward();

 private:
  // Where one layer's part of the recurrent state starts.
  struct CachedLayer {
    int node;
    const ReceptiveField* field;
    int64_t state_col;
  };

  Memory NewPage();
  void PopPage(SequenceCache& cache);
  Matrix PageAsRow(const Memory& page) const;
  void Reserve(const SequenceChunk& chunk);
  Matrix UploadPageTable();
  Matrix GatherStates();
  void ForwardEachSequence(const Layer& layer, const LayerBindings& batch);

  Backend& backend_;
  Executor& executor_;
  int64_t context_;
  std::vector<CachedLayer> layers_;
  int64_t page_floats_ = 0;
  int64_t state_cols_ = 0;
  bool can_be_replayed_ = true;
  // A cache may outlive this, and still counts down when it is freed.
  std::shared_ptr<int64_t> allocated_bytes_ = std::make_shared<int64_t>(0);
  std::vector<Memory> spare_pages_;  // Its capacity is the most that are kept.

  std::span<const SequenceChunk> chunks_;
  // The past of each sequence, and then the offsets {0, length} of each as a batch of its own.
  std::vector<int32_t> host_counts_;
  Matrix counts_;
  Matrix page_table_;
  Matrix states_;  // A row for each chunk.
  std::vector<int64_t> host_addresses_;
  GrowingMatrix count_memory_;
  GrowingMatrix address_memory_;
  LayerBindings one_sequence_;
};

}  // namespace paddle_lite
