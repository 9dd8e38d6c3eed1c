#include "cuda/cuda_backend.h"

#include "cuda/context.h"
#include "cuda/graph.h"
#include "cuda/uploader.h"

namespace paddle_lite {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const GpuOptions& options)
      : context_(options),
        uploader_(context_.stream()),
        families_(gpu::MakeBatchNormKernels(context_), gpu::MakeConvKernels(context_, *this),
                  gpu::MakePoolKernels(context_), gpu::MakeElementwiseKernels(context_),
                  gpu::MakeLinearKernels(context_), gpu::MakeLossKernels(context_),
                  gpu::MakeNormKernels(context_), gpu::MakeRandomKernels(context_),
                  gpu::MakeRetrievalKernels(context_), gpu::MakeTableKernels(context_),
                  gpu::MakeUpdateKernels(context_), gpu::MakeAttentionKernels(context_),
                  gpu::MakeRecurrentKernels(context_), gpu::MakeStepKernels(context_)) {}

  // Waits first, because queued work may use any member, or memory that another back end will free.
  ~CudaBackend() override { context_.stream().FinishQuietly(); }

  Device device() const override { return Device::kGpu; }
  int card() const override { return context_.stream().card(); }
  bool multiplies_in_bf16() const override { return context_.options().bf16; }
  Memory Allocate(int64_t bytes) override { return context_.stream().AllocateOnDevice(bytes); }
  Memory AllocateOnHost(int64_t bytes) override { return context_.stream().AllocatePinned(bytes); }
  void Wait() override { context_.faults().WaitAndThrow(); }
  void SetPlace(const std::string& place) override { context_.faults().SetPlace(place); }
  std::unique_ptr<Replayable> NewReplayable() override {
    return std::make_unique<gpu::CudaGraph>(context_);
  }

 private:
  const Families& families() const override { return families_; }

  void CopyFromHost(std::span<const std::byte> from, void* to) override {
    uploader_.Upload(from, static_cast<std::byte*>(to));
  }

  void CopyToHost(const void* from, std::span<std::byte> to) override {
    context_.stream().Copy(from, to.data(), std::ssize(to), cudaMemcpyDeviceToHost);
    Wait();
  }

  gpu::Context context_;
  gpu::Uploader uploader_;
  Families families_;
};

}  // namespace

Backend* PaddleLiteNewCudaBackend(const GpuOptions& options) {
  gpu::RequireDriverAndCard();
  if (options.stays_current)
    gpu::Check(cudaSetDevice(gpu::ResolveCard(options.card)), "choose a card");
  return new CudaBackend(options);
}

}  // namespace paddle_lite
