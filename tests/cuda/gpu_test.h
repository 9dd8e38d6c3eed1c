#pragma once

#include <memory>

#include "paddle_lite/model/backends.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/cases/backend_test.h"

namespace paddle_lite {

// The real or the emulated CUDA back end, whichever the program was linked with.
inline std::unique_ptr<Backend> MakeGpuBackend(const GpuOptions& options = {}) {
  return MakeBackend({.use_gpu = true, .gpu = options});
}

// The fixture for GPU-only behaviour. Its tests are skipped if there is no GPU.
class GpuTest : public BackendFixture {
 protected:
  void SetUp() override {
    UseBackend([] { return MakeGpuBackend(); });
  }
};

}  // namespace paddle_lite
