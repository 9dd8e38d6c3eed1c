// Sequences that start at a layer such as `patches`, and not at a data layer.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/network/random_batch.h"
#include "tests/math/error_of.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

class FixedLengthTest : public testing::Test {
 protected:
  // "steps" is a sequence of 3 steps of [2].
  TestNetwork With(const std::string& layers) const {
    return {R"(layer { name: "x" type: "data" data { shape: [2, 1, 3] } }
               layer { name: "steps" type: "patches" input: "x" })" +
                layers,
            *backend};
  }

  std::unique_ptr<Backend> backend = MakeCpuBackend(1);
};

TEST_F(FixedLengthTest, EachPixelBecomesAStep) {
  const TestNetwork net = With("");
  const Column steps =
      net.Predict("steps", net.MakeBatch({{"x", {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}}}));
  EXPECT_THAT(steps.floats, testing::ElementsAre(1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12));
  EXPECT_THAT(steps.offsets, testing::ElementsAre(0, 3, 6));
}

TEST_F(FixedLengthTest, OneExecutorTakesBatchesOfChangingSizes) {
  const TestNetwork net = With(R"(layer { name: "y" type: "sequence_pool" input: "steps" })");
  const int target = net.graph().Find("y");
  Executor executor(net.network(), {{target}});
  for (const int samples : {2, 1, 40, 3}) {
    const Batch batch = RandomBatch(net.graph(), std::vector(samples, 0), samples);
    executor.Feed(batch, 0);
    executor.Forward();
    Column got;
    executor.Fetch(target, got);
    EXPECT_EQ(got.floats, net.Predict("y", batch).floats);
  }
}

TEST_F(FixedLengthTest, ASequenceFromDataHasToMatchTheLength) {
  const TestNetwork net = With(R"(
      layer { name: "other" type: "data" data { shape: 2 sequence: true } }
      layer { name: "y" type: "add" input: ["steps", "other"] })");
  EXPECT_EQ(net.Predict("y", RandomBatch(net.graph(), std::vector{3, 3}, 1)).floats.size(), 12U);
  EXPECT_THAT(
      ErrorOf([&] { net.Predict("y", RandomBatch(net.graph(), std::vector{3, 2}, 1)); }),
      testing::HasSubstr(R"(sample 1: expected sequences of one length, but "steps" has 3)"));
}

TEST_F(FixedLengthTest, LengthsThatCanNeverFitAreRefusedAtOnce) {
  const auto error_with = [&](const std::string& layers) { return ErrorOf([&] { With(layers); }); };
  EXPECT_THAT(error_with(R"(
      layer { name: "longer" type: "patches" input: "x" patches { class_token: true } }
      layer { name: "y" type: "add" input: ["steps", "longer"] })"),
              testing::HasSubstr(R"("steps" has 3 steps and "longer" has 4)"));
  EXPECT_THAT(
      error_with(
          R"(layer { name: "y" type: "position" input: "steps" position { max_length: 2 } })"),
      testing::HasSubstr("expected at most 2 steps"));
  EXPECT_THAT(error_with(R"(
      layer { name: "video" type: "data" data { shape: [2, 1, 3] sequence: true } }
      layer { name: "y" type: "patches" input: "video" })"),
              testing::HasSubstr("its input cannot be one"));
}

}  // namespace
}  // namespace paddle_lite
