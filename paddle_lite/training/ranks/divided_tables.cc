#include "paddle_lite/training/ranks/divided_tables.h"

#include <algorithm>

#include "math/id_range.h"

namespace paddle_lite {
namespace {

// 4 MiB. A smaller table saves too little memory to be worth two more exchanges in each step.
constexpr int64_t kLeastDividedValues = 1 << 20;

}  // namespace

TableSlices ChooseTablesToDivide(const Graph& graph, const Ranks& ranks) {
  TableSlices slices;
  for (size_t i = 0; i < graph.parameters().size() && ranks.count() > 1; ++i) {
    const Parameter& declared = *graph.parameters()[i].declared;
    if (graph.parameters()[i].trainable && declared.rows() > ranks.count() &&
        ElementCount(declared.shape) >= kLeastDividedValues) {
      slices[i] =
          Slice::OfRowsInTurn(declared.rows(), declared.cols(), ranks.rank(), ranks.count());
    }
  }
  for (const Node& node : graph.nodes()) {
    for (size_t id = 0; id < node.parameters.size(); ++id) {
      const std::optional<TableUse>& use = node.spec.parameters[id].table;
      if (!use || !use->divisible || !use->lazy) slices.erase(node.parameters[id]);
    }
  }
  return slices;
}

DividedTables::DividedTables(Weights& weights, Backend& backend, Communicator& communicator)
    : weights_(weights),
      backend_(backend),
      communicator_(communicator),
      requests_(communicator),
      answers_(communicator),
      requested_rows_(backend, DType::kInt32),
      requested_values_(backend),
      fetched_ids_(backend, DType::kInt32),
      fetched_values_(backend) {
  weights.set_row_fetcher(std::bind_front(&DividedTables::FetchRows, this));
}

op::Lookup DividedTables::FetchRows(size_t parameter, const op::Lookup& lookup) {
  const Bags& bags = lookup.bags;
  const int64_t cols = lookup.table.cols();
  const int ranks = communicator_.ranks();
  const IdRange range{
      bags.first_id,
      static_cast<int32_t>(weights_.SliceOf(parameter).value_or(Slice()).whole_size / cols)};
  const auto key_of = [ranks](int32_t row) {
    return static_cast<uint64_t>(row % ranks) << 32 | static_cast<uint32_t>(row / ranks);
  };
  ids_.resize(bags.ids.size());
  backend_.Download(bags.ids, std::as_writable_bytes(std::span(ids_)));
  keys_.clear();
  for (const int32_t id : ids_) {
    if (!range.Contains(id)) throw Error(range.DescribeOutside(id));
    keys_.push_back(key_of(id - range.first));
  }
  std::ranges::sort(keys_);
  keys_.erase(std::unique(keys_.begin(), keys_.end()), keys_.end());

  for (int rank = 0; rank < ranks; ++rank)
    requests_.To(rank).assign(1, static_cast<int32_t>(parameter));
  for (const uint64_t key : keys_)
    requests_.To(static_cast<int64_t>(key >> 32)).push_back(static_cast<int32_t>(key));
  op::Lookup fetched = lookup;
  fetched.table = fetched_values_.Get(std::ssize(keys_), cols);
  int64_t first = 0;
  for (const Communicator::Bytes answer : RunRound()) {
    const int64_t rows = std::ssize(ValuesIn<float>(answer)) / cols;
    backend_.Upload(answer, fetched.table.Rows(first, rows));
    first += rows;
  }

  const auto place_of = [&](int32_t row) {
    const auto found = std::ranges::lower_bound(keys_, key_of(row));
    return found != keys_.end() && *found == key_of(row)
               ? static_cast<int32_t>(found - keys_.begin())
               : kNoRow;
  };
  for (int32_t& id : ids_) id = place_of(id - range.first);
  fetched.bags.ids = fetched_ids_.Get(bags.ids.rows(), bags.ids.cols());
  fetched.bags.first_id = 0;
  if (bags.padding_row != kNoRow) fetched.bags.padding_row = place_of(bags.padding_row);
  backend_.Upload(ids_, fetched.bags.ids);
  return fetched;
}

void DividedTables::ServeUntilAllAreDone() {
  requests_.Clear();
  while (!RunRound().empty()) {
  }
}

std::span<const Communicator::Bytes> DividedTables::RunRound() {
  const auto requests = requests_.Exchange();
  if (std::ranges::all_of(requests, &Communicator::Bytes::empty)) return {};
  answers_.Clear();
  for (int rank = 0; rank < communicator_.ranks(); ++rank) {
    if (!requests[rank].empty()) Answer(ValuesIn<int32_t>(requests[rank]), answers_.To(rank));
  }
  return answers_.Exchange();
}

void DividedTables::Answer(std::span<const int32_t> request, std::vector<float>& answer) {
  const Matrix& table = weights_[request[0]];
  const std::span<const int32_t> rows = request.subspan(1);
  const op::Lookup lookup{table,
                          {.ids = requested_rows_.Get(std::ssize(rows), 1)},
                          requested_values_.Get(std::ssize(rows), table.cols())};
  backend_.Upload(std::as_bytes(rows), lookup.bags.ids);
  backend_.Run(lookup);
  answer.resize(lookup.y.size());
  backend_.Download(lookup.y, std::as_writable_bytes(std::span(answer)));
}

}  // namespace paddle_lite
