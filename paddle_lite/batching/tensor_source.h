#pragma once

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// Batches from tensors in IDX, .npy and safetensors files.
std::unique_ptr<BatchSource> OpenTensors(const DataRequest& request);

}  // namespace paddle_lite
