#pragma once

#include <memory>

#include "math/backend.h"

namespace paddle_lite {

// Its operations have finished when Run returns, and the host may read its matrices directly.
std::unique_ptr<Backend> MakeCpuBackend(int threads);

}  // namespace paddle_lite
