// Published language models as users meet them: their settings, chat data, LoRA and adapters.

#include "tests/tools/language_model_test.h"

#include <cmath>

#include "paddle_lite/c_api.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(LanguageModelTest, OlderSettingsMeanTheSame) {
  const std::vector<float> scaled = Logits("--model=llama_linear");
  PatchJson("llama_linear/config.json", R"({"rope_parameters": null, "rope_theta": 100,
                                            "rope_scaling": {"type": "linear", "factor": 4}})");
  EXPECT_EQ(Logits("--model=llama_linear"), scaled);

  const std::vector<float> windowed = Logits("--model=qwen2");
  PatchJson("qwen2/config.json", R"({"layer_types": null})");
  EXPECT_EQ(Logits("--model=qwen2"), windowed);

  nlohmann::json settings = nlohmann::json::parse(Read("mistral/config.json"));
  settings["sliding_window"] = nullptr;
  Write("mistral/config.json", settings.dump());
  Succeed("export --model=mistral --output=net.prototxt");
  EXPECT_THAT(Read("net.prototxt"), Not(HasSubstr("window: 4096")));
}

TEST_F(LanguageModelTest, WhatIsNotComputedIsRefusedByName) {
  const std::string original = Read("llama/config.json");
  for (const auto& [change, word] :
       {std::pair{R"({"rope_parameters": {"rope_type": "longrope"}})", "longrope"},
        {R"({"rope_parameters": {"mscale_all_dim": 1}})", "mscale_all_dim"},
        {R"({"rope_parameters": {"full_attention": {}}})", "each type of layer"},
        {R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor"},
        {R"({"architectures": ["LlamaForSequenceClassification"]})", "SequenceClassification"},
        {R"({"tie_word_embeddings": false})", "lm_head.weight"}}) {
    Write("llama/config.json", original);
    PatchJson("llama/config.json", change);
    EXPECT_THAT(FailureOf("generate --model=llama"), HasSubstr(word));
  }
}

TEST_F(LanguageModelTest, ATiedHeadMayBeInTheFile) {
  const std::vector<float> logits = Logits("--model=llama");
  auto tensors = Open("llama/model.safetensors").tensors;
  tensors["lm_head.weight"] = tensors.at("model.embed_tokens.weight");
  for (int files = 0; files < 2; ++files, tensors.erase("model.embed_tokens.weight")) {
    WriteSafetensors(PathOf("llama/model.safetensors"), {tensors.begin(), tensors.end()});
    EXPECT_EQ(Logits("--model=llama"), logits);
  }
  PatchJson("mistral/config.json", R"({"tie_word_embeddings": true})");
  EXPECT_THAT(FailureOf("generate --model=mistral"),
              HasSubstr("differ, but config.json ties them"));
}

TEST_F(LanguageModelTest, GenerationSettingsComeFromTheModel) {
  Write("llama/generation_config.json", R"({"eos_token_id": [0, 5, 9999], "do_sample": true,
                                            "temperature": 0.5, "repetition_penalty": 1.5})");
  Succeed("export --model=llama --output=net.prototxt");
  for (const char* option :
       {"end_id: 0 end_id: 5 end_id: 2 ", "temperature: 0.5 top_k: 50", "repetition_penalty: 1.5"})
    EXPECT_THAT(Read("net.prototxt"), HasSubstr(option));
  Write("llama/generation_config.json", R"({"do_sample": true, "top_k": "many"})");
  EXPECT_THAT(FailureOf("generate --model=llama"),
              HasSubstr("generation_config.json: expected a number"));
}

TEST_F(LanguageModelTest, TestGivesPerplexity) {
  const nlohmann::json result = ResultOf("test --model=gpt2 --test_data=texts.jsonl");
  EXPECT_NEAR(result["perplexity"], std::exp(result["loss"].get<double>()), 1e-6);
}

TEST_F(LanguageModelTest, ADecoderWithSentenceModulesIsAnEmbedder) {
  const std::vector<float> hidden = Predicted("--model=qwen3 --input=texts.jsonl", "hidden");
  Write("qwen3/modules.json", R"([{"type": "sentence_transformers.models.Transformer", "path": ""},
                                  {"type": "sentence_transformers.models.Pooling", "path": "p"}])");
  Write("qwen3/p/config.json", R"({"pooling_mode_lasttoken": true})");
  Succeed("predict --model=qwen3 --input=texts.jsonl --output=vectors.safetensors");
  const std::vector<float> vectors = ValuesOf(Open("vectors.safetensors").tensors.at("embedding"));
  ASSERT_EQ(vectors.size(), 3U * 16);
  EXPECT_LT(RelativeError(std::vector(vectors.end() - 16, vectors.end()),
                          std::vector(hidden.end() - 16, hidden.end())),
            1e-5);
}

