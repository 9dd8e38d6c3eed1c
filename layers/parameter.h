#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "math/backend.h"
#include "math/shape.h"

namespace paddle_lite {

// Which of a layer's parameters. A layer gets it in Setup, and shows it to its contexts.
enum class ParameterId : int8_t { kAbsent = -1 };

struct InitContext {
  Backend& backend;
  uint64_t random_key;
  Matrix value;                     // To be filled.
  std::span<const Matrix> earlier;  // The layer's earlier parameters, by ParameterId.
};

using Initializer = std::function<void(const InitContext&)>;

Initializer InitConstant(float value);
Initializer InitValues(std::vector<float> values);
Initializer InitNormal(float deviation);
Initializer InitUniform(float bound);
// Uniform within 1 / sqrt(fan_in) of 0, as PyTorch starts linear layers.
Initializer InitByFanIn(int64_t fan_in);

// How a lookup uses its table.
struct TableUse {
  bool lazy = true;
  int32_t padding_row = kNoRow;
  int ids_input = 0;         // The input whose ids name the rows.
  int64_t extra_ids = 0;     // How many more rows a step may use.
  bool whole_batch = false;  // Whether it also uses those that other ranks' ids name.
};

// A tensor that lasts from step to step. Its matrix has a row for each index of the first axis, or
// one row if there are fewer than two axes.
struct Parameter {
  std::string name;  // As in PyTorch's state_dict: "weight", "bias".
  Shape shape;
  Initializer initializer;
  // Whether it follows from the config alone, and so is neither trained, shared nor saved.
  bool constant = false;
  // Present if the layer reads only the rows that some ids name. Its gradient is sparse.
  std::optional<TableUse> table;
  // Whether the layer keeps it up to date itself, in Backward. It is saved, but has no gradient.
  bool statistic = false;

  int64_t rows() const { return shape.size() < 2 ? 1 : shape[0]; }
  int64_t cols() const { return ElementCount(shape) / rows(); }
  // As a table, it has a row for each id even if it has just one axis.
  int64_t table_cols() const { return ElementCount(shape) / shape.at(0); }
};

}  // namespace paddle_lite
