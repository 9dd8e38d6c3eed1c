// Runs each file of tests/pytorch/references. tests/pytorch/case.py says what a file holds.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>

#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/optimizer.h"
#include "paddle_lite/training/step_runner.h"
#include "tests/layers/cases/layer_test.h"
#include "tests/support/tensors.h"

namespace paddle_lite {
namespace {

// The GPU check runs these tests on hosts where the project lies elsewhere.
std::string ReferenceFolder() {
  const char* moved = std::getenv("PADDLE_LITE_SOURCE_DIR");
  return fmt::format("{}/tests/pytorch/references",
                     moved != nullptr ? moved : PADDLE_LITE_SOURCE_DIR);
}

std::vector<std::string> ReferenceNames() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(ReferenceFolder())) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

Safetensors OpenReference(const std::string& name) {
  return Safetensors::Open(fmt::format("{}/{}.safetensors", ReferenceFolder(), name));
}

NamedFloats TensorsUnder(const Safetensors& file, const std::string& prefix) {
  NamedFloats found;
  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = ValuesOf(tensor);
  }
  return found;
}

Batch RecordedBatch(const Safetensors& file, const TestNetwork& net, int64_t step) {
  std::map<std::string, Column> columns;
  for (const int input : net.graph().inputs()) {
    const Node& node = net.graph().node(input);
    const std::string name = fmt::format("batch{}/{}", step, node.name());
    Column& column = columns[node.name()];
    column.Clear(node.type().sequence);
    if (node.type().ids) {
      column.ids = ValuesOf<int32_t>(file.tensors.at(name));
    } else {
      column.floats = ValuesOf(file.tensors.at(name));
    }
    if (!node.type().sequence) continue;
    const std::vector<int32_t> lengths = ValuesOf<int32_t>(file.tensors.at(name + ".lengths"));
    std::partial_sum(lengths.begin(), lengths.end(), std::back_inserter(column.offsets));
  }
  return net.MakeBatch(columns);
}

// Each returns the worst error.
double CompareGradients(const Safetensors& file, const TestNetwork& net) {
  const ForwardAndBackward got =
      net.Differentiate(RecordedBatch(file, net, 0), TensorsUnder(file, "output_gradient/"));
  NamedFloats predicted;
  for (const auto& [layer, values] : TensorsUnder(file, "prediction/"))
    predicted[layer] = net.Predict(layer, RecordedBatch(file, net, 1)).floats;
  return std::max({ExpectSameTensors(got.outputs, TensorsUnder(file, "output/")),
                   ExpectSameTensors(got.gradients, TensorsUnder(file, "gradient/")),
                   ExpectSameTensors(predicted, TensorsUnder(file, "prediction/"))});
}

double CompareTraining(const Safetensors& file, const TestNetwork& net) {
  const ConfigFile& config = net.graph().config();
  const int64_t steps = file.tensors.at("losses").size();
  const Schedule schedule(config, steps / config.proto().num_passes(), steps);
  StepRunner step_runner(net.network());
  NamedFloats got;
  for (int64_t step = 0; step < steps; ++step) {
    step_runner.ResetMeanLoss();
    step_runner.Step(RecordedBatch(file, net, step), schedule.RateAt(step));
    got["learning_rates"].push_back(static_cast<float>(schedule.RateAt(step)));
    got["losses"].push_back(static_cast<float>(step_runner.MeanLoss()));
  }
  NamedFloats expected = TensorsUnder(file, "trained/");
  for (const auto& [name, values] : got) expected[name] = ValuesOf(file.tensors.at(name));
  got.merge(net.Parameters());
  return ExpectSameTensors(got, expected);
}

class PyTorchTest : public NamedCaseTest {};

TEST_P(PyTorchTest, Matches) {
  const Safetensors file = OpenReference(name());
  TestNetwork net(file.metadata.at("config"), backend());
  net.Load(file.path);
  const double error =
      file.tensors.contains("losses") ? CompareTraining(file, net) : CompareGradients(file, net);
  RecordProperty("worst_error", fmt::format("{:.2e}", error));
}

INSTANTIATE_TEST_SUITE_P(, PyTorchTest,
                         testing::Combine(testing::ValuesIn(BackendsUnderTest()),
                                          testing::ValuesIn(ReferenceNames())),
                         NamedCaseTest::Describe);

TEST(PyTorchReferencesTest, CoverEveryLayerAndOptimizer) {
  // Their random draws are not PyTorch's.
  std::set<std::string> layers = {"dropout", "sampling_id"};
  std::set<std::string> optimizers;
  for (const std::string& name : ReferenceNames()) {
    const Config config = Config::Parse(OpenReference(name).metadata.at("config"));
    const TrainerConfig& proto = config.file().proto();
    for (const LayerConfig& layer : proto.model().layer()) layers.insert(layer.type());
    if (proto.has_optimizer()) optimizers.insert(proto.optimizer().type());
  }
  for (const std::string& type : LayerTypes()) {
    EXPECT_TRUE(layers.contains(type)) << type << " needs a case in tests/pytorch/layer_cases.py";
  }
  EXPECT_THAT(optimizers, testing::ElementsAreArray(OptimizerRegistry::Get().Types()));
}

}  // namespace
}  // namespace paddle_lite
