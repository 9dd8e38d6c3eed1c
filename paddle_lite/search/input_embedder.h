#pragma once

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/prediction/unknown_users.h"

namespace paddle_lite {

// Computes one layer's embeddings of inputs in memory.
class InputEmbedder {
 public:
  InputEmbedder(const Network& network, int node, const Notice& on_notice)
      : node_(node),
        executor_(network, {{node}}),
        batcher_(network.graph, executor_.plan(), /*finite_only=*/true, on_notice),
        unknown_users_(network.graph, executor_.plan()) {}

  std::vector<float>& Embed(const Inputs& inputs, bool zeroes_unknown_users = false) {
    batcher_.Fill(inputs, batch_);
    vectors_.floats.clear();
    if (batch_.samples > 0) {
      executor_.Feed(batch_, 0);
      executor_.Forward();
      executor_.Fetch(node_, vectors_);
    }
    if (zeroes_unknown_users) unknown_users_.Zero(batch_, vectors_.floats);
    return vectors_.floats;
  }

  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  int node_;
  Executor executor_;
  InputBatcher batcher_;
  UnknownUsers unknown_users_;
  Batch batch_;
  Column vectors_;
};

}  // namespace paddle_lite
