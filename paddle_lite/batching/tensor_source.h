#pragma once

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// Data in IDX and safetensors files.
std::unique_ptr<BatchSource> OpenTensors(const DataRequest& request);

}  // namespace paddle_lite
