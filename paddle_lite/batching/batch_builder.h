// The one path from a row's fields to a batch's ids and floats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// The data layers that the plan reads, in the order of a batch's columns.
std::vector<const Node*> NeededDataLayers(const Graph& graph, const Plan& plan);
// How many rows fill a BatchLoad, for a caller that has to choose before it sees them.
// Only the limit on values grows with the `threads`, since the rows' lengths are not known yet.
int RowsInBatch(const Graph& graph, const Plan& plan, int threads = 1);

// Puts samples into batches, one data layer at a time. Add is Encode and then Append; those who
// keep samples for later, in the compact form of Encoder::Encode, call the two apart.
class BatchBuilder {
 public:
  BatchBuilder(const Graph& graph, const Plan& plan)
      : column_count_(graph.inputs().size()), layers_(NeededDataLayers(graph, plan)) {}

  const std::vector<const Node*>& layers() const { return layers_; }
  // What Add has counted in all batches so far.
  EncodingTally& tally() { return tally_; }

  // Empties the batch, but keeps its memory.
  void Clear(Batch& batch) const;
  // Adds a layer's values for the batch's next sample. Returns how many steps they have.
  int64_t Add(const Node& layer, const Fields& fields, int64_t sample, Batch& batch);

  // Appends to `words`, and to `long_texts` if the fields have a text past the layer's max_length.
  static void Encode(const Node& layer, const Fields& fields, int64_t sample, EncodingTally& tally,
                     std::vector<int32_t>& words, std::vector<LongText>& long_texts);
  static int64_t Append(const Node& layer, std::span<const int32_t> words, Batch& batch);

 private:
  size_t column_count_;
  std::vector<const Node*> layers_;
  EncodingTally tally_;
  std::vector<int32_t> words_;
};

}  // namespace paddle_lite
