// The time to build, save and load a network is linear in its layers.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "math/cpu/cpu_backend.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/network/arena.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/paddle_lite/allocation_count.h"
#include "tests/support/temp_folder.h"
#include "tests/support/test_network.h"

namespace paddle_lite {
namespace {

// Each tower is four layers: a vocabulary, a target, a lookup that takes its size from the target
// and shares the table of the next tower, and a loss.
std::string TiedTowers(int count) {
  std::string layers;
  for (int i = 0; i < count; ++i) {
    layers += fmt::format(
        "layer {{ name: 'c{0}' type: 'data' data {{ category {{}} }} }}"
        "layer {{ name: 't{0}' type: 'data' data {{ shape: 2 }} }}"
        "layer {{ name: 'e{0}' type: 'lookup' input: 'c{0}' {1} }}"
        "layer {{ name: 'l{0}' type: 'square_error' input: ['e{0}', 't{0}'] }}\n",
        i, i + 1 < count ? fmt::format("share: 'e{}'", i + 1) : "");
  }
  return layers;
}

// Quadratic packing would take half a trillion comparisons.
TEST(ManyLayersTest, AMillionLiveRangesArePacked) {
  constexpr int64_t kBytes = 1024;
  std::vector<LiveRange> chain(1'000'000);
  for (int i = 0; i < std::ssize(chain); ++i) chain[i] = {kBytes, i, i + 1};
  EXPECT_LT(PackArena(chain), std::ssize(chain) * kBytes / 100);
  EXPECT_EQ(std::ranges::adjacent_find(chain, {}, &LiveRange::offset), chain.end());
}

TEST(ManyLayersTest, ANetworkAtTheLimitIsTiedThroughout) {
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TestNetwork net(TiedTowers(kMaxLayers / 4), *backend);
  EXPECT_EQ(std::ssize(net.graph().nodes()), kMaxLayers);
  EXPECT_EQ(net.graph().parameters().size(), 1U);
  Encoder& first = *net.graph().encoders().at("c0");
  for (const auto& [name, encoder] : net.graph().encoders()) {
    // A join reports whether it changed anything.
    if (name[0] == 'c') {
      ASSERT_FALSE(first.JoinVocabulary(*encoder)) << name;
    }
  }
}

TEST(ManyLayersTest, AllocationsGrowInProportion) {
  if (!kCountsAllocations) GTEST_SKIP() << "this build does not count allocations";
  const std::unique_ptr<Backend> backend = MakeCpuBackend(1);
  const TempFolder folder;
  const auto allocations_for = [&](int towers) {
    const int64_t before = AllocationCount();
    const TestNetwork net(TiedTowers(towers), *backend);
    net.Differentiate(RandomBatch(net.graph(), std::vector{1, 1}, 1));
    net.Save(folder.PathOf("model.safetensors"));
    Model::Load(folder.PathOf("model.safetensors")).ExportOnnx(folder.PathOf("model.onnx"));
    return AllocationCount() - before;
  };
  allocations_for(1);  // Some things are allocated only on first use.
  const int64_t few = allocations_for(50);
  EXPECT_LT(allocations_for(500), 11 * few);
}

}  // namespace
}  // namespace paddle_lite
