// Every public class throws when it is used after a move.

#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

using MovedFromTest = ServingTest;

// Moves from `object`, expects `use` to throw, and expects it to work again after a move back.
template <typename T, typename Use>
void ExpectThrowsOnceMoved(const std::string& name, T object, const Use& use) {
  T other = std::move(object);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is what is tested.
  EXPECT_THAT(ErrorOf([&] { use(object); }),
              testing::AllOf(testing::HasSubstr("this " + name), testing::HasSubstr("moved from")));
  object = std::move(other);
  EXPECT_NO_THROW(use(object)) << name;
}

TEST_F(MovedFromTest, ServingClassesThrow) {
  const Model model = TextClassifier();
  ExpectThrowsOnceMoved("Predictor", Predictor(model), [](Predictor& it) { it.Predict("card"); });
  ExpectThrowsOnceMoved("Predictor", Predictor(model), [](Predictor& it) { it.outputs(); });
  ExpectThrowsOnceMoved("Index", Index(model), [](Index& it) { it.size(); });
  ExpectThrowsOnceMoved("Index", Index(model), [](Index& it) { Searcher(it).Search("card"); });
  ExpectThrowsOnceMoved("Searcher", Searcher(Index(model)), [](Searcher& it) { it.Search("a"); });
  ExpectThrowsOnceMoved("Model", model, [](Model& it) { Predictor(it).Predict("card"); });
  ExpectThrowsOnceMoved("Model", model, [&](Model& it) { it.Save(PathOf("m.safetensors")); });
  ExpectThrowsOnceMoved("Model", model, [&](Model& it) { it.ExportOnnx(PathOf("m.onnx")); });
  ExpectThrowsOnceMoved("Model", model, [&](Model& it) { it.Test(PathOf("train.csv")); });
  ExpectThrowsOnceMoved("Trainer", Trainer(model), [](Trainer& it) { it.progress(); });
}

TEST_F(MovedFromTest, AConfigAndAGeneratorThrow) {
  const Config config = Config::Parse(R"(model {
      layer { name: "ids" type: "data" data { vocab_size: 2 sequence: true } }
      layer { name: "logits" type: "lookup" input: "ids" size: 2 }
      layer { name: "chances" type: "softmax" input: "logits" }
      layer { name: "next" type: "sampling_id" input: "chances" }
      generation { from: "next" feed: "ids" } })");
  ExpectThrowsOnceMoved("Config", config, [](Config& it) { CheckGradients(it); });
  WriteSafetensors(PathOf("w.safetensors"), {{"logits.weight", FloatTensor({2, 2}, {0, 1, 1, 0})}});
  ExpectThrowsOnceMoved("Generator", Generator(Model::Load(config, PathOf("w.safetensors"))),
                        [](Generator& it) { it.Generate({.max_length = 2}); });
}

}  // namespace
}  // namespace paddle_lite
