#pragma once

#include <memory>

#include "math/backend.h"

namespace paddle_lite {

namespace cpu {
class PackedWeightCache;
}  // namespace cpu

// The CPU back end is synchronous: an operation has finished when Run returns, and the host may
// read the matrices directly.
// Give it `packed_weights` if it runs a model whose weights never change.
std::unique_ptr<Backend> MakeCpuBackend(
    int threads, std::shared_ptr<cpu::PackedWeightCache> packed_weights = nullptr);

}  // namespace paddle_lite
