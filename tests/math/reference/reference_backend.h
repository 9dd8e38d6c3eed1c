#pragma once

#include <memory>

#include "math/backend.h"

namespace paddle_lite {

// The back end that the others are compared with. It implements each operation as its header and
// PyTorch define it, in plain loops over doubles, and shares no kernel or formula with them. Its
// matrices are on the CPU.
std::unique_ptr<Backend> MakeReferenceBackend();

}  // namespace paddle_lite
