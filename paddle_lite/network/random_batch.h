#pragma once

#include <array>
#include <span>

#include "math/philox.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// A batch of floats that are uniform between -1 and 1, and ids that are uniform over their range.
// It has a sample for each of `lengths`, which is that sample's length in every sequence input.
inline Batch RandomBatch(const Graph& graph, std::span<const int> lengths, uint64_t seed) {
  Batch batch{std::ssize(lengths)};
  for (const int input : graph.inputs()) {
    const ArgumentType& type = graph.node(input).type();
    Column& column = batch.columns.emplace_back();
    column.Clear(type.sequence);
    for (size_t i = 0; type.sequence && i < lengths.size(); ++i) column.EndSequence(lengths[i]);
    const int64_t rows = type.sequence ? column.offsets.back() : batch.samples;
    const uint64_t key = RandomKey(seed, "batch " + graph.node(input).name());
    for (int64_t i = 0, count = ElementCount(std::array{rows, type.width()}); i < count; ++i) {
      const uint64_t draw = Draw64(key, i, 0);
      if (type.ids) {
        column.ids.push_back(type.ids->first + static_cast<int32_t>(Below(type.ids->count, draw)));
      } else {
        column.floats.push_back(2 * ToUniform(static_cast<uint32_t>(draw)) - 1);
      }
    }
  }
  return batch;
}

}  // namespace paddle_lite
