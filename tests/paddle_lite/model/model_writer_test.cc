// A file that could not be loaded again is refused before training, and is never written.

#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

class ModelWriterTest : public ServingTest {
 protected:
  static Config RegressionWith(const std::string& layers, const std::string& settings = "") {
    return Config::Parse(R"(model {
        layer { name: "x" type: "data" data { shape: 1 } }
        layer { name: "out" type: "fc" input: "x" size: 1 }
        layer { name: "loss" type: "square_error" input: ["out", "x"] })" +
                         layers + "}" + settings);
  }

  std::string ErrorAtStart(const Config& config) const {
    return ErrorOf([&] { Trainer(config, {.save_dir = PathOf("run")}, {.threads = 1}); });
  }
};

TEST_F(ModelWriterTest, ARunWhoseModelWouldPassALimitDoesNotStart) {
  const std::string too_many_positions = R"(
      layer { name: "steps" type: "data" data { shape: 1024 sequence: true } }
      layer { name: "placed" type: "position" input: "steps"
              position { sinusoidal: true max_length: 70000 } })";
  EXPECT_THAT(ErrorAtStart(RegressionWith(too_many_positions)),
              testing::AllOf(testing::HasSubstr("could not be saved and loaded again"),
                             testing::HasSubstr("at most 256")));
  EXPECT_THAT(List(), testing::IsEmpty());
}

TEST_F(ModelWriterTest, ARunWhoseCheckpointWouldNotLoadDoesNotStart) {
  const std::string clash =
      R"(layer { name: "checkpoint/mean/out" type: "fc" input: "x" size: 1 })";
  EXPECT_THAT(ErrorAtStart(RegressionWith(clash)), testing::HasSubstr("two tensors named"));
  EXPECT_NO_THROW(Trainer(RegressionWith(clash, "checkpoint { keep: 0 }"),
                          {.save_dir = PathOf("run")}, {.threads = 1}));
}

TEST_F(ModelWriterTest, AConfigThatPassesALimitOnlyOnceStoredIsNotSaved) {
  // Stored, each string of a list is a line of three tokens; written as a list, it takes two.
  std::string outputs = "output: [\"out\"";
  for (int i = 0; i < 340'000; ++i) outputs += ",\"out\"";
  Trainer trainer(RegressionWith(outputs + "]"), {}, {.threads = 1});
  EXPECT_THAT(ErrorOf([&] { trainer.Snapshot().Save(PathOf("model.safetensors")); }),
              testing::HasSubstr("not written, since it could not be loaded again"));
  EXPECT_THAT(List(), testing::IsEmpty());
}

TEST_F(ModelWriterTest, AHeaderThatWouldBeRefusedIsNotWritten) {
  const Tensor deepest = FloatTensor(Shape(32, 1), {1});
  NamedTensors many;
  for (int i = 0; i < 29'000; ++i) many.emplace_back(std::to_string(i), deepest);
  EXPECT_THAT(ErrorOf([&] { SafetensorsHeader(many, {}); }), testing::HasSubstr("1048576 values"));
  EXPECT_THAT(ErrorOf([] { SafetensorsHeader({{"x", FloatTensor(Shape(33, 1), {1})}}, {}); }),
              testing::HasSubstr("33 axes"));
}

}  // namespace
}  // namespace paddle_lite
