#include "math/cpu/row_groups.h"

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace paddle_lite::cpu {
namespace {

// An open-addressing hash table from a table row to its index (place) in a sparse gradient.
class PlaceIndex {
 public:
  // The table is at most a quarter full, so that collisions and mispredicted branches are rare.
  static int64_t CellsFor(int64_t rows) {
    return static_cast<int64_t>(std::bit_ceil<uint64_t>(4 * rows + 2));
  }

  PlaceIndex(int32_t* cells, int64_t count, const int32_t* rows)
      : cells_(cells), mask_(count - 1), shift_(std::countl_zero(mask_)), rows_(rows) {
    std::fill_n(cells, count, kNoRow);
  }

  // Returns the cell that holds the index of `row`, or the empty cell where it belongs.
  int32_t& CellOf(int32_t row) {
    uint64_t at =
        (static_cast<uint64_t>(row) * 0x9e3779b97f4a7c15) >> shift_;  // Fibonacci hashing.
    while (cells_[at] != kNoRow && rows_[cells_[at]] != row) at = (at + 1) & mask_;
    return cells_[at];
  }

 private:
  int32_t* cells_;
  uint64_t mask_;
  int shift_;
  const int32_t* rows_;
};

}  // namespace

RowGroups GroupByRow(const op::LookupBackward& op, Scratch& scratch) {
  const Bags bags = op.bags;
  auto* rows = op.dtable.rows.Row<int32_t>(0);
  const int32_t rows_before = op.mode == WriteMode::kAdd ? *op.dtable.count.Row<int32_t>(0) : 0;
  const int64_t most_rows = rows_before + bags.ids.size();
  const int64_t room = op.dtable.rows.rows();
  if (most_rows > room) throw Error(op::DescribeLackOfRoom(most_rows, room));

  const int64_t cells = PlaceIndex::CellsFor(most_rows);
  auto* memory = scratch.Get<int32_t>(cells + 2 * most_rows + 2 * bags.ids.size() + bags.count());
  PlaceIndex index(memory, cells, rows);
  int32_t* first = memory + cells;
  int32_t* last = first + most_rows;
  auto* uses = reinterpret_cast<RowGroups::Use*>(last + most_rows);
  auto* shares = reinterpret_cast<float*>(uses + bags.ids.size());

  int32_t count = 0;
  for (; count < rows_before; ++count) {
    index.CellOf(rows[count]) = count;
    first[count] = RowGroups::kEnd;
  }
  for (int32_t bag = 0; bag < bags.count(); ++bag) {
    int32_t pooled = 0;
    const int64_t end = bags.Start(bag + 1);
    for (auto position = static_cast<int32_t>(bags.Start(bag)); position < end; ++position) {
      const auto row = static_cast<int32_t>(bags.TableRow(position));
      if (row == bags.padding_row) continue;
      ++pooled;
      int32_t& place = index.CellOf(row);
      if (place == kNoRow) {
        place = count++;
        rows[place] = row;
        first[place] = RowGroups::kEnd;
      }
      (first[place] == RowGroups::kEnd ? first[place] : uses[last[place]].next) = position;
      last[place] = position;
      uses[position] = {bag, RowGroups::kEnd};
    }
    shares[bag] = bags.pooling == Pooling::kMean && pooled > 0 ? 1 / static_cast<float>(pooled) : 1;
  }
  *op.dtable.count.Row<int32_t>(0) = count;
  return {rows_before, first, uses, shares};
}

}  // namespace paddle_lite::cpu
