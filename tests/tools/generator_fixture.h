#pragma once

#include <string>

#include "paddle_lite/paddle_lite.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {

// Its model is barely trained, and has a token for each byte, so it writes varied and broken text.
class GeneratorTest : public TrainerTest {
 protected:
  virtual int context() const { return 300; }

  void SetUp() override {
    Write("chat.prototxt", R"(model {
      layer { name: "text" type: "data" data { subwords { vocab_size: 257 chat: true chat_format {
        system { before: "S:" after: "\n" } user { before: "U:" after: "\n" }
        assistant { before: "A:" after: "<|endoftext|>" } } } } }
      layer { name: "targets" type: "data" data { shifted: "text" } }
      layer { name: "table" type: "lookup" input: "text" size: 8 }
      layer { name: "x" type: "position" input: "table" position { max_length: )" +
                               std::to_string(context()) + R"( } }
      layer { name: "qkv" type: "fc" input: "x" size: 16 }
      layer { name: "mixed" type: "dot_product_attention" input: "qkv"
              dot_product_attention { heads: 2 kv_heads: 1 causal: true } }
      layer { name: "y" type: "add" input: ["x", "mixed"] }
      layer { name: "logits" type: "fc" input: "y" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
      layer { name: "probabilities" type: "softmax" input: "logits" }
      layer { name: "next" type: "sampling_id" input: "probabilities" }
      generation { from: "next" feed: "text" stop_at_context: true } })");
    Write("chats.jsonl", R"({"prompt": "hi", "completion": "yes"})");
    Succeed("train --config=chat.prototxt --train_data=chats.jsonl --save_dir=m --threads=1");
  }

  Generator NewGenerator(const GeneratorOptions& options = {}) const {
    return Generator(Model::Load(PathOf("m/model.safetensors")), options);
  }
  Generation Alone(const GenerateOptions& options) const {
    return NewGenerator().Generate(options);
  }

  static constexpr const char* kGenerate =
      "generate --model=m/model.safetensors --threads=1 --max_length=6 ";
};

}  // namespace paddle_lite
