#include "paddle_lite/generation/sequence_cache.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <new>
#include <utility>

#include "base/portable.h"

namespace paddle_lite {
namespace {

// Fresh memory costs a page fault for each few kilobytes, so some is kept for the next sequence.
constexpr int64_t kMostSpareBytes = 32 << 20;
constexpr int64_t kMostSparePages = 256;

// The CPU's back end would round a page up to whole huge pages, which can take four times its size.
Memory AllocateExactly(Backend& backend, int64_t bytes) {
  if (backend.device() != Device::kCpu) return backend.Allocate(bytes);
  static constexpr std::align_val_t kCacheLine{64};
  return {static_cast<std::byte*>(::operator new(bytes, kCacheLine)),
          [](std::byte* block) { ::operator delete(block, kCacheLine); }};
}

}  // namespace

CacheBinder::CacheBinder(const Network& network, Executor& executor, int64_t context)
    : backend_(network.backend),
      executor_(executor),
      context_(context),
      count_memory_(backend_, DType::kInt32),
      address_memory_(backend_, DType::kInt64) {
  for (const int node : executor.plan().forward) {
    const LayerSpec& spec = network.graph.node(node).spec;
    if (!spec.has_receptive_field) continue;
    const ReceptiveField& field = spec.receptive_field;
    layers_.push_back({node, &field, state_cols_});
    state_cols_ += field.state_cols;
    executor.GenerationStateOf(node).pages.offset = page_floats_;
    page_floats_ += field.kv_page_floats;
    if (field.ragged) continue;
    can_be_replayed_ = false;
    executor.OverrideForward(node, std::bind_front(&CacheBinder::ForwardEachSequence, this));
  }
  if (page_floats_ > 0)
    spare_pages_.reserve(std::min(kMostSparePages, kMostSpareBytes / page_bytes()));
}

int64_t CacheBinder::BytesFor(int64_t tokens) const {
  if (tokens == 0) return 0;
  if (context_ > 0) tokens = std::min(tokens, context_);
  return DivideRoundingUp(tokens, KvPages::kTokens) * page_bytes();
}

Memory CacheBinder::NewPage() {
  if (!spare_pages_.empty()) {
    Memory page = std::move(spare_pages_.back());
    spare_pages_.pop_back();
    return page;
  }
  const int64_t bytes = page_bytes();
  const Memory block = AllocateExactly(backend_, bytes);
  *allocated_bytes_ += bytes;
  // The deleter owns the block, which is freed with it.
  return {block.get(), [block, bytes, total = allocated_bytes_](std::byte*) { *total -= bytes; }};
}

Matrix CacheBinder::PageAsRow(const Memory& page) const {
  return {page.get(), 1, page_floats_, DType::kFloat32, backend_.device()};
}

void CacheBinder::SharePrefix(const SequenceCache& from, int64_t length, SequenceCache& to) {
  const int64_t full_pages = length / KvPages::kTokens;
  std::vector<Memory> pages(from.pages.begin(), from.pages.begin() + full_pages);
  if (length % KvPages::kTokens > 0) {  // The sequence will write to this page, so it gets a copy.
    pages.push_back(NewPage());
    backend_.Run(op::Copy{PageAsRow(from.pages[full_pages]), PageAsRow(pages.back())});
  }
  to.pages = std::move(pages);
  to.length = length;
}

void CacheBinder::PopPage(SequenceCache& cache) {
  if (cache.pages.back().use_count() == 1 && spare_pages_.size() < spare_pages_.capacity())
    spare_pages_.push_back(std::move(cache.pages.back()));
  cache.pages.pop_back();
  cache.length = std::min(cache.length, std::ssize(cache.pages) * KvPages::kTokens);
}

void CacheBinder::Clear(SequenceCache& cache) {
  while (!cache.pages.empty()) PopPage(cache);
  cache = {};
}

void CacheBinder::DropLastPage(SequenceCache& cache) {
  can_share_prefixes() && !cache.pages.empty() ? PopPage(cache) : Clear(cache);
}

void CacheBinder::RollBack(SequenceCache& cache) {
  if (!can_share_prefixes()) return Clear(cache);
  while (std::ssize(cache.pages) > DivideRoundingUp(cache.length, KvPages::kTokens)) PopPage(cache);
}

void CacheBinder::FreeSparePages(int64_t limit) {
  while (*allocated_bytes_ > limit && !spare_pages_.empty()) spare_pages_.pop_back();
}

void CacheBinder::Reserve(const SequenceChunk& chunk) {
  SequenceCache& cache = *chunk.cache;
  const int64_t length = cache.length + chunk.size();
  Require(context_ == 0 || length <= context_, "expected at most {} tokens of context, got {}",
          context_, length);
  while (page_floats_ > 0 && std::ssize(cache.pages) * KvPages::kTokens < length)
    cache.pages.push_back(NewPage());
  if (state_cols_ > 0 && !cache.state.matrix) {
    cache.state = backend_.NewMatrix(1, state_cols_);
    backend_.Run(op::Fill{0, cache.state.matrix});
  }
}

Matrix CacheBinder::UploadPageTable() {
  size_t cols = 0;
  for (const SequenceChunk& chunk : chunks_) cols = std::max(cols, chunk.cache->pages.size());
  if (cols == 0) return {};
  cols = std::bit_ceil(cols);  // A table that seldom changes its size lets a CUDA graph be reused.
  host_addresses_.clear();
  for (const SequenceChunk& chunk : chunks_) {
    for (const Memory& page : chunk.cache->pages)
      host_addresses_.push_back(reinterpret_cast<int64_t>(page.get()));
    host_addresses_.resize(host_addresses_.size() + cols - chunk.cache->pages.size());
  }
  const Matrix table = address_memory_.Get(std::ssize(chunks_), static_cast<int64_t>(cols));
  backend_.Upload(host_addresses_, table);
  return table;
}

// The states move to adjacent rows and stay there, so the same batch needs no copy in its next
// step.
Matrix CacheBinder::GatherStates() {
  if (state_cols_ == 0) return {};
  const int64_t count = std::ssize(chunks_);
  const OwnedMatrix& first = chunks_[0].cache->state;
  bool are_adjacent = true;
  for (int64_t i = 1; i < count && are_adjacent; ++i) {
    const OwnedMatrix& state = chunks_[i].cache->state;
    are_adjacent = state.memory == first.memory && state.matrix.data() == first.matrix.Row(i);
  }
  if (!are_adjacent) {
    const OwnedMatrix all = backend_.NewMatrix(count, state_cols_);
    for (int64_t i = 0; i < count; ++i) {
      OwnedMatrix& state = chunks_[i].cache->state;
      backend_.Run(op::Copy{state.matrix, all.matrix.Rows(i, 1)});
      state = {all.memory, all.matrix.Rows(i, 1)};
    }
  }
  return {first.matrix.data(), count, state_cols_, DType::kFloat32, backend_.device()};
}

bool CacheBinder::BeforeForward(std::span<const SequenceChunk> chunks) {
  chunks_ = chunks;
  const int64_t count = std::ssize(chunks);
  host_counts_.assign(3 * count, 0);
  for (int64_t i = 0; i < count; ++i) {
    Reserve(chunks[i]);
    host_counts_[i] = static_cast<int32_t>(chunks[i].cache->length);
    host_counts_[count + 2 * i + 1] = static_cast<int32_t>(chunks[i].size());
  }
  bool has_changed = false;
  const auto rebind = [&has_changed](Matrix& bound, const Matrix& now) {
    has_changed = has_changed || bound.data() != now.data() || bound.size() != now.size();
    bound = now;
  };
  rebind(counts_, count_memory_.Get(1, 3 * count));
  backend_.Upload(host_counts_, counts_);
  const Matrix pasts = counts_.Columns(0, count);
  rebind(page_table_, UploadPageTable());
  rebind(states_, GatherStates());
  for (const CachedLayer& cached : layers_) {
    GenerationState& bound = executor_.GenerationStateOf(cached.node);
    if (cached.field->state_cols > 0)
      bound.state = states_.Columns(cached.state_col, cached.field->state_cols);
    bound.pasts = pasts;
    bound.host_pasts = std::span(host_counts_).first(count);
    if (cached.field->kv_page_floats > 0) bound.pages.addresses = page_table_;
  }
  return has_changed;
}

void CacheBinder::AfterForward() {
  for (const SequenceChunk& chunk : chunks_) chunk.cache->length += std::ssize(chunk.ids);
}

// The layer sees a batch of one sequence, which has a single past.
void CacheBinder::ForwardEachSequence(const Layer& layer, const LayerBindings& batch) {
  one_sequence_ = batch;
  const int64_t count = std::ssize(chunks_);
  for (int64_t i = 0, first_row = 0; i < count; first_row += chunks_[i++].size()) {
    const int64_t rows = chunks_[i].size();
    const auto part_of = [&](const Argument& whole) {
      return Argument{whole.value.Rows(first_row, rows), counts_.Columns(count + 2 * i, 2),
                      std::span(host_counts_).subspan(count + 2 * i, 2)};
    };
    std::ranges::transform(batch.inputs, one_sequence_.inputs.begin(), part_of);
    one_sequence_.output = part_of(batch.output);
    for (size_t id = 0; id < batch.buffers.size(); ++id) {
      const Matrix& whole = batch.buffers[id];
      const PlannedMatrix planned{batch.spec->buffers[id]};
      if (whole) {
        one_sequence_.buffers[id] = {whole.data(), planned.Rows(rows), planned.Cols(rows),
                                     whole.dtype(), whole.device()};
      }
    }
    const auto row_of = [i](const Matrix& all) { return all ? all.Rows(i, 1) : Matrix(); };
    const GenerationState& kept = batch.generation;
    one_sequence_.generation = {.past = chunks_[i].cache->length,
                                .state = row_of(kept.state),
                                .pages = {row_of(kept.pages.addresses), kept.pages.offset}};
    layer.Forward(ForwardContext(backend_, one_sequence_));
  }
}

}  // namespace paddle_lite
