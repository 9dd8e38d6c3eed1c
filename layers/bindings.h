// What the network fills in for each layer. Layers see it only through the contexts in context.h.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "layers/argument.h"
#include "layers/peers.h"
#include "layers/setup.h"
#include "math/backend.h"

namespace paddle_lite {

// Where one gradient is accumulated during a backward pass. The first writer overwrites it and
// later ones add to it, so it never has to be zeroed.
struct GradientSlot {
  Matrix dense;       // Absent if this gradient is not required.
  SparseRows sparse;  // For an embedding table.
  bool dense_written = false;
  bool sparse_written = false;

  Destination ClaimDense() { return {dense, Claim(dense_written)}; }
  WriteMode ClaimSparse() { return Claim(sparse_written); }

 private:
  static WriteMode Claim(bool& written) {
    return std::exchange(written, true) ? WriteMode::kAdd : WriteMode::kOverwrite;
  }
};

// What generation keeps for one layer between calls. Each matrix has a row for each sample.
struct GenerationState {
  // The number of steps fed so far, for a layer that gets one sequence at a time.
  int64_t past = 0;
  Matrix state;  // The hidden state of a recurrent layer.
  // For a layer that takes ragged batches, these replace `past`.
  Matrix pasts = {};
  std::span<const int32_t> host_pasts = {};
  KvPages pages = {};
};

// What turns a loss on one class for each row into a loss on soft targets. Cross-entropy is linear
// in its target, so the loss gains the dot product of a row's correction with its logits.
struct LabelCorrections {
  Matrix values;   // Each row's one-hot label minus its soft target. Absent for hard labels.
  Matrix scratch;  // One column.
};

// The tensors of one layer, sized for the current batch.
struct LayerBindings {
  const LayerSpec* spec = nullptr;
  std::vector<Argument> inputs;
  Argument output;
  std::vector<Matrix> parameters;
  std::vector<Matrix> buffers;
  GenerationState generation;
  RandomStream random;
  Peers* peers = nullptr;  // Null unless several ranks share the batch.
  RowPlace place;
  Matrix loss_totals;
  float loss_weight = 1;
  LabelCorrections label_corrections;
  bool updates_statistics = false;
  std::function<op::Epilogue(const op::Epilogue&)> fold_next;  // Empty if no layer is folded in.
  // For a table that is divided among ranks: gives the same lookup in a copy of the rows it reads.
  std::function<op::Lookup(const op::Lookup&)> fetch_rows;
  Matrix output_gradient;
  std::vector<GradientSlot*> input_gradients;
  std::vector<GradientSlot*> parameter_gradients;
};

}  // namespace paddle_lite
