#include "math/cpu/cpu_backend.h"

#include <cstring>
#include <utility>

#include "math/cpu/context.h"

namespace paddle_lite {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, std::shared_ptr<cpu::PackedWeightCache> packed_weights)
      : context_(threads, std::move(packed_weights)),
        families_(cpu::MakeBatchNormKernels(context_), cpu::MakeConvKernels(context_),
                  cpu::MakePoolKernels(context_), cpu::MakeElementwiseKernels(context_),
                  cpu::MakeLinearKernels(context_), cpu::MakeLossKernels(context_),
                  cpu::MakeNormKernels(context_), cpu::MakeRandomKernels(context_),
                  cpu::MakeRetrievalKernels(context_), cpu::MakeTableKernels(context_),
                  cpu::MakeUpdateKernels(context_), cpu::MakeAttentionKernels(context_),
                  cpu::MakeRecurrentKernels(context_), cpu::MakeStepKernels(context_)) {}

  Device device() const override { return Device::kCpu; }
  Memory Allocate(int64_t bytes) override { return cpu::AllocateHostMemory(bytes); }
  void Wait() override {}

 private:
  const Families& families() const override { return families_; }

  void CopyFromHost(std::span<const std::byte> from, void* to) override {
    std::memcpy(to, from.data(), from.size());
  }

  void CopyToHost(const void* from, std::span<std::byte> to) override {
    std::memcpy(to.data(), from, to.size());
  }

  cpu::Context context_;
  Families families_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(int threads,
                                        std::shared_ptr<cpu::PackedWeightCache> packed_weights) {
  return std::make_unique<CpuBackend>(threads, std::move(packed_weights));
}

}  // namespace paddle_lite
