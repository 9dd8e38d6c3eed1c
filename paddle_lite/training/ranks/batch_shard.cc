#include "paddle_lite/training/ranks/batch_shard.h"

#include <algorithm>

namespace paddle_lite {

std::span<std::byte> BatchShard::Staging(int64_t bytes) {
  if (bytes > staging_bytes_) {
    staging_ = network_.backend.AllocateOnHost(bytes + bytes / 2);
    staging_bytes_ = bytes + bytes / 2;
  }
  return {staging_.get(), static_cast<size_t>(bytes)};
}

const Batch& BatchShard::Take(const Batch& batch) {
  const int64_t samples = batch.samples + batch.place.others;
  stands_in_ = Share(samples, communicator_.rank(), communicator_.ranks()).size() == 0;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the batch outlives its step.
  if (batch.is_shard) return batch;
  deal_.Take(batch, shard_);
  return shard_;
}

void BatchShard::SumOnHost(const Matrix& values, bool receives) {
  const std::span<std::byte> bytes = Staging(values.bytes());
  network_.backend.Download(values, bytes);
  if (stands_in_) std::ranges::fill(bytes, std::byte{0});
  communicator_.Sum({bytes.data(), 1, values.size(), values.dtype(), Device::kCpu});
  if (!receives) std::ranges::fill(bytes, std::byte{0});
  network_.backend.Upload(bytes, values);
}

void BatchShard::Gather(const Matrix& own, const Matrix& whole) {
  const Matrix given = own.Rows(0, stands_in_ ? 0 : own.rows());
  const std::span<std::byte> bytes = Staging(given.bytes());
  network_.backend.Download(given, bytes);
  int64_t first = 0;
  for (const Communicator::Bytes part : communicator_.Gather(bytes)) {
    const int64_t rows = std::ssize(part) / (whole.cols() * SizeOf(whole.dtype()));
    network_.backend.Upload(part, whole.Rows(first, rows));
    first += rows;
  }
}

}  // namespace paddle_lite
