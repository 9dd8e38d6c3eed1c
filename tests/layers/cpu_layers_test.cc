#include "math/cpu/cpu_backend.h"
#include "tests/layers/cases/layer_test.h"

namespace paddle_lite {

// tests/math tries each operation on every instruction set, so the best one is enough here.
std::vector<BackendChoice> BackendsUnderTest() {
  return {{"cpu", [] { return MakeCpuBackend(2); }}};
}

}  // namespace paddle_lite