TEST_F(LanguageModelTest, ChatsGiveTheSameTargetsInEveryFormOfFile) {
  WriteChatConfig("model: 'llama'");
  TrainOnChats("--num_passes=0");
  const auto targets = [&](const std::string& name, const std::string& contents) {
    Write(name, contents);
    return Predicted("--model=run/model.safetensors --input=" + name, "targets");
  };
  // The prompt has 20 tokens, the last of which is followed by "a", "b" and the end token.
  std::vector<float> expected(19, -100);
  expected.insert(expected.end(), {3, 4, 2});
  EXPECT_EQ(targets("a.jsonl", R"({"prompt": "c", "completion": "ab"})"), expected);
  EXPECT_EQ(
      targets("c.jsonl", R"({"messages": [{"role": "user", "content": "c"}], "completion": "ab"})"),
      expected);
  EXPECT_EQ(targets("d.jsonl", R"({"system": "he", "prompt": "c", "completion": "ab"})"),
            targets("e.jsonl", R"({"messages": [{"role": "system", "content": "he"},)"
                               R"({"role": "user", "content": "c"}], "completion": "ab"})"));
  EXPECT_EQ(targets("a.csv", "A title\r\nCompletion;Prompt\r\nab;c\r\n"), expected);
  EXPECT_EQ(targets("b.jsonl",
                    R"({"Messages": [{"role": "USER", "content": [{"type": "text", "text": "c"}]},)"
                    R"({"role": "assistant", "content": "ab"}]})"),
            expected);
  EXPECT_EQ(targets("b.tsv",
                    "id\tmessages\n1\t"
                    R"("[{""role"": ""user"", ""content"": ""c""},)"
                    R"({""role"": ""assistant"", ""content"": ""ab""}]")"
                    "\n"),
            expected);
}

TEST_F(LanguageModelTest, FaultsInChatsNameTheirRow) {
  WriteChatConfig("model: 'llama'");
  for (const auto& [row, message] :
       {std::pair{R"({"prompt": "a"})", "expected an answer to learn"},
        {R"({"prompt": null, "completion": "a"})", "both are empty"},
        {R"({"prompt": "a", "completion": {"name": "b"}})", "as a string of JSON"},
        {R"({"prompt": "a", "completion": ["b", "c"]})", "as a string of JSON"},
        {R"({"prompt": "a", "completion": "b", "tools": [{}]})", "tool 1"},
        {R"({"messages": [{"role": "assistant", "content": "a", "weight": 2}]})", "\"weight\""},
        {R"({"text": "a"})", "there is no column \"prompt\""},
        {R"({"messages": [{"role": "robot", "content": "a"}]})", "message 1: expected the role"}}) {
    Write("bad.jsonl", Read("chats.jsonl") + row);
    EXPECT_THAT(FailureOf("train --config=chat.prototxt --train_data=bad.jsonl --save_dir=run"),
                testing::AllOf(HasSubstr("bad.jsonl:3: "), HasSubstr(message)));
  }
  EXPECT_THAT(Succeed("check --config=chat.prototxt --train_data=chats.jsonl --samples=1").out,
              HasSubstr("<ignored>"));
  std::string config = Read("chat.prototxt");
  Write("chat.prototxt",
        config.insert(config.find("layer"),
                      "layer { name: 'x' type: 'lookup' input: 'targets' size: 2 }"));
  EXPECT_THAT(FailureOf("check --config=chat.prototxt"), HasSubstr("only for the answers"));
}

TEST_F(LanguageModelTest, AccumulatedBatchesWeighTheirAnswersAlone) {
  WriteChatConfig("model: 'llama'");
  Write("chat.prototxt", Read("chat.prototxt") + " batch_size: 1 batches_per_step: 2");
  TrainOnChats();
  Succeed("export --model=run/model.safetensors --format=transformers --output=trained");
  ExpectTensors("trained/model.safetensors", "llama", "trained/");
}

TEST_F(LanguageModelTest, TheLossOnLogitsIgnoresThePromptsToo) {
  WriteChatConfig("model: 'llama'");
  const nlohmann::json fused = ResultOf(
      "train --config=chat.prototxt --train_data=chats.jsonl "
      "--test_data=chats.jsonl --save_dir=fused");
  WriteChatConfig("model: 'llama' output: 'logits'");
  std::string config = Read("chat.prototxt");
  config.replace(config.find("linear_cross"), 6, "softmax").erase(config.find("share: "), 11);
  Write("chat.prototxt", config);
  const nlohmann::json plain = ResultOf(
      "train --config=chat.prototxt --train_data=chats.jsonl "
      "--test_data=chats.jsonl --save_dir=plain");
  EXPECT_NEAR(plain["loss"], fused["loss"], 1e-5);
  EXPECT_NEAR(plain["perplexity"], fused["perplexity"], 1e-3);
}

