#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

constexpr const char* kOneLayer = R"(model {
  layer { name: "x" type: "data" data { shape: 2 } }
  layer { name: "y" type: "fc" input: "x" size: 2 }
})";

TEST_F(TrainerTest, ARunOnTheCpuLoadsNoCudaLibrary) {
  Write("net.prototxt", kOneLayer);
  const Outcome outcome =
      Shell("LD_DEBUG=files paddle_trainer check --config=net.prototxt --gradients");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("file=libpaddle_lite.so"));
  EXPECT_THAT(outcome.err, testing::Not(testing::ContainsRegex("file=lib(cu|paddle_lite_cuda)")));
}

TEST_F(TrainerTest, PrecisionIsNeverIgnoredInSilence) {
  Write("net.prototxt", kOneLayer);
  const std::string time = "time --config=net.prototxt --mode=predict --precision=";
  EXPECT_THAT(FailureOf(time + "bf16"), testing::HasSubstr("--precision=bf16 needs --use_gpu"));
  EXPECT_THAT(FailureOf(time + "f16"), testing::HasSubstr("should be f32 or bf16, got \"f16\""));
}

TEST_F(TrainerTest, UseGpuSaysWhenTheCudaBackendIsMissingOrBroken) {
  Write("net.prototxt", kOneLayer);
  // A copy of the library looks for the module beside itself.
  ASSERT_EQ(Shell("cp \"$(dirname \"$(command -v paddle_trainer)\")/../lib/\"libpaddle_lite.so* .")
                .exit_code,
            0);
  const std::string command =
      "LD_LIBRARY_PATH=$PWD paddle_trainer check --config=net.prototxt --gradients --use_gpu";
  EXPECT_THAT(Shell(command).err, testing::HasSubstr("this build of paddle_lite has no CUDA"));
  Write("libpaddle_lite_cuda.so", "cut short");
  EXPECT_THAT(Shell(command).err, testing::HasSubstr("the CUDA back end does not load: "));
}

}  // namespace
}  // namespace paddle_lite
