// From a config, a model file or a checkpoint to a network that runs.

#include <array>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/memory_estimate.h"
#include "paddle_lite/training/save_dir/checkpoint.h"
#include "paddle_lite/training/save_dir/run_history.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

constexpr std::array kFuzzedLengths = {3, 0, 1};
constexpr const char* kKeptFolder = PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1/";

// A network that fits the machine may still be too much for a fuzzer.
bool IsSmall(const Graph& graph) {
  double values = 0;
  for (const GraphParameter& parameter : graph.parameters())
    values += static_cast<double>(ElementCount(parameter.declared->shape));
  for (const Goal& goal : {WholeGraphGoal(graph), Goal{graph.losses()}}) {
    for (const PlannedMatrix& matrix : Plan(graph, goal).matrices)
      values += static_cast<double>(matrix.Rows(4)) * static_cast<double>(matrix.Cols(4));
  }
  return values < 1e5;
}

void FuzzConfig(std::string_view bytes) {
  const Config config = Config::Parse(std::string(bytes));
  CheckTrainingSettings(config.file());
  const Graph graph(config.file());
  RequireMemoryToTrain(graph, config.file().proto().batch_size());
  if (!IsSmall(graph)) return;
  static const std::unique_ptr<Backend> kBackend = MakeCpuBackend(1);
  Weights weights(graph, *kBackend);
  weights.Initialize(graph, *kBackend, 1);
  const Network network{graph, weights, *kBackend, 1};
  const Batch batch = RandomBatch(graph, kFuzzedLengths, 1);
  Executor executor(network, WholeGraphGoal(graph));
  executor.Feed(batch, 0);
  executor.Forward();
  for (const int target : WholeGraphGoal(graph).targets) {
    if (const Matrix gradient = executor.Gradient(target)) kBackend->Run(op::Fill{1, gradient});
  }
  executor.Backward();
  Evaluator(network).Traits();
  StepRunner(network).Step(std::span(&batch, 1), 0.1);
}

std::vector<std::string> ConfigSeeds() {
  std::vector<std::string> seeds = {ReadWholeFile(std::string(kKeptFolder) + "net.prototxt")};
  for (const std::string& type : LayerTypes())
    seeds.push_back("model {\n" + DescribeLayerType(type).example + "}");
  for (const auto& file : std::filesystem::directory_iterator(PADDLE_LITE_SOURCE_DIR "/examples")) {
    if (file.path().extension() == ".prototxt") seeds.push_back(ReadWholeFile(file.path()));
  }
  return seeds;
}

// The bytes are a whole file; or, so that a header can change its length, a header, a zero byte and
// the data.
void FuzzModel(std::string_view bytes) {
  std::string file(bytes);
  if (const uint64_t length = file.find('\0'); file.starts_with("{\"") && length != file.npos)
    file.erase(length, 1).insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  const Model model = Model::FromBytes(std::as_bytes(std::span(file)), {.threads = 1});
  const Graph& graph = model.state().graph;
  if (!IsSmall(graph)) return;
  Executor executor(model.state().network(), {graph.outputs()});
  executor.Feed(RandomBatch(graph, kFuzzedLengths, 1), 0);
  executor.Forward();
  Predictor(model).Predict({{"text", "my card"}, {"branch", "north"}, {"amount", 3}});
}

// The file without its checksum, which no change would pass, and which a forger would make anew.
std::string WithoutChecksum(const std::string& path) {
  const Safetensors file = Safetensors::Open(path);
  std::string unchecked =
      SafetensorsHeader({file.tensors.begin(), file.tensors.end()},
                        {{"paddle_lite.config", file.metadata.at("paddle_lite.config")}})
          .substr(8) +
      '\0';
  for (const auto& [name, tensor] : file.tensors) unchecked.append(tensor.data, tensor.bytes());
  return unchecked;
}

std::vector<std::string> ModelSeeds() {
  const std::string path = std::string(kKeptFolder) + "model.safetensors";
  return {ReadWholeFile(path), WithoutChecksum(path),
          WithoutChecksum(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_3/model.safetensors")};
}

// The first line is the state, and the others are the history.
void FuzzCheckpoint(std::string_view bytes) {
  const std::string_view state = bytes.substr(0, bytes.find('\n'));
  const std::string_view history = bytes.substr(state.size());
  const std::string header =
      SafetensorsHeader({{"checkpoint/state", {ElementType::kU8, {std::ssize(state)}}},
                         {"checkpoint/history", {ElementType::kU8, {std::ssize(history)}}}},
                        {});
  const Checkpoint checkpoint(FuzzFolder().Write("checkpoint", header + std::string(bytes)));
  LearningCurveSvg(checkpoint.state.history);
  RequireSameRun(checkpoint.state.identity, {}, "checkpoint", [](const std::string&) {});
}

std::vector<std::string> CheckpointSeeds() {
  const Safetensors file =
      Safetensors::Open(std::string(kKeptFolder) + "checkpoint-000000010.safetensors");
  std::string seed;
  for (const char* name : {"checkpoint/state", "checkpoint/history"})
    seed.append(file.tensors.at(name).data, file.tensors.at(name).bytes()) += '\n';
  return {seed};
}

FUZZ_TARGET(config, FuzzConfig, ConfigSeeds);
FUZZ_TARGET(model, FuzzModel, ModelSeeds);
FUZZ_TARGET(checkpoint, FuzzCheckpoint, CheckpointSeeds);

}  // namespace
}  // namespace paddle_lite
