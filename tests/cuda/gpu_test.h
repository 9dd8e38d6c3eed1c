#pragma once

#include <memory>

#include "paddle_lite/model/backends.h"
#include "tests/math/cases/backend_test.h"

namespace paddle_lite {

// Real or emulated, as the program was linked.
inline std::unique_ptr<Backend> MakeGpuBackend(const GpuOptions& options = {}) {
  return MakeBackend({.use_gpu = true, .gpu = options});
}

// For what only a GPU back end does. Skipped where there is none.
class GpuTest : public BackendFixture {
 protected:
  void SetUp() override {
    UseBackend([] { return MakeGpuBackend(); });
  }
};

}  // namespace paddle_lite
