#include "paddle_lite/paddle_lite.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

TEST_F(TrainerTest, LayersListsEveryType) {
  const std::string out = Succeed("layers").out;
  for (const std::string& type : LayerTypes()) EXPECT_THAT(out, HasSubstr(type + "  "));
  EXPECT_EQ(ResultOf("layers")["layers"].size(), LayerTypes().size());
}

TEST_F(TrainerTest, LayersShowsOptionsAndAnExampleThatPassesCheck) {
  EXPECT_THAT(Succeed("layers lookup").out,
              HasSubstr("lookup.pool (NONE | SUM | MEAN | MAX; default NONE)\n      How the rows"));
  Write("net.prototxt", "model {" + ResultOf("layers lookup").value("example", "") + "}");
  Succeed("check --config=net.prototxt --gradients");
}

TEST_F(TrainerTest, LayersSuggestsTheNearestType) {
  EXPECT_THAT(FailureOf("layers lokup"), HasSubstr("did you mean \"lookup\""));
}

}  // namespace
}  // namespace paddle_lite
