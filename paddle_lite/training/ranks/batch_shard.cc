#include "paddle_lite/training/ranks/batch_shard.h"

#include <algorithm>
#include <numeric>

#include "paddle_lite/batching/memory_source.h"

namespace paddle_lite {

std::span<std::byte> HostBuffer::Get(int64_t bytes) {
  if (bytes > capacity_) {
    memory_ = backend_.AllocateOnHost(bytes + bytes / 2);
    capacity_ = bytes + bytes / 2;
  }
  return {memory_.get(), static_cast<size_t>(bytes)};
}

const Batch& BatchShard::Take(const Batch& whole) {
  const auto start_of = [&](int rank) { return whole.samples * rank / communicator_.ranks(); };
  const int64_t first = start_of(communicator_.rank());
  const int64_t count = start_of(communicator_.rank() + 1) - first;
  // A rank with no sample computes on a copy of the next rank's first one, which is left out of all
  // sums.
  stands_in_ = count == 0;
  numbers_.resize(std::max<int64_t>(count, 1));
  std::iota(numbers_.begin(), numbers_.end(), first);
  GatherSamples(network_.graph, whole, numbers_, shard_);

  shard_.place = {first, whole.samples - shard_.samples};
  for (size_t i = 0; i < whole.columns.size(); ++i) {
    const std::vector<int32_t>& offsets = whole.columns[i].offsets;
    Column& column = shard_.columns[i];
    if (!offsets.empty()) column.place = {offsets[first], offsets.back() - column.offsets.back()};
  }
  return shard_;
}

void BatchShard::SumOnHost(const Matrix& values, bool receives) {
  const std::span<std::byte> bytes = host_.Get(values.bytes());
  network_.backend.Download(values, bytes);
  if (stands_in_) std::ranges::fill(bytes, std::byte{0});
  communicator_.Sum({bytes.data(), 1, values.size(), values.dtype(), Device::kCpu});
  if (!receives) std::ranges::fill(bytes, std::byte{0});
  network_.backend.Upload(bytes, values);
}

void BatchShard::Gather(const Matrix& own, const Matrix& whole) {
  const Matrix given = own.Rows(0, stands_in_ ? 0 : own.rows());
  const std::span<std::byte> bytes = host_.Get(given.bytes());
  network_.backend.Download(given, bytes);
  int64_t first = 0;
  for (const Communicator::Bytes part : communicator_.Gather(bytes)) {
    const int64_t rows = std::ssize(part) / (whole.cols() * SizeOf(whole.dtype()));
    network_.backend.Upload(part, whole.Rows(first, rows));
    first += rows;
  }
}

}  // namespace paddle_lite
