// The entry point of the CUDA back end. This header needs no CUDA header.
#pragma once

#include "cuda/gpu_options.h"
#include "math/backend.h"

namespace paddle_lite {

// The back end is a separate module, so that a run on the CPU loads no CUDA library. Find this
// function in it with dlsym. The caller owns the result. Throws if there is no driver or no GPU.
extern "C" Backend* PaddleLiteNewCudaBackend(const GpuOptions& options);

}  // namespace paddle_lite
