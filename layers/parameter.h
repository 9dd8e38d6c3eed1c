#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "math/backend.h"
#include "math/shape.h"

namespace paddle_lite {

// A handle to one of a layer's parameters. AddParameter returns it, and the contexts accept it.
enum class ParameterId : int8_t { kAbsent = -1 };

struct InitContext {
  Backend& backend;
  uint64_t random_key;
  Matrix value;                     // The parameter to initialise.
  std::span<const Matrix> earlier;  // The layer's earlier parameters, by ParameterId.
  // For a table that is divided among ranks: row i of `value` is its row first_row + i * row_step.
  int64_t first_row = 0;
  int64_t row_step = 1;
};

using Initializer = std::function<void(const InitContext&)>;

inline Initializer InitConstant(float value) {
  return [value](const InitContext& init) { init.backend.Run(op::Fill{value, init.value}); };
}

inline Initializer InitValues(std::vector<float> values) {
  return [values = std::move(values)](const InitContext& init) {
    init.backend.Upload(values, init.value);
  };
}

inline Initializer InitNormal(float deviation) {
  return [deviation](const InitContext& init) {
    init.backend.Run(
        op::FillNormal{init.random_key, deviation, init.value, init.first_row, init.row_step});
  };
}

inline Initializer InitUniform(float bound) {
  return [bound](const InitContext& init) {
    init.backend.Run(op::FillUniform{init.random_key, bound, init.value});
  };
}

// Uniform within 1 / sqrt(fan_in) of 0, which is PyTorch's default for nn.Linear and nn.Conv2d.
inline Initializer InitByFanIn(int64_t fan_in) {
  return InitUniform(1 / std::sqrt(static_cast<float>(fan_in)));
}

// How a layer reads an embedding table, which bounds the size of its sparse gradient.
struct TableUse {
  bool lazy = true;  // Whether the optimizer updates only the rows that were read.
  int32_t padding_row = kNoRow;
  int ids_input = 0;         // The input whose ids select the rows.
  int64_t extra_ids = 0;     // How many rows a training step may read besides those.
  bool whole_batch = false;  // Whether other ranks' ids select rows too; see peers.h.
  // Whether its rows may be divided among ranks. The layer must then read it only through
  // ForwardContext::LookUp, and its initializer must follow InitContext's rows.
  bool divisible = false;
};

// How a layer reads a parameter, which decides the formats that it may have (see weight_format.h).
enum class WeightUse : uint8_t {
  kFloats,       // As float32. It is never quantised.
  kQuantizable,  // As float32, but a file may hold it quantised.
  // Only whole, as the table of op::Lookup or the b of op::Gemm. Unless it is being trained, it may
  // come as a packed matrix in any format.
  kPackable,
};

// A weight or other persistent tensor of a layer. As a Matrix, its rows are its first axis; with
// fewer than two axes, it is one row.
struct Parameter {
  std::string name;  // As in PyTorch's state_dict: "weight", "bias".
  Shape shape;
  Initializer initializer;
  // Whether it is computed from the config alone. It is then not trained, shared or saved.
  bool constant = false;
  // Present for an embedding table, of which the layer reads only some rows. Its gradient is
  // sparse.
  std::optional<TableUse> table;
  // Whether it is a running statistic, which the layer's Backward updates. Like a PyTorch buffer,
  // it is saved but has no gradient.
  bool statistic = false;
  WeightUse use = WeightUse::kFloats;
  bool frozen = false;  // Whether it is left out of training even if its layer is not.

  int64_t rows() const { return shape.size() < 2 ? 1 : shape[0]; }
  int64_t cols() const { return ElementCount(shape) / rows(); }
  // The columns of an embedding table, which has a row for each id even if it has just one axis.
  int64_t table_cols() const { return ElementCount(shape) / shape.at(0); }
};

}  // namespace paddle_lite