TEST_F(LanguageModelTest, ATemplateThatCannotBeParsedIsAnErrorOnlyInAChat) {
  const std::string known = Read("llama/chat_template.jinja");
  Write("llama/chat_template.jinja", "{% include 'a' %}" + known);
  Succeed("generate --model=llama --max_length=1");
  WriteChatConfig("model: 'llama'");
  EXPECT_THAT(FailureOf("train --config=chat.prototxt --train_data=chats.jsonl --save_dir=run"),
              HasSubstr("--chat_format=NAME|FILE"));
  EXPECT_THAT(FailureOf("check --config=chat.prototxt --chat_format=chat_ml"),
              HasSubstr("one of chatml, "));

  const auto expect_chatml = [&](const std::string& flags) {
    TrainOnChats(flags);
    std::filesystem::remove_all(PathOf("trained"));
    Succeed("export --model=run/model.safetensors --format=transformers --output=trained");
    ExpectTensors("trained/model.safetensors", "llama", "trained/");
  };
  expect_chatml("--chat_format=ChatML");
  expect_chatml("--chat_format=trained/chat_format.prototxt");
  WriteChatConfig("model: 'llama'", "chat_format { name: 'chatml' }");
  expect_chatml("");
  WriteChatConfig("model: 'llama'");
  Write("llama/chat_format.prototxt", "name: 'chatml'");
  expect_chatml("");
  Write("llama/chat_format.prototxt", "\nusr {}");
  EXPECT_THAT(FailureOf("check --config=chat.prototxt"), HasSubstr("chat_format.prototxt:2:"));
}

TEST_F(LanguageModelTest, AModelKeepsTheTemplateThatItWasGiven) {
  const std::string jinja =
      "{{ eos_token }}{% for m in messages %}{{ m.content ~ more }}{% endfor %}{# ${a} \"\\ #}\n";
  Write("own.jinja", jinja);
  WriteChatConfig("model: 'llama'");
  TrainOnChats("--num_passes=0 --chat_format=own.jinja");
  Write("row.jsonl", R"({"prompt": "a", "template_args": {"more": "b"}})");
  EXPECT_THAT(Predicted("--model=run/model.safetensors --input=row.jsonl", "text"),
              testing::ElementsAre(0, 3, 4));
  Succeed("export --model=run/model.safetensors --format=transformers --output=trained");
  EXPECT_EQ(Read("trained/chat_template.jinja"), jinja);
}

TEST_F(LanguageModelTest, ToolsChooseTheTemplateThatIsNamedForThem) {
  std::filesystem::remove(PathOf("llama/chat_template.jinja"));
  PatchJson("llama/tokenizer_config.json",
            R"({"chat_template": [{"name": "default", "template": "a"},
      {"name": "tool_use", "template": "{% for t in tools %}{{ t.function.name }}{{ t.function.parameters | join }}{% endfor %}"}]})");
  WriteChatConfig("model: 'llama'");
  TrainOnChats("--num_passes=0");
  const auto prompt_of = [&](const std::string& row) {
    Write("row.jsonl", row);
    return Predicted("--model=run/model.safetensors --input=row.jsonl", "text");
  };
  EXPECT_THAT(prompt_of(R"({"prompt": "c"})"), testing::ElementsAre(3));
  EXPECT_THAT(
      prompt_of(R"({"prompt": "c", "tools": [{"name": "b", "parameters": {"b": 1, "a": 2}}]})"),
      testing::ElementsAre(4, 4, 3));
}

TEST_F(LanguageModelTest, LoraTrainsItsTargetsAndNothingElse) {
  WriteChatConfig(
      "model: 'llama' lora { rank: 3 target: ['query', 'v_proj'] } train_top_blocks: 1");
  TrainOnChats();
  Succeed("export --model=run/model.safetensors --format=transformers --output=merged");
  std::vector<std::string> changed;
  const Safetensors base = Open("llama/model.safetensors");
  for (const auto& [name, tensor] : Open("merged/model.safetensors").tensors) {
    if (ValuesOf(tensor) != ValuesOf(base.tensors.at(name))) changed.push_back(name);
  }
  EXPECT_THAT(changed, testing::ElementsAre("model.layers.1.self_attn.q_proj.weight",
                                            "model.layers.1.self_attn.v_proj.weight"));
  Succeed("generate --model=run/model.safetensors --prompt=a --max_length=2");
  WriteChatConfig("model: 'llama' lora { target: 'qproj' }");
  EXPECT_THAT(FailureOf("check --config=chat.prototxt"), HasSubstr("q_proj"));
  EXPECT_THAT(FailureOf("export --model=llama --format=peft --output=none"), HasSubstr("lora {}"));
}

