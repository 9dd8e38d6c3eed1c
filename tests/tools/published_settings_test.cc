// The settings of a published model that change what it computes. tests/published/test_settings.py
// compares all of them with the libraries.

#include <cmath>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/tools/language_model_test.h"

namespace paddle_lite {
namespace {

class PublishedSettingsTest : public LanguageModelTest {
 protected:
  using Floats = std::vector<float>;
  static constexpr const char* kEmbedder = "bert_sentences";

  void ChangeEmbedder(const std::string& settings) const {
    PatchJson("bert_sentences/config_sentence_transformers.json", settings);
  }

  void WritePooling(const std::string& folder, const std::string& settings) const {
    Write(folder + "/modules.json",
          R"([{"type": "sentence_transformers.models.Transformer", "path": ""},
              {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}])");
    Write(folder + "/1_Pooling/config.json", settings);
  }

  Model Loaded(const std::string& name) const { return Model::Load(path() / name); }

  static Floats LayerOf(const Model& model, const std::string& layer, const std::string& text) {
    Predictor predictor(model, {.layers = {layer}});
    const auto values = predictor.Predict(text).floats;
    return {values.begin(), values.end()};
  }

  static float CosineOf(const Model& model, const std::string& first, const std::string& second) {
    const Floats a = LayerOf(model, "search_vector", first);
    return std::inner_product(a.begin(), a.end(), LayerOf(model, "search_vector", second).begin(),
                              0.0F);
  }

  // Each candidate's score for the query "sat", in the candidates' order.
  Floats NearestScores(const std::string& flags) const {
    Write("query.csv", "text\nsat\n");
    const auto line = nlohmann::json::parse(Succeed("nearest --input=query.csv " + flags).out);
    Floats scores(line["nearest"].size());
    for (const nlohmann::json& match : line["nearest"])
      scores.at(match["index"].get<size_t>()) = match["score"];
    return scores;
  }

  static auto AreNear(const Floats& values) {
    return testing::Pointwise(testing::FloatNear(1e-5F), values);
  }

