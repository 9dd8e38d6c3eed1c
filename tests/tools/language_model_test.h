#pragma once

#include <fmt/format.h>

#include "tests/tools/published_model_test.h"

namespace paddle_lite {

// Its folder also has a copy of tests/published/tiny_decoders.
class LanguageModelTest : public PublishedModelTest {
 protected:
  LanguageModelTest() {
    std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny_decoders", path(),
                          std::filesystem::copy_options::recursive);
  }

  // Writes chat.prototxt, which takes three steps of SGD. `options` go in the `pretrained` block.
  void WriteChatConfig(const std::string& options, const std::string& subwords = "") const {
    Write("chat.prototxt", fmt::format(R"(model {{
        layer {{ name: "text" type: "data" data {{ subwords {{ chat: true {} }} }} }}
        layer {{ name: "targets" type: "data" data {{ shifted: "text" }} }}
        layer {{ name: "lm" type: "pretrained" input: "text" pretrained {{ {} }} }}
        layer {{ name: "loss" type: "linear_cross_entropy" input: ["lm", "targets"] share: "lm" }}
      }}
      optimizer {{ type: "sgd" learning_rate: 0.05 }} num_passes: 3)",
                                       subwords, options));
  }

  void TrainOnChats(const std::string& flags = "") const {
    Succeed("train --config=chat.prototxt --train_data=chats.jsonl --save_dir=run --overwrite " +
            flags);
  }

  std::vector<float> Logits(const std::string& flags) const {
    return Predicted(flags + " --input=texts.jsonl", "logits");
  }

  // Compares a file with the tensors of `model`'s expected.safetensors that start with `prefix`.
  void ExpectTensors(const std::string& file, const std::string& model,
                     const std::string& prefix) const {
    const Safetensors ours = Open(file);
    size_t count = 0;
    for (const auto& [key, wanted] : Open(model + "/expected.safetensors").tensors) {
      if (!key.starts_with(prefix)) continue;
      const std::string name = key.substr(prefix.size());
      ASSERT_TRUE(ours.tensors.contains(name)) << name;
      EXPECT_EQ(ours.tensors.at(name).shape, wanted.shape) << name;
      EXPECT_LT(RelativeError(ValuesOf(ours.tensors.at(name)), ValuesOf(wanted)), 1e-4) << name;
      ++count;
    }
    EXPECT_EQ(ours.tensors.size(), count);
  }
};

}  // namespace paddle_lite
