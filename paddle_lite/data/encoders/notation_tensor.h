// Stores the notations of a data layer's columns in a model file, as a row of doubles each.
#pragma once

#include <span>
#include <string>

#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// Appends nothing if nothing is known about any of the columns.
void SaveNotations(const std::string& prefix, std::span<const ColumnRef> columns,
                   NamedTensors& tensors);
void LoadNotations(const std::string& prefix, const Safetensors& file,
                   std::span<ColumnRef> columns);

}  // namespace paddle_lite