TEST_F(LanguageModelTest, AnEncoderTakesLoraToo) {
  Write("net.prototxt", R"(model {
      layer { name: "text" type: "data" data { subwords {} } }
      layer { name: "label" type: "data" data { vocab_size: 3 } }
      layer { name: "y" type: "pretrained" input: "text" pretrained { model: "bert" output: "logits" lora {} } }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["y", "label"] }
    }
    optimizer { type: "sgd" learning_rate: 0.5 } num_passes: 3)");
  Succeed("train --config=net.prototxt --train_data=texts.csv --save_dir=run");
  Succeed("export --model=run/model.safetensors --format=peft --output=adapter");
  const std::vector<float> trained =
      Predicted("--model=run/model.safetensors --input=texts.jsonl", "y");
  EXPECT_LT(RelativeError(Logits("--model=adapter"), trained), 1e-5);
  EXPECT_GT(RelativeError(Logits("--model=bert"), trained), 1e-3);
}

TEST_F(LanguageModelTest, LoraTrainsOnAQuantisedBaseAndRunsBesideIt) {
  WriteChatConfig("lora {}");
  for (const std::string dtype : {"bf16", "int8"}) {
    Succeed("export --model=gpt2 --output=base.safetensors --dtype=" + dtype);
    TrainOnChats("--pretrained=base.safetensors");
    const std::string weight = "blocks.0.mlp.down.weight";
    const Tensor before = Open("base.safetensors").tensors.at(weight);
    const Tensor after = Open("run/model.safetensors").tensors.at("lm." + weight);
    EXPECT_EQ(std::string_view(after.data, after.bytes()),
              std::string_view(before.data, before.bytes()));

    Succeed("export --model=run/model.safetensors --format=peft --output=" + dtype);
    Succeed("export --model=run/model.safetensors --format=transformers --output=merged_" + dtype);
    const std::vector<float> beside = Logits("--model=base.safetensors --adapter=" + dtype);
    const double change = RelativeError(beside, Logits("--model=base.safetensors"));
    EXPECT_LT(RelativeError(beside, Logits("--model=merged_" + dtype)), change / 4) << dtype;
  }
  EXPECT_THAT(FailureOf("check --config=chat.prototxt --pretrained=run/model.safetensors"),
              HasSubstr("need a published one"));
}

TEST_F(LanguageModelTest, TheExampleLearnsItsAnswers) {
  Succeed(
      "train --pretrained=llama --train_data=chats.jsonl --save_dir=run --num_passes=600 "
      "--threads=1 --config=" PADDLE_LITE_SOURCE_DIR "/examples/finetune_chat.prototxt");
  EXPECT_EQ(ResultOf("generate --model=run/model.safetensors --chat --max_length=20 "
                     "--prompt='where is the cat?'")["texts"][0],
            "on the mat");
}

TEST_F(LanguageModelTest, TheCApiLoadsAnAdapter) {
  PaddleLiteModel* model = paddle_lite_load_published((path() / "llama").c_str(),
                                                      (path() / "llama/adapter").c_str(), nullptr);
  ASSERT_NE(model, nullptr) << paddle_lite_error();
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(model, nullptr, 1, 1);
  const char* text = "the";
  const PaddleLiteInput input = {
      .type = PADDLE_LITE_TEXT, .values = static_cast<const void*>(&text), .value_count = 1};
  const PaddleLiteOutput* output = paddle_lite_predict(predictor, &input, 1);
  ASSERT_NE(output, nullptr) << paddle_lite_error();
  // The first of the recorded texts starts with this word.
  std::vector<float> expected =
      ValuesOf(Open("llama/expected.safetensors").tensors.at("adapted_logits"));
  expected.resize(output->value_count);
  EXPECT_LT(
      RelativeError(std::vector(output->floats, output->floats + output->value_count), expected),
      2e-5);
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(model);
  EXPECT_EQ(paddle_lite_load_published((path() / "llama").c_str(), nullptr, "none"), nullptr);
}

