#include "tests/math/reference/reference_backend.h"

#include <algorithm>

#include "math/cpu/context.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite {
namespace {

class ReferenceBackend final : public Backend {
 public:
  Device device() const override { return Device::kCpu; }
  Memory Allocate(int64_t bytes) override { return cpu::AllocateHostMemory(bytes); }
  void Wait() override {}

 private:
  const Families& families() const override { return families_; }

  void CopyFromHost(std::span<const std::byte> from, void* to) override {
    std::ranges::copy(from, static_cast<std::byte*>(to));
  }

  void CopyToHost(const void* from, std::span<std::byte> to) override {
    std::copy_n(static_cast<const std::byte*>(from), to.size(), to.begin());
  }

  Families families_{reference::MakeBatchNormKernels(), reference::MakeConvKernels(),
                     reference::MakePoolKernels(),      reference::MakeElementwiseKernels(),
                     reference::MakeLinearKernels(),    reference::MakeLossKernels(),
                     reference::MakeNormKernels(),      reference::MakeRandomKernels(),
                     reference::MakeRetrievalKernels(), reference::MakeTableKernels(),
                     reference::MakeUpdateKernels(),    reference::MakeAttentionKernels(),
                     reference::MakeRecurrentKernels(), reference::MakeStepKernels()};
};

}  // namespace

std::unique_ptr<Backend> MakeReferenceBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace paddle_lite
