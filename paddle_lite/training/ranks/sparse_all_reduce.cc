#include "paddle_lite/training/ranks/sparse_all_reduce.h"

namespace paddle_lite {

SparseRows SparseAllReduce::Sum(const SparseRows& own) {
  const int64_t cols = own.values.cols();
  const size_t bytes_in_row = cols * sizeof(float) + sizeof(int32_t);
  const auto parts = communicator_.Gather(Pack(own));
  int64_t total = 0;
  for (const Communicator::Bytes part : parts) total += part.size() / bytes_in_row;
  Reserve(total, cols);

  int64_t first = 0;
  for (const Communicator::Bytes part : parts) {
    const auto count = static_cast<int64_t>(part.size() / bytes_in_row);
    const Matrix values = gathered_values_.matrix.Rows(first, count);
    backend_.Upload(part.first(values.bytes()), values);
    backend_.Upload(part.subspan(values.bytes()), gathered_rows_.matrix.Rows(first, count));
    first += count;
  }
  // An embedding's backward kernel already does what is needed: it adds up rows with the same
  // index.
  const SparseRows sum{count_.matrix, rows_.matrix, values_.matrix};
  backend_.Run(op::LookupBackward{.bags = {.ids = gathered_rows_.matrix.Rows(0, total)},
                                  .dy = gathered_values_.matrix.Rows(0, total),
                                  .dtable = sum});
  return sum;
}

Communicator::Bytes SparseAllReduce::Pack(const SparseRows& own) {
  int32_t count = 0;
  backend_.Download(own.count, std::as_writable_bytes(std::span(&count, 1)));
  const Matrix values = own.values.Rows(0, count);
  const Matrix rows = own.rows.Rows(0, count);
  const std::span<std::byte> packed = host_.Get(values.bytes() + rows.bytes());
  backend_.Download(values, packed.first(values.bytes()));
  backend_.Download(rows, packed.subspan(values.bytes()));
  return packed;
}

void SparseAllReduce::Reserve(int64_t rows, int64_t cols) {
  if (count_.matrix && rows <= rows_.matrix.rows()) return;
  const int64_t room = rows + rows / 2;  // Batches differ in how many rows they use.
  count_ = backend_.NewMatrix(1, 1, DType::kInt32);
  for (OwnedMatrix* numbers : {&gathered_rows_, &rows_})
    *numbers = backend_.NewMatrix(room, 1, DType::kInt32);
  for (OwnedMatrix* values : {&gathered_values_, &values_})
    *values = backend_.NewMatrix(room, cols);
}

}  // namespace paddle_lite
