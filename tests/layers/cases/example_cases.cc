// Properties of every registered layer, tested on the example in its REGISTER_LAYER.

#include <algorithm>
#include <array>

#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/network/gradient_check.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/layers/cases/layer_test.h"
#include "tests/math/reference/reference_backend.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class LayerExampleTest : public NamedCaseTest {
 protected:
  static std::string Example() { return DescribeLayerType(name()).example; }

  static Batch BatchFor(const TestNetwork& net) {
    return RandomBatch(net.graph(), std::array{2, 0, 7, 1, 4, 3}, 5);
  }

  // Every layer but the data comes twice, the second sharing the parameters of the first. So each
  // gradient has one writer that overwrites and one that adds.
  std::string DoubledExample() {
    const TestNetwork net(Example(), backend());
    std::string layers = Example();
    for (LayerConfig layer : net.graph().config().proto().model().layer()) {
      if (layer.type() == "data") continue;
      if (net.graph().node(net.graph().Find(layer.name())).spec.options.contains("share")) {
        layer.set_share(layer.name());
      }
      layer.set_name(layer.name() + "_again");
      layers += "\nlayer { " + ToOneLinePrototxt(layer) + " }";
    }
    return layers;
  }

  void ExpectRightGradients(const std::string& layers) {
    const TestNetwork net(layers, backend());
    const std::vector<GradientCheck> checks = CheckGradients(net.graph(), backend(), 1);
    for (const GradientCheck& check : checks) {
      EXPECT_TRUE(check.passed) << check.name << " is off by " << check.error;
    }
    EXPECT_EQ(checks.size(), net.Differentiate(BatchFor(net)).gradients.size());
  }

  static void ExpectSamePredictions(const TestNetwork& actual, const TestNetwork& expected) {
    const Batch batch = BatchFor(expected);
    for (const Node& node : expected.graph().nodes()) {
      const Column got = actual.Predict(node.name(), batch);
      const Column wanted = expected.Predict(node.name(), batch);
      ExpectSameTensors({{node.name(), got.floats}}, {{node.name(), wanted.floats}});
      EXPECT_EQ(got.ids, wanted.ids) << node.name();
      EXPECT_EQ(got.offsets, wanted.offsets) << node.name();
    }
  }
};

TEST_P(LayerExampleTest, PassesTheGradientCheck) { ExpectRightGradients(Example()); }

TEST_P(LayerExampleTest, AddsToGradientsThatAreAlreadyWritten) {
  ExpectRightGradients(DoubledExample());
}

TEST_P(LayerExampleTest, MatchesTheReferenceBackend) {
  const std::unique_ptr<Backend> reference = MakeReferenceBackend();
  const TestNetwork expected(Example(), *reference);
  const TestNetwork actual(Example(), backend());
  ExpectSameTensors(actual.Parameters(), expected.Parameters());
  ExpectSamePredictions(actual, expected);

  const ForwardAndBackward got = actual.Differentiate(BatchFor(actual));
  const ForwardAndBackward wanted = expected.Differentiate(BatchFor(expected));
  ExpectSameTensors(got.outputs, wanted.outputs);
  ExpectSameTensors(got.gradients, wanted.gradients);
}

TEST_P(LayerExampleTest, IsTheSameAfterSavingAndLoading) {
  const TempFolder folder;
  const std::string path = folder.PathOf("model.safetensors");
  TestNetwork saved(Example(), backend());
  for (auto [parameter, values] :
       saved.Parameters()) {  // Initial values must not pass for loaded ones.
    for (float& value : values) value += 0.25F;
    saved.SetParameter(parameter, values);
  }
  saved.Save(path);

  TestNetwork loaded(ToOneLinePrototxt(ModelFile(path).ReadConfig()->proto()), backend());
  loaded.Load(path);
  EXPECT_EQ(loaded.Parameters(), saved.Parameters());
  ExpectSamePredictions(loaded, saved);
}

INSTANTIATE_TEST_SUITE_P(, LayerExampleTest,
                         testing::Combine(testing::ValuesIn(BackendsUnderTest()),
                                          testing::ValuesIn(LayerTypes())),
                         NamedCaseTest::Describe);

}  // namespace
}  // namespace paddle_lite
