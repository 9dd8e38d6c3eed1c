#pragma once

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/inference/unknown_users.h"
#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

// Computes one layer's embeddings of inputs in memory.
class InputEmbedder {
 public:
  InputEmbedder(const ExecutionContext& context, int node, const Notice& on_notice)
      : runner_(context.network(), {{node}}, context.threads()),
        batcher_(context.network().graph, runner_.plan(), /*finite_only=*/true, on_notice),
        unknown_users_(context.network().graph, runner_.plan()) {
    batcher_.tally().windowed = runner_.WindowedEncoders(context.options().truncate);
  }

  std::vector<float>& Embed(const Inputs& inputs, bool zeroes_unknown_users = false) {
    batcher_.Fill(inputs, batch_);
    std::vector<float>& vectors = batch_.samples > 0 ? runner_.Run(batch_, 0)[0].floats : none_;
    if (zeroes_unknown_users) unknown_users_.Zero(batch_, vectors);
    return vectors;
  }

  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  BatchRunner runner_;
  InputBatcher batcher_;
  UnknownUsers unknown_users_;
  Batch batch_;
  std::vector<float> none_;
};

}  // namespace paddle_lite
