#pragma once

#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

// A vision transformer's position table has a row for the class token, and then one for each patch
// of a square image. This resamples it for `rows` by `columns` patches, as PyTorch's bicubic
// interpolation does. A table that has that grid already, or no square one, is returned unchanged.
Tensor ResizePositionGrid(const Tensor& table, int64_t rows, int64_t columns);

}  // namespace paddle_lite
