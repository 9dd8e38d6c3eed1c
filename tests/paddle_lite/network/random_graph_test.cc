// Properties of any valid graph, on graphs that are made by grafting the layers' examples onto one
// another. PADDLE_LITE_GRAPHS sets how many.

#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/support/temp_folder.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

class GraphMaker {
 public:
  explicit GraphMaker(int seed, int parts = 4) : random_(seed) {
    for (int part = 0; part < parts; ++part) AddExample(std::to_string(part));
  }

  std::string text() const { return StoredConfig(config_); }
  int grafts() const { return grafts_; }

 private:
  void AddExample(const std::string& suffix) {
    std::vector<std::string> types = LayerTypes();
    // Other tests register layers of their own.
    std::erase_if(types,
                  [](const auto& type) { return LayerRegistry::Get().Find(type).example.empty(); });
    const std::string example = DescribeLayerType(types[random_() % types.size()]).example;
    const Config parsed = Config::Parse("model {" + example + "}");
    const int earlier = config_.model().layer_size();
    for (LayerConfig layer : parsed.file().proto().model().layer()) {
      *layer.mutable_name() += suffix;
      for (std::string& input : *layer.mutable_input()) input += suffix;
      if (layer.has_share()) *layer.mutable_share() += suffix;
      *config_.mutable_model()->add_layer() = layer;
    }
    for (int index = earlier; earlier > 0 && index < config_.model().layer_size(); ++index) {
      // A loss's target gets no gradient, so it stays data.
      const int inputs = config_.model().layer(index).input_size();
      for (int slot = 0; slot < (ComparesWithTarget(config_.model().layer(index)) ? 1 : inputs);
           ++slot) {
        for (int tries = 0; tries < 6 && !Graft(index, slot, random_() % earlier); ++tries) {
        }
      }
      if (random_() % 8 == 0) Try(index, [](LayerConfig& layer) { layer.set_frozen(true); });
      if (random_() % 8 == 0) Try(index, [](LayerConfig& layer) { layer.set_dropout(0.2); });
      if (random_() % 8 == 0) Try(index, [](LayerConfig& layer) { layer.set_activation("tanh"); });
    }
  }

  bool Graft(int index, int slot, size_t onto) {
    const LayerConfig& source = config_.model().layer(static_cast<int>(onto));
    // Sampling needs weights that are not negative, and no gradient flows through it.
    if (source.type() == "sampling_id" || config_.model().layer(index).type() == "sampling_id")
      return false;
    const std::string name = source.name();
    const bool took = Try(index, [&](LayerConfig& layer) { layer.set_input(slot, name); });
    grafts_ += took ? 1 : 0;
    return took;
  }

  // Keeps a change only if the network still runs.
  bool Try(int index, const std::function<void(LayerConfig&)>& change) {
    const TrainerConfig before = config_;
    change(*config_.mutable_model()->mutable_layer(index));
    try {
      const TestNetwork net(text(), *backend_);
      net.Differentiate(RandomBatch(net.graph(), std::vector{3, 0, 1, 5, 2}, 1));
      return true;
    } catch (const Error&) {
      config_ = before;
      return false;
    }
  }

  std::mt19937 random_;
  std::unique_ptr<Backend> backend_ = MakeCpuBackend(1);
  TrainerConfig config_;
  int grafts_ = 0;
};

std::vector<std::pair<std::vector<float>, std::vector<int32_t>>> AllOutputsOf(
    const Network& network) {
  Executor executor(network, {network.graph.outputs()});
  executor.Feed(RandomBatch(network.graph, std::vector{3, 0, 1, 5, 2}, 1), 0);
  executor.Forward();
  std::vector<std::pair<std::vector<float>, std::vector<int32_t>>> outputs;
  for (const int output : network.graph.outputs()) {
    Column column;
    executor.Fetch(output, column);
    outputs.emplace_back(column.floats, column.ids);
  }
  return outputs;
}

TEST(RandomGraphTest, PassesTheGradientCheckAndSurvivesSavingAndLoading) {
  const char* wanted = std::getenv("PADDLE_LITE_GRAPHS");
  const int count = wanted == nullptr ? 100 : std::stoi(wanted);
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TempFolder folder;
  int grafts = 0;
  for (int seed = 1; seed <= count; ++seed) {
    const GraphMaker maker(seed);
    SCOPED_TRACE(maker.text());
    grafts += maker.grafts();
    const TestNetwork net(maker.text(), *backend);
    for (const GradientCheck& check : CheckGradients(net.graph(), *backend, 1))
      EXPECT_TRUE(check.passed) << "seed " << seed << ": " << check.name << " " << check.error;

    net.Save(folder.PathOf("model"));
    const Model loaded = Model::Load(folder.PathOf("model"));
    EXPECT_EQ(AllOutputsOf(loaded.state().network()), AllOutputsOf(net.network()));
  }
  EXPECT_GT(grafts, 2 * count);
}

TEST(RandomGraphTest, RecomputationChangesNoBit) {
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  size_t reruns = 0;
  for (int seed = 1; seed <= 30; ++seed) {
    const std::string text = GraphMaker(seed, 6).text();
    SCOPED_TRACE(text);
    const TestNetwork plain(text, *backend);
    const TestNetwork recomputing(text + " recompute_above_mb: 0", *backend);
    const Batch batch = RandomBatch(plain.graph(), std::vector{3, 0, 1, 5, 2}, 1);
    const ForwardAndBackward expected = plain.Differentiate(batch);
    const ForwardAndBackward actual = recomputing.Differentiate(batch);
    EXPECT_EQ(actual.outputs, expected.outputs);
    EXPECT_EQ(actual.gradients, expected.gradients);
    const Plan plan(recomputing.graph(), WholeGraphGoal(recomputing.graph()));
    for (const std::vector<int>& nodes : plan.recomputation->before_backward)
      reruns += nodes.size();
  }
  EXPECT_GT(reruns, 60U);
}

}  // namespace
}  // namespace paddle_lite
