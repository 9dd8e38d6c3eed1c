// Each family of language models against transformers and peft.
// tests/published/make_tiny_decoders.py recorded the values.

#include "tests/tools/language_model_test.h"

namespace paddle_lite {
namespace {

class DecoderFamilyTest : public LanguageModelTest,
                          public testing::WithParamInterface<std::string> {
 protected:
  void ExpectLogits(const std::string& flags, const std::string& expected = "logits") const {
    const Tensor wanted = Open(GetParam() + "/expected.safetensors").tensors.at(expected);
    EXPECT_LT(RelativeError(Logits(flags), ValuesOf(wanted)), 2e-5) << flags;
  }
};

TEST_P(DecoderFamilyTest, GivesTheLogitsOfTransformersInEveryForm) {
  ExpectLogits("--model=" + GetParam());
  Succeed("export --output=one.safetensors --model=" + GetParam());
  ExpectLogits("--model=one.safetensors");
  Succeed("export --format=transformers --output=back --model=one.safetensors");
  ExpectLogits("--model=back");
  EXPECT_EQ(Read("back/chat_template.jinja"), Read(GetParam() + "/chat_template.jinja"));
  EXPECT_EQ(Open("back/model.safetensors").Names(),
            Open(GetParam() + "/model.safetensors").Names());
}

TEST_P(DecoderFamilyTest, WritesTheGreedyTextOfTransformers) {
  const Metadata expected = Open(GetParam() + "/expected.safetensors").metadata;
  const nlohmann::json result = ResultOf(fmt::format(
      "generate --max_length=24 --model={} --prompt={}", GetParam(), expected.at("prompt")));
  EXPECT_EQ(result["texts"][0], expected.at("greedy"));
}

class DecoderTrainingTest : public DecoderFamilyTest {};

TEST_P(DecoderTrainingTest, ThreeStepsGiveTheWeightsOfTransformers) {
  WriteChatConfig("");
  TrainOnChats("--pretrained=" + GetParam());
  Succeed("export --model=run/model.safetensors --format=transformers --output=trained");
  ExpectTensors("trained/model.safetensors", GetParam(), "trained/");
}

TEST_P(DecoderTrainingTest, AnAdapterGivesTheLogitsOfPeftInEveryForm) {
  const std::string flags = fmt::format("--model={0} --adapter={0}/adapter", GetParam());
  ExpectLogits(flags, "adapted_logits");
  Succeed("export --format=peft --output=again " + flags);
  ExpectLogits("--model=again", "adapted_logits");
  Succeed("export --format=transformers --output=merged " + flags);
  ExpectLogits("--model=merged", "adapted_logits");
}

TEST_P(DecoderTrainingTest, ThreeLoraStepsGiveTheMatricesOfPeft) {
  WriteChatConfig(fmt::format("model: '{0}' adapter: '{0}/adapter'", GetParam()));
  TrainOnChats();
  Succeed("export --model=run/model.safetensors --format=peft --output=trained");
  ExpectTensors("trained/adapter_model.safetensors", GetParam(), "lora/");
  EXPECT_EQ(nlohmann::json::parse(Read("trained/adapter_config.json"))["fan_in_fan_out"],
            GetParam() == "gpt2");
}

std::string NameOfDecoder(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Tiny, DecoderFamilyTest,
                         testing::Values("gpt2", "llama", "llama_linear", "llama_dynamic",
                                         "llama_llama3", "llama_yarn", "mistral", "qwen2", "qwen3"),
                         NameOfDecoder);
INSTANTIATE_TEST_SUITE_P(Tiny, DecoderTrainingTest,
                         testing::Values("gpt2", "llama", "mistral", "qwen2", "qwen3"),
                         NameOfDecoder);

}  // namespace
}  // namespace paddle_lite