  std::vector<int> DrawnIds(const std::string& settings, const std::string& flags = "") const {
    Write("llama/generation_config.json", settings);
    return ResultOf("generate --model=llama --prompt=a --max_length=8 " +
                    flags)["samples"][0]["ids"];
  }
};

TEST_F(PublishedSettingsTest, SearchPutsEachPromptBeforeItsTexts) {
  const Model bare = Loaded(kEmbedder);
  const Floats expected = {CosineOf(bare, "the dog sat", "not a cat"),
                           CosineOf(bare, "the dog sat", "not on")};
  ChangeEmbedder(R"({"prompts": {"query": "the dog ", "document": null, "passage": "not "}})");
  Write("first.csv", "text\na cat\n");
  Write("second.csv", "text\non\n");
  EXPECT_THAT(NearestScores("--model=bert_sentences --candidates=first.csv,second.csv"),
              AreNear(expected));

  Succeed("export --model=bert_sentences --output=one.safetensors");
  Succeed("index --model=one.safetensors --candidates=first.csv --output=i.safetensors");
  Succeed(
      "index --model=one.safetensors --index=i.safetensors --candidates=second.csv "
      "--output=i.safetensors");
  EXPECT_THAT(NearestScores("--model=one.safetensors --index=i.safetensors"), AreNear(expected));

  const Model model = Loaded(kEmbedder);
  EXPECT_NEAR(Searcher(Index::Of(model, "on")).Search("sat")[0].score, expected[1], 1e-5);
  EXPECT_EQ(LayerOf(model, "embedding", "on"), LayerOf(bare, "embedding", "on"));
}

TEST_F(PublishedSettingsTest, AnIndexIsSearchedAndExtendedAsItWasMade) {
  Write("first.csv", "text\na cat\n");
  Write("second.csv", "text\non\n");
  const Floats before = NearestScores("--model=bert_sentences --candidates=first.csv,second.csv");
  Succeed("index --model=bert_sentences --candidates=first.csv --output=i.safetensors");
  EXPECT_EQ(Open("i.safetensors").metadata.at("paddle_lite.index_version"), "1");

  ChangeEmbedder(
      R"({"prompts": {"query": "a ", "document": "not "}, "similarity_fn_name": "euclidean"})");
  Succeed(
      "index --model=bert_sentences --index=i.safetensors --candidates=second.csv "
      "--output=i.safetensors");
  EXPECT_THAT(NearestScores("--model=bert_sentences --index=i.safetensors"), AreNear(before));
  const Model model = Loaded(kEmbedder);
  const Index index = Index::Load(model, PathOf("i.safetensors"));
  EXPECT_THAT(ErrorOf([&] { index.Plus(Index::Of(model, "on", {{"search_vector"}})); }),
              testing::HasSubstr("index.prompts()"));
}

TEST_F(PublishedSettingsTest, SearchRanksByTheModelsDistance) {
  WritePooling(kEmbedder, R"({"pooling_mode": "max"})");
  Write("candidates.csv", "text\nthe mat\nsat\n");
  const Floats query = LayerOf(Loaded(kEmbedder), "embedding", "sat");
  const Floats other = LayerOf(Loaded(kEmbedder), "embedding", "the mat");
  for (const auto& [name, power] : {std::pair("manhattan", 1.0F), {"euclidean", 2.0F}}) {
    float sum = 0;
    for (size_t i = 0; i < query.size(); ++i) sum += std::pow(std::abs(query[i] - other[i]), power);
    ChangeEmbedder(fmt::format(R"({{"similarity_fn_name": "{}"}})", name));
    Succeed(
        "index --model=bert_sentences --candidates=candidates.csv --approximate "
        "--output=i.safetensors");
    EXPECT_THAT(NearestScores("--model=bert_sentences --index=i.safetensors"),
                AreNear({-std::pow(sum, 1 / power), 0}));
    std::filesystem::remove(PathOf("i.safetensors"));
  }
}

TEST_F(PublishedSettingsTest, PoolingCanLeaveOutThePrompt) {
  WritePooling(kEmbedder, R"({"pooling_mode": "cls", "include_prompt": false})");
  ChangeEmbedder(R"({"prompts": {"query": "the "}, "default_prompt_name": "query"})");
  const Model model = Loaded(kEmbedder);
  for (const auto& [prompted, token] :
       {std::pair(model, 2L), {model.WithPrompt("a dog "), 3}, {model.WithPrompt(""), 0}}) {
    const Floats hidden = LayerOf(prompted, "hidden", "cat sat");
    EXPECT_THAT(LayerOf(prompted, "embedding", "cat sat"),
                AreNear({hidden.begin() + 8 * token, hidden.begin() + 8 * (token + 1)}));
  }
}

TEST_F(PublishedSettingsTest, TruncateDimKeepsTheFirstValues) {
  const Floats whole = LayerOf(Loaded(kEmbedder), "embedding", "a cat");
  ChangeEmbedder(R"({"truncate_dim": 2})");
  EXPECT_THAT(LayerOf(Loaded(kEmbedder), "embedding", "a cat"), AreNear({whole[0], whole[1]}));
  Succeed("export --model=bert_sentences --format=transformers --output=folder");
  EXPECT_THAT(LayerOf(Loaded("folder"), "embedding", "a cat"), AreNear({whole[0], whole[1]}));
}

TEST_F(PublishedSettingsTest, AnAdapterBringsItsOwnPoolingAndPrompts) {
  const Floats hidden = LayerOf(Model::LoadPublished(path() / "llama", {path() / "llama/adapter"}),
                                "hidden", "a cat");
  WritePooling("llama", R"({"pooling_mode": "max"})");
  Succeed("export --model=llama --output=base.safetensors");
  WritePooling("llama/adapter", R"({"pooling_mode": "lasttoken"})");
  Write("llama/adapter/config_sentence_transformers.json", R"({"prompts": {"query": "hi "}})");
  for (const char* base : {"llama", "base.safetensors"}) {
    const Model model = Model::LoadPublished(path() / base, {path() / "llama/adapter"});
    EXPECT_THAT(LayerOf(model, "embedding", "a cat"), AreNear({hidden.end() - 16, hidden.end()}));
    EXPECT_EQ(model.Prompts().query, "hi ");
  }
}

TEST_F(PublishedSettingsTest, AnAdapterInTheModelsFolderIsApplied) {
  const Floats adapted = Logits("--model=llama --adapter=llama/adapter");
  std::filesystem::copy(path() / "llama/adapter", path() / "llama");
  EXPECT_EQ(Logits("--model=llama"), adapted);
  EXPECT_THAT(FailureOf("generate --model=llama --adapter=llama/adapter"),
              testing::HasSubstr("an adapter of its own"));
  PatchJson("llama/adapter_config.json", R"({"exclude_modules": ["up_proj"]})");
  EXPECT_THAT(FailureOf("generate --model=llama"), testing::HasSubstr("exclude_modules"));
}

TEST_F(PublishedSettingsTest, OnlyAnEmbedderMayLookAhead) {
  for (const std::string name : {"gpt2", "qwen2"}) {
    PatchJson(name + "/config.json", R"({"is_causal": false, "use_sliding_window": false})");
    EXPECT_THAT(FailureOf("generate --model=" + name), testing::HasSubstr("is_causal"));
    WritePooling(name, R"({"pooling_mode": "cls"})");
    EXPECT_LT(CosineOf(Loaded(name), "a cat", "a dog"), 0.9999);
  }
}

TEST_F(PublishedSettingsTest, LayerTypesSayWhichOfMistralsBlocksHaveAWindow) {
  const Floats windowed = Logits("--model=mistral");
  PatchJson("mistral/config.json",
            R"({"layer_types": ["sliding_attention", "sliding_attention"]})");
  EXPECT_EQ(Logits("--model=mistral"), windowed);
  PatchJson("mistral/config.json", R"({"layer_types": ["full_attention", "full_attention"]})");
  const Floats whole = Logits("--model=mistral");
  PatchJson("mistral/config.json", R"({"layer_types": null, "sliding_window": 128})");
  EXPECT_THAT(Logits("--model=mistral"), AreNear(whole));
}

TEST_F(PublishedSettingsTest, TheTokenizersClassDecidesWhetherAPairHasTypes) {
  Write("pair.csv", "text,text_pair\na,cat\n");
  const auto types = [&] {
    return Predicted("--model=bert_sentences --input=pair.csv", "token_types");
  };
  EXPECT_THAT(types(), testing::ElementsAre(0, 0, 0, 1, 1));
  PatchJson("bert_sentences/tokenizer_config.json",
            R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  EXPECT_THAT(types(), testing::ElementsAre(0, 0, 0, 0, 0));
  PatchJson("bert_sentences/tokenizer_config.json", R"({"model_input_names": ["token_type_ids"]})");
  EXPECT_THAT(types(), testing::ElementsAre(0, 0, 0, 1, 1));
}

TEST_F(PublishedSettingsTest, SplitSpecialTokensKeepsTheirSpellingAsText) {
  Write("spelled.txt", "[SEP]\n");
  const std::string arguments = "--model=bert_sentences --input=spelled.txt";
  EXPECT_THAT(Predicted(arguments, "text"), testing::ElementsAre(2, 3, 3));
  PatchJson("bert_sentences/tokenizer_config.json", R"({"split_special_tokens": true})");
  EXPECT_THAT(Predicted(arguments, "text"), testing::ElementsAre(2, 1, 1, 1, 3));
}

TEST_F(PublishedSettingsTest, AnAdaptersTokenizerIsUsedAndExported) {
  std::filesystem::copy(path() / "llama/tokenizer.json", path() / "llama/adapter");
  Write("llama/adapter/tokenizer_config.json",
        R"({"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": true})");
  Write("bare.csv", "text\nthe cat\n");
  Write("spaced.csv", "text\n\" the cat\"\n");
  const Floats spaced = Predicted("--model=llama --input=spaced.csv", "text");
  EXPECT_EQ(Predicted("--model=llama --adapter=llama/adapter --input=bare.csv", "text"), spaced);
  Succeed("export --model=llama --adapter=llama/adapter --format=transformers --output=folder");
  EXPECT_EQ(Predicted("--model=folder --input=bare.csv", "text"), spaced);
}

TEST_F(PublishedSettingsTest, GenerationSettingsForbidAndFavourTokens) {
  using testing::ElementsAre;
  const std::string ends =
      R"({"eos_token_id": 0, "sequence_bias": [[[0], 90], [[7], 60], [[8], 30]], )";
  EXPECT_THAT(DrawnIds(ends + R"("min_new_tokens": 2})"), ElementsAre(7, 7, 0));
  EXPECT_THAT(DrawnIds(ends + R"("min_length": 2})"), ElementsAre(7, 0));
  EXPECT_THAT(DrawnIds(ends + R"("begin_suppress_tokens": [0, 7]})"), ElementsAre(8, 0));
  EXPECT_THAT(DrawnIds(ends + R"("min_new_tokens": 2, "suppress_tokens": [7]})"),
              ElementsAre(8, 8, 0));
  EXPECT_THAT(DrawnIds(ends + R"("min_new_tokens": 3, "bad_words_ids": [[7, 7], [0]]})"),
              ElementsAre(7, 8, 7, 0));
  EXPECT_THAT(DrawnIds(ends + R"("min_new_tokens": 4, "no_repeat_ngram_size": 2})"),
              ElementsAre(7, 7, 8, 7, 0));
}

TEST_F(PublishedSettingsTest, OtherDecodingIsRefusedUntilTheCallerChoosesOne) {
  const std::vector<int> greedy = DrawnIds("{}");
  EXPECT_EQ(DrawnIds(R"({"num_beams": 4})", "--temperature=0"), greedy);
  EXPECT_THAT(FailureOf("generate --model=llama"), testing::HasSubstr("num_beams"));
}

}  // namespace
}  // namespace paddle_lite
