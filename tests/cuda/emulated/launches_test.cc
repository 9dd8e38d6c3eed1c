// Counts the launches in a step of each benchmark workload, and holds docs/gpu.md to the counts.

#include <fmt/format.h>

#include "paddle_lite/generation/decoder.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/cuda/emulation/machine.h"
#include "tests/cuda/gpu_test.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite::emulation {
namespace {

enum class StepKind : uint8_t { kTrain, kPredict, kGenerate };

struct CountedWorkload {
  std::string name;
  std::string config;
  StepKind kind;
  int batch_size;
  int length = 64;
};

void PrintTo(const CountedWorkload& workload, std::ostream* out) { *out << workload.name; }

// The first step runs eagerly. If it can be a graph, the third is one launch of that.
int64_t CountLaunches(const std::function<void()>& step, bool becomes_a_graph) {
  const int64_t before = machine.kernel_launches;
  step();
  const int64_t launches = machine.kernel_launches - before;
  step();
  const Machine captured = machine;
  step();
  EXPECT_EQ(machine.graph_launches - captured.graph_launches, becomes_a_graph ? 1 : 0);
  EXPECT_EQ(machine.kernel_launches - captured.kernel_launches, becomes_a_graph ? 0 : launches);
  return launches;
}

int64_t LaunchesInStep(const CountedWorkload& workload, int batch_size, bool bf16) {
  const UsingMachine counting({.computes = false});
  const Config config = Config::Load(PADDLE_LITE_SOURCE_DIR "/tools/benchmark/configs/" +
                                     workload.config + ".prototxt");
  const ModelState model(config.file(), {.use_gpu = true, .gpu = {.bf16 = bf16}});
  const Batch batch = RandomBatch(model.graph, std::vector(batch_size, workload.length), 1);
  if (workload.kind == StepKind::kTrain) {
    StepRunner runner(model.network());
    return CountLaunches([&] { runner.Step(batch, 0.1); }, true);
  }
  if (workload.kind == StepKind::kPredict) {
    Executor executor(model.network(), {model.graph.outputs()});
    executor.Feed(batch, 0);
    return CountLaunches([&] { executor.Forward(); }, false);
  }
  Decoder decoder(model.network());
  std::vector<SequenceCache> caches(batch_size);
  const std::vector<int32_t> prompt = {1, 2};
  std::vector<SequenceChunk> chunks;
  chunks.reserve(caches.size());
  for (SequenceCache& cache : caches) chunks.push_back({&cache, prompt});
  decoder.Run(chunks);
  for (SequenceChunk& chunk : chunks) chunk.ids = chunk.ids.first(1);
  return CountLaunches([&] { decoder.Run(chunks); }, true);
}

class LaunchesTest : public testing::TestWithParam<CountedWorkload> {};

TEST_P(LaunchesTest, DoNotGrowWithTheBatchAndAreDocumented) {
  const CountedWorkload& workload = GetParam();
  const int64_t launches = LaunchesInStep(workload, workload.batch_size, false);
  EXPECT_LE(launches, LaunchesInStep(workload, 1, false));
  EXPECT_LE(LaunchesInStep(workload, std::max(8, 2 * workload.batch_size), false), launches);
  const std::string row = fmt::format("| {} | {} | {} |", workload.name, launches,
                                      LaunchesInStep(workload, workload.batch_size, true));
  EXPECT_TRUE(ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/docs/gpu.md").find(row) != std::string::npos)
      << "docs/gpu.md should have the row " << row;
}

INSTANTIATE_TEST_SUITE_P(
    Workloads, LaunchesTest,
    testing::Values(CountedWorkload{"mlp", "mlp", StepKind::kTrain, 64},
                    CountedWorkload{"text", "text", StepKind::kTrain, 64, 32},
                    CountedWorkload{"towers", "towers", StepKind::kTrain, 256},
                    CountedWorkload{"lstm", "lstm", StepKind::kTrain, 32},
                    CountedWorkload{"cnn", "cnn", StepKind::kTrain, 64},
                    CountedWorkload{"gpt", "gpt", StepKind::kTrain, 12},
                    CountedWorkload{"embed", "towers", StepKind::kPredict, 1},
                    CountedWorkload{"generate", "lstm", StepKind::kGenerate, 1},
                    CountedWorkload{"minilm", "minilm", StepKind::kTrain, 32},
                    CountedWorkload{"smollm2", "smollm2", StepKind::kGenerate, 1}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace paddle_lite::emulation
