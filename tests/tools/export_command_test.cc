// tests/embed/check_onnx.py runs the ONNX files that this only writes.

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class ExportCommandTest : public TrainerTest {
 protected:
  // Writes model.safetensors, with first weights.
  void SaveModelOf(const std::string& layers) const {
    const auto state =
        std::make_shared<ModelState>(Config::Parse("model {" + layers + "}").file(), RunOptions{1});
    state->weights.Initialize(state->graph, *state->backend, 1);
    Model(state).Save(PathOf("model.safetensors"));
  }

  static constexpr const char* kExport = "export --model=model.safetensors --output=";
  static constexpr const char* kDraws = R"(
    layer { name: "x" type: "data" data { shape: 3 } }
    layer { name: "chances" type: "softmax" input: "x" }
    layer { name: "draw" type: "sampling_id" input: "chances" }
    layer { name: "row" type: "lookup" input: "draw" size: 2 })";
};

TEST_F(ExportCommandTest, EveryLayersExampleGoesToOnnx) {
  for (const std::string& type : LayerTypes()) {
    if (type == "data") continue;  // Its example has no output.
    SaveModelOf(DescribeLayerType(type).example);
    EXPECT_NO_THROW(Model::Load(PathOf("model.safetensors")).ExportOnnx(PathOf(type))) << type;
  }
  EXPECT_THAT(Read("fc"), testing::HasSubstr("Gemm"));
  EXPECT_THAT(Read("sampling_id"), testing::HasSubstr("paddle_lite"));
}

TEST_F(ExportCommandTest, ALayerThatOnnxCannotExpressIsNamed) {
  SaveModelOf(kDraws);
  EXPECT_THAT(FailureOf(kExport + std::string("m.onnx")),
              testing::HasSubstr(R"(layer "draw" (sampling_id): ONNX cannot reproduce)"));
  EXPECT_FALSE(std::filesystem::exists(PathOf("m.onnx")));
  Succeed(kExport + std::string("M.ONNX --layers=chances"));
  EXPECT_THAT(Read("M.ONNX"), testing::HasSubstr("Softmax"));
}

TEST_F(ExportCommandTest, TheEndingAndTheTypeChooseTheFile) {
  SaveModelOf(kDraws);
  const std::string command = kExport;
  Succeed(command + "copy.safetensors");
  const auto weights_of = [&](const std::string& name) {
    return Read(name).substr(Safetensors::OpenOnDisk(PathOf(name)).bytes.size());
  };
  EXPECT_EQ(weights_of("copy.safetensors"), weights_of("model.safetensors"));
  Succeed(command + "half.safetensors --dtype=f16");
  EXPECT_EQ(Safetensors::Open(PathOf("half.safetensors")).tensors.at("row.weight").type,
            ElementType::kF16);
  for (const auto& [flags, fault] :
       {std::pair("m.safetensors --dtype=int3",
                  "should be f32, f16, bf16, int8 or int4, got \"int3\""),
        {"m.onnx --dtype=f16", "only a .safetensors file can be f16"},
        {"m.safetensors --layers=row", "the whole model"},
        {"m.pt", "expected the ending .onnx, .safetensors, .npy, .vec, .txt or .prototxt"}}) {
    EXPECT_THAT(FailureOf(command + flags), testing::HasSubstr(fault));
  }
}

}  // namespace
}  // namespace paddle_lite