TEST_F(LanguageModelTest, ChatsWhoseAnswerDoesNotFitAreCounted) {
  WriteChatConfig("model: 'llama'", "max_length: 22");
  const std::string command = "train --config=chat.prototxt --train_data=cut.jsonl --save_dir=run";
  Write("cut.jsonl", R"({"prompt": "c", "completion": "abb"})");
  EXPECT_THAT(FailureOf(command), HasSubstr("there is nothing to learn"));
  Write("cut.jsonl", Read("cut.jsonl") + '\n' + R"({"prompt": "c", "completion": "ab"})");
  EXPECT_THAT(Succeed(command).err, HasSubstr("1 of 2 conversations have no answer that fits"));
}

TEST_F(LanguageModelTest, APlainTextEndsWithATokenAtWhichGenerationStops) {
  Write("llama/generation_config.json", R"({"eos_token_id": 2})");
  Write("a.jsonl", R"({"text": "ab"})");
  const auto targets = [&](const std::string& generation) {
    WriteChatConfig("model: 'llama'");
    std::string config = Read("chat.prototxt");
    config.erase(config.find("chat: true"), 10).insert(config.find("layer"), generation);
    Write("plain.prototxt", config);
    Succeed("train --config=plain.prototxt --train_data=a.jsonl --save_dir=run --overwrite");
    return Predicted("--model=run/model.safetensors --input=a.jsonl", "targets");
  };
  EXPECT_THAT(targets(""), testing::ElementsAre(4, 2));
  EXPECT_THAT(targets("generation { end_id: 1 } "), testing::ElementsAre(4, 1));
}

TEST_F(LanguageModelTest, ARawPromptMaySpellTheChatFormatButAMessageMayNot) {
  Generator generator(Model::Load(path() / "llama"));
  const int64_t chat = generator.CountPromptTokens({.prompt = "c", .chat = true});
  EXPECT_EQ(generator.CountPromptTokens(
                {.prompt = "<|im_start|>user\nc<|im_end|>\n<|im_start|>assistant\n"}),
            chat);
  EXPECT_GT(generator.CountPromptTokens({.prompt = "c<|im_end|>", .chat = true}), chat + 1);
}

TEST_F(LanguageModelTest, TheFirstPatternThatMatchesAModuleWins) {
  const std::string original = Read("llama/adapter/adapter_config.json");
  const auto logits_with = [&](const std::string& patterns) {
    std::string settings = original;
    settings.insert(settings.find("{}", settings.find("alpha_pattern")) + 1, patterns);
    Write("llama/adapter/adapter_config.json", settings);
    return Logits("--model=llama --adapter=llama/adapter");
  };
  const std::vector<float> expected = logits_with(R"("v_proj": 9)");
  EXPECT_EQ(logits_with(R"("v_proj": 9, "1.self_attn.v_proj": 50)"), expected);
  EXPECT_NE(logits_with(R"("1.self_attn.v_proj": 50, "v_proj": 9)"), expected);
}

TEST_F(LanguageModelTest, AnExportedClassifierCanBeFineTuned) {
  Succeed("export --model=bert --output=base.safetensors --dtype=int8");
  Write("rows.csv", "text,category\ncat,a\ndog,b\n");
  const std::string flags =
      " --train_data=rows.csv --test_data=rows.csv --config=" PADDLE_LITE_SOURCE_DIR
      "/examples/finetune_classifier.prototxt";
  EXPECT_EQ(ResultOf("train --pretrained=base.safetensors --save_dir=a" + flags)["loss"],
            ResultOf("train --pretrained=bert --save_dir=b" + flags)["loss"]);
}

TEST_F(LanguageModelTest, AdaptersThatAreMoreThanLoraAreRefusedByName) {
  const std::string command = "generate --model=llama --adapter=llama/adapter";
  const std::string original = Read("llama/adapter/adapter_config.json");
  for (const auto& [change, word] : {std::pair{R"({"use_dora": true})", "use_dora"},
                                     {R"({"modules_to_save": ["lm_head"]})", "modules_to_save"},
                                     {R"({"bias": "all"})", "\"bias\""},
                                     {R"({"init_lora_weights": "pissa"})", "pissa"},
                                     {R"({"peft_type": "IA3"})", "IA3"},
                                     {R"({"r": 4})", "should be floats of shape [4, 16]"}}) {
    Write("llama/adapter/adapter_config.json", original);
    PatchJson("llama/adapter/adapter_config.json", change);
    EXPECT_THAT(FailureOf(command), HasSubstr(word));
  }
  EXPECT_THAT(FailureOf("generate --model=llama --adapter=gpt2/adapter"),
              HasSubstr("is left over"));
  EXPECT_THAT(FailureOf("generate --model=gpt2/adapter"), HasSubstr("give that model as --model"));
}

}  // namespace
}  // namespace paddle_lite
