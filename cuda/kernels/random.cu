// The CUDA kernels of math/ops/random.h. A chunk's four lanes take the four words of one draw.

#include "cuda/host_sampler.h"
#include "cuda/kernels/sampler.cuh"
#include "math/philox.h"

namespace paddle_lite::gpu {
namespace {

__device__ RandomWords WordsOfChunk(uint64_t key, int64_t step, int64_t row, Chunk chunk) {
  return DrawWords(key, step, row, chunk.start() / kLanes);
}

class CudaRandom final : public op::RandomKernels {
 public:
  explicit CudaRandom(Context& context) : context_(context), host_sampler_(context) {}

  void Run(const op::FillUniform& op) override {
    ForElements(context_, op.y, [op] __device__(int64_t row, Chunk chunk) {
      const RandomWords words = WordsOfChunk(op.key, 0, row, chunk);
      const Quad uniform = EachLane([&](int lane) { return ToUniform(words.v[lane]); });
      chunk.Store(op.bound * (2.0F * uniform - 1.0F), op.y.Row(row));
    });
  }

  void Run(const op::FillNormal& op) override {
    ForElements(context_, op.y, [op] __device__(int64_t row, Chunk chunk) {
      const RandomWords words = WordsOfChunk(op.key, 0, op.first_row + row * op.row_step, chunk);
      Quad normal;
      for (int lane = 0; lane < kLanes; lane += 2) {
        const NormalPair pair = ToNormals(words.v[lane], words.v[lane + 1]);
        normal[lane] = pair.first;
        normal[lane + 1] = pair.second;
      }
      chunk.Store(op.deviation * normal, op.y.Row(row));
    });
  }

  void Run(const op::Dropout& op) override {
    const float kept_scale = 1 / (1 - op.rate);
    ForElements(context_, op.y, [op, kept_scale] __device__(int64_t row, Chunk chunk) {
      const RandomWords words = WordsOfChunk(op.random.key, *op.random.step.Row<int64_t>(0),
                                             op.random.first_row + row, chunk);
      const Quad mask =
          EachLane([&](int lane) { return ToUniform(words.v[lane]) < op.rate ? 0 : kept_scale; });
      chunk.Write(chunk.Load(op.x.Row(row)) * mask, op.y, row);
    });
  }

  void Run(const op::SampleIds& op) override {
    if (!context_.options().device_sampler) return host_sampler_.Run(op);
    const FaultSite site = context_.faults().NewSite(FaultKind::kBadWeight);
    auto* masses = context_.Scratch<uint64_t>(op.weights.size());
    ForRows(context_, op.weights, [op, site, masses] __device__(Team team, int64_t row) {
      const int64_t count = op.weights.cols();
      const uint64_t draw =
          Draw64(op.random.key, *op.random.step.Row<int64_t>(0), op.random.first_row + row);
      const int32_t id = RowSampler(team, op.weights.Row(row), count, masses + row * count)
                             .Sample(op.options, draw, site, row);
      if (team.leads()) *op.ids.Row<int32_t>(row) = id;
    });
  }

 private:
  Context& context_;
  HostSampler host_sampler_;
};

}  // namespace

std::unique_ptr<op::RandomKernels> MakeRandomKernels(Context& context) {
  return std::make_unique<CudaRandom>(context);
}

}  // namespace paddle_lite::gpu
