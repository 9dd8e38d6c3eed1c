#include "paddle_lite/training/frozen_features.h"

#include <gtest/gtest.h>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/random_batch.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

TEST(FrozenFeaturesTest, AFrozenEncoderRunsOnceForEachSample) {
  const Config config = Config::Parse(R"(model {
    layer { name: "text" type: "data" data { subwords {} } }
    layer { name: "label" type: "data" data { vocab_size: 2 } }
    layer { name: "encoder" type: "pretrained" input: "text" frozen: true pretrained { model: "bert" } }
    layer { name: "mean" type: "sequence_pool" input: "encoder" }
    layer { name: "logits" type: "fc" input: "mean" }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
  })",
                                      PADDLE_LITE_SOURCE_DIR "/tests/published/tiny/net.prototxt");
  ModelState model(config.file(), {.threads = 1});
  model.weights.Initialize(model.graph, *model.backend, 1);
  FrozenFeatures features(model.network());
  const int logits = model.graph.Find("logits");
  Executor whole(model.network(), {{logits}});
  Executor shortened(model.network(), features.Shorten({{logits}}));
  EXPECT_EQ(shortened.plan().forward, std::vector{logits});

  for (const uint64_t seed : {1, 2, 1, 2, 1}) {
    const Batch batch = RandomBatch(model.graph, std::array{5, 9, 7}, seed);
    whole.Feed(batch, 0);
    whole.Forward();
    shortened.Feed(batch, 0);
    features.Supply(batch, shortened);
    shortened.Forward();
    EXPECT_EQ(model.backend->Download(shortened.Value(logits).value),
              model.backend->Download(whole.Value(logits).value));
  }
  EXPECT_EQ(features.samples_computed(), 6);
}

}  // namespace
}  // namespace paddle_lite
