// The way into the CUDA back end. It needs no CUDA header.
#pragma once

#include "cuda/gpu_options.h"
#include "math/backend.h"

namespace paddle_lite {

// The back end is a module of its own, so that a run on the CPU loads no CUDA library. This is the
// function to look up in it. The caller owns the result. Throws if there is no driver or no card.
extern "C" Backend* PaddleLiteNewCudaBackend(const GpuOptions& options);

}  // namespace paddle_lite
