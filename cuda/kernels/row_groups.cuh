// Groups a batch's ids by table row. It sorts instead of using atomics, so that the order of the
// gradient's rows and of every sum is deterministic.
#pragma once

#include <cstdint>

#include "cuda/kernels/report.cuh"
#include "cuda/kernels/sort.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {

// An entry is either a row that the gradient already has, or an id. Its sort key holds the table
// row in the high half and the source in the low half. The source is the row's index in the
// gradient, or kFirstId plus the id's position. Sorting therefore brings each table row's entries
// together, with the existing sum first and then the ids in order.
struct RowGroups {
  static constexpr uint32_t kFirstId = 1U << 31;
  static constexpr uint32_t kLeftOut = ~0U;  // The table row of an unused entry.

  struct Use {
    int32_t bag;
    float share;  // The fraction of the bag's gradient that this id gets.
  };

  __device__ static uint64_t Key(uint64_t row, uint64_t source) { return row << 32 | source; }

  __device__ uint32_t TableRow(int64_t entry) const { return keys[entry] >> 32; }
  __device__ uint32_t Source(int64_t entry) const { return static_cast<uint32_t>(keys[entry]); }

  __device__ bool StartsGroup(int64_t entry) const {
    return TableRow(entry) != kLeftOut && (entry == 0 || TableRow(entry - 1) != TableRow(entry));
  }
  __device__ bool StartsNewRow(int64_t entry) const {
    return entry < entries && StartsGroup(entry) && Source(entry) >= kFirstId;
  }
  __device__ int64_t EndOfGroup(int64_t entry) const {
    return CountBelow(keys, entries, Key(TableRow(entry) + uint64_t{1}, 0));
  }

  int64_t entries;
  const uint64_t* keys;  // Sorted.
  Use* uses;             // One for the id at each position.
  int32_t* places;       // For each entry that starts a new row, its place in the gradient.
};

__device__ inline int64_t RowsBefore(const op::LookupBackward& op) {
  return op.mode == WriteMode::kAdd ? *op.dtable.count.Row<int32_t>(0) : 0;
}

__device__ inline bool HasRoom(const op::LookupBackward& op) {
  return RowsBefore(op) + op.bags.ids.size() <= op.dtable.rows.rows();
}

// The entries for the ids come first, followed by those for the gradient's existing rows.
inline void WriteKeys(const Context& context, const op::LookupBackward& op, const RowGroups& groups,
                      uint64_t* keys) {
  const int64_t ids = op.bags.ids.size();
  const int team_size = Team::SizeFor(ids / std::max<int64_t>(op.bags.count(), 1));
  ForTeams(
      context, op.bags.count(), team_size, [op, groups, keys] __device__(Team team, int64_t bag) {
        const Bags& bags = op.bags;
        // The table's size is not known here, so an out-of-range id is kept. The kernels that write
        // to a table skip it.
        const auto counts = [&](int64_t position) {
          const int64_t row = bags.TableRow(position);
          return row >= 0 && row <= INT32_MAX && row != bags.padding_row && HasRoom(op) ? 1 : 0;
        };
        const int sharers = bags.pooling == Pooling::kMean
                                ? team.Sum(bags.Start(bag), bags.Start(bag + 1), counts)
                                : 1;
        team.ForEach(bags.Start(bag), bags.Start(bag + 1), [&](int64_t position) {
          keys[position] =
              RowGroups::Key(counts(position) != 0 ? bags.TableRow(position) : RowGroups::kLeftOut,
                             RowGroups::kFirstId + position);
          groups.uses[position] = {static_cast<int32_t>(bag), 1 / static_cast<float>(sharers)};
        });
      });
  ForItems(context, groups.entries - ids, [op, keys, ids] __device__(int64_t place) {
    const bool in_use = place < RowsBefore(op);
    keys[ids + place] =
        RowGroups::Key(in_use ? *op.dtable.rows.Row<int32_t>(place) : RowGroups::kLeftOut, place);
  });
}

// The number of entries that one warp assigns indices to.
inline constexpr int64_t kEntriesInTile = 256;

// Gives each new row the next free index in the gradient, and sets the gradient's `rows` and
// `count`. `counts` receives the number of existing rows, and then the number of new rows in each
// tile.
inline void PlaceNewRows(Context& context, const op::LookupBackward& op, const RowGroups& groups,
                         int64_t tiles, int32_t* counts) {
  const FaultSite site = context.faults().NewSite(FaultKind::kNoRoom);
  ForTeams(context, tiles, kWarpThreads,
           [op, groups, counts, site] __device__(Team team, int64_t tile) {
             const int count =
                 team.Sum(tile * kEntriesInTile, (tile + 1) * kEntriesInTile,
                          [&](int64_t entry) { return groups.StartsNewRow(entry) ? 1 : 0; });
             if (!team.leads()) return;
             counts[tile + 1] = count;
             if (tile > 0) return;
             counts[0] = static_cast<int32_t>(RowsBefore(op));
             if (!HasRoom(op))
               Report(site, 0, counts[0] + op.bags.ids.size(), op.dtable.rows.rows());
           });
  ForTeams(context, tiles, kWarpThreads,
           [op, groups, counts, tiles] __device__(Team team, int64_t tile) {
             int32_t taken = team.Sum(0, tile + 1, [&](int64_t i) { return counts[i]; });
             team.ForEach(tile * kEntriesInTile, (tile + 1) * kEntriesInTile, [&](int64_t entry) {
               const bool is_new = groups.StartsNewRow(entry);
               const unsigned new_ones = __ballot_sync(~0U, is_new);
               if (is_new) {
                 const int32_t place = taken + __popc(new_ones & ((1U << team.rank()) - 1));
                 groups.places[entry] = place;
                 *op.dtable.rows.Row<int32_t>(place) = static_cast<int32_t>(groups.TableRow(entry));
               }
               taken += __popc(new_ones);
             });
             if (tile + 1 == tiles && team.leads()) *op.dtable.count.Row<int32_t>(0) = taken;
           });
}

// Appends the batch's new table rows to op.dtable.rows, in table order, and updates
// op.dtable.count. The result points into the scratch memory.
inline RowGroups GroupByRow(Context& context, const op::LookupBackward& op) {
  // Only the device knows how many rows the gradient has, so the host assumes the maximum.
  const int64_t entries = op.mode == WriteMode::kAdd ? op.dtable.rows.rows() : op.bags.ids.size();
  const int64_t tiles = entries / kEntriesInTile + 1;
  auto* keys = context.Scratch<uint64_t>(4 * entries + tiles + 1);
  RowGroups groups{.entries = entries,
                   .keys = nullptr,
                   .uses = reinterpret_cast<RowGroups::Use*>(keys + 2 * entries),
                   .places = reinterpret_cast<int32_t*>(keys + 3 * entries)};
  WriteKeys(context, op, groups, keys);
  groups.keys = SortKeys(context, keys, keys + entries, entries);
  PlaceNewRows(context, op, groups, tiles, groups.places + entries);
  return groups;
}

}  // namespace paddle_lite::gpu
