#pragma once

#include <memory>

#include "math/backend.h"

namespace paddle_lite {

// The judge of the other back ends: each operation as its header and PyTorch define it, in plain
// loops over doubles. It shares no kernel or formula with them. Its matrices are on the CPU.
std::unique_ptr<Backend> MakeReferenceBackend();

}  // namespace paddle_lite
