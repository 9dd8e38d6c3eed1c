#include "math/cpu/cpu_backend.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>

#include "base/check.h"
#include "math/cpu/context.h"

namespace paddle_lite {
namespace {

// Highway numbers its x86 targets from the widest vectors down, one bit each.
void LimitInstructionSet() {
  const char* limit = std::getenv("PADDLE_LITE_MAX_ISA");
  if (limit == nullptr || *limit == '\0') return;
  Require(std::string_view(limit) == "avx2", "PADDLE_LITE_MAX_ISA should be avx2, got \"{}\"",
          limit);
  hwy::DisableTargets(HWY_AVX2 - 1);
}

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

  void SplitHostWork(int64_t count, int64_t cost, const std::function<void(Range)>& body) override {
    context_.Split(count, 1, cost, [&](Range part, int) { body(part); });
  }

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
  static std::once_flag once;
  std::call_once(once, LimitInstructionSet);
  return std::make_unique<CpuBackend>(threads, std::move(packed_weights));
}

}  // namespace paddle_lite
