#include "paddle_lite/model/model_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tensors.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

class ModelFileTest : public testing::Test, protected TempFolder {
 protected:
  ModelFileTest() { net.Save(file); }

  std::string ErrorOfLoading(const std::string& bytes) const {
    return ErrorOf([&] { Model::Load(Write("changed.safetensors", bytes)); });
  }

  std::string ErrorOfWeights(const NamedTensors& tensors) {
    WriteSafetensors(file, tensors);
    return ErrorOf([&] { net.Load(file); });
  }

  std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  TestNetwork net{R"(
    layer { name: "x" type: "data" data { shape: 2 } }
    layer { name: "h" type: "fc" input: "x" size: 2 }
    layer { name: "y" type: "fc" input: "h" size: 2 share: "h" })",
                  *backend};
  std::string file = PathOf("model.safetensors");
};

TEST_F(ModelFileTest, HoldsItsVersionAndEachParameterOnce) {
  const Safetensors saved = Safetensors::Open(file);
  EXPECT_EQ(saved.metadata.at("paddle_lite.format_version"), "1");
  EXPECT_THAT(saved.Names(), testing::ElementsAre("h.bias", "h.weight"));
  EXPECT_EQ(ValuesOf(saved.tensors.at("h.weight")), net.Parameters().at("h.weight"));
}

TEST_F(ModelFileTest, IsRefusedIfCutAnywhere) {
  const std::string bytes = ReadWholeFile(file);
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(ErrorOfLoading(bytes.substr(0, size)), testing::HasSubstr("cut short")) << size;
  }
}

TEST_F(ModelFileTest, IsRefusedIfAnyBitIsFlipped) {
  const std::string bytes = ReadWholeFile(file);
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] ^= 1 << (bit % 8);
    ASSERT_THAT(ErrorOfLoading(flipped), testing::StartsWith(PathOf("changed.safetensors: ")))
        << bit;
  }
  EXPECT_THAT(ErrorOfLoading(bytes + "more"), testing::HasSubstr("checksum does not match"));
}

TEST_F(ModelFileTest, ANewerVersionIsNamed) {
  EXPECT_THAT(ErrorOfLoading(SafetensorsHeader({}, {{"paddle_lite.format_version", "99"}})),
              testing::HasSubstr("format version 99, and this paddle_lite reads up to version 4"));
}

TEST_F(ModelFileTest, BareWeightsNeedAConfig) {
  EXPECT_THAT(ErrorOfLoading(SafetensorsHeader({}, {})), testing::HasSubstr("needs a config"));
}

TEST_F(ModelFileTest, AMissingWeightIsNamedWithTheNearest) {
  EXPECT_THAT(ErrorOfWeights({{"h.bias", FloatTensor({2}, {1, 2})},
                              {"h.weights", FloatTensor({2, 2}, {1, 2, 3, 4})}}),
              testing::EndsWith("expected a tensor \"h.weight\" of shape [2, 2], but there is "
                                "none; did you mean \"h.weights\"?"));
}

TEST_F(ModelFileTest, AMisshapenWeightGivesBothShapes) {
  EXPECT_THAT(ErrorOfWeights({{"h.bias", FloatTensor({2}, {1, 2})},
                              {"h.weight", FloatTensor({4}, {1, 2, 3, 4})}}),
              testing::EndsWith("should be floats of shape [2, 2], got F32 of shape [4]"));
}

TEST_F(ModelFileTest, WeightsThatAreNotFiniteLeaveTheOldFile) {
  const std::string before = ReadWholeFile(file);
  net.SetParameter("h.bias", {0, NAN});
  EXPECT_THAT(ErrorOf([&] { net.Save(file); }), testing::HasSubstr("\"h.bias\" holds NaN"));
  EXPECT_EQ(ReadWholeFile(file), before);
  EXPECT_THAT(List(), testing::ElementsAre("model.safetensors"));
}

}  // namespace
}  // namespace paddle_lite
