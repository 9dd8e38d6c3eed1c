#pragma once

#include <memory>

#include "math/backend.h"

namespace paddle_lite {

// The CPU back end is synchronous: an operation has finished when Run returns, and the host may
// read the matrices directly.
std::unique_ptr<Backend> MakeCpuBackend(int threads);

}  // namespace paddle_lite
