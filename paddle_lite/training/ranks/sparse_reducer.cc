#include "paddle_lite/training/ranks/sparse_reducer.h"

namespace paddle_lite {

SparseReducer::SparseReducer(Backend& backend, Communicator& communicator)
    : backend_(backend),
      communicator_(communicator),
      outbox_(communicator),
      received_rows_(backend, DType::kInt32),
      received_values_(backend),
      count_(backend.NewMatrix(1, 1, DType::kInt32)),
      rows_(backend, DType::kInt32),
      values_(backend) {}

SparseRows SparseReducer::SumEverywhere(const SparseRows& own) {
  DownloadRows(own);
  return AddUp(communicator_.Gather(std::as_bytes(std::span(own_words_))), own.values.cols());
}

SparseRows SparseReducer::SumAtOwners(const SparseRows& own) {
  DownloadRows(own);
  const int64_t cols = own.values.cols();
  const int ranks = communicator_.ranks();
  const auto rows = std::span(own_words_).last(own_words_.size() / (cols + 1));
  outbox_.Clear();
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::vector<int32_t>& message = outbox_.To(rows[i] % ranks);
    message.insert(message.end(), own_words_.begin() + i * cols,
                   own_words_.begin() + (i + 1) * cols);
  }
  for (const int32_t row : rows) outbox_.To(row % ranks).push_back(row / ranks);
  return AddUp(outbox_.Exchange(), cols);
}

void SparseReducer::DownloadRows(const SparseRows& own) {
  int32_t count = 0;
  backend_.Download(own.count, std::as_writable_bytes(std::span(&count, 1)));
  const Matrix values = own.values.Rows(0, count);
  own_words_.resize(values.size() + count);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(own_words_));
  backend_.Download(values, bytes.first(values.bytes()));
  backend_.Download(own.rows.Rows(0, count), bytes.subspan(values.bytes()));
}

SparseRows SparseReducer::AddUp(std::span<const Communicator::Bytes> messages, int64_t cols) {
  const auto rows_in = [cols](Communicator::Bytes message) {
    return std::ssize(ValuesIn<int32_t>(message)) / (cols + 1);
  };
  int64_t total = 0;
  for (const Communicator::Bytes message : messages) total += rows_in(message);
  const Matrix all_rows = received_rows_.Get(total, 1);
  const Matrix all_values = received_values_.Get(total, cols);
  int64_t first = 0;
  for (const Communicator::Bytes message : messages) {
    const Matrix values = all_values.Rows(first, rows_in(message));
    backend_.Upload(message.first(values.bytes()), values);
    backend_.Upload(message.subspan(values.bytes()), all_rows.Rows(first, values.rows()));
    first += values.rows();
  }
  // An embedding's backward kernel already does what is needed: it adds up rows with the same
  // index.
  const SparseRows sum{count_.matrix, rows_.Get(total, 1), values_.Get(total, cols)};
  backend_.Run(op::LookupBackward{.bags = {.ids = all_rows}, .dy = all_values, .dtable = sum});
  return sum;
}

}  // namespace paddle_lite
