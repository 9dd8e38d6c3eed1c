// How a published model reads text, through a resumed run and through an exported folder.

#include <fmt/format.h>

#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/language_model_test.h"

namespace paddle_lite {
namespace {

class TextRulesTest : public LanguageModelTest {
 protected:
  TextRulesTest() { Write("rows.csv", "text,text_pair,good\nthe [SEP] cat,,1\na dog,the mat,0\n"); }

  void WriteScorer(const std::string& subwords) const {
    Write("net.prototxt", fmt::format(R"(model {{
        layer {{ name: "text" type: "data" data {{ subwords {{ {} }} }} }}
        layer {{ name: "good" type: "data" data {{ numbers {{}} }} }}
        layer {{ name: "bert" type: "pretrained" input: "text" pretrained {{ model: "bert" }} }}
        layer {{ name: "mean" type: "sequence_pool" input: "bert" }}
        layer {{ name: "score" type: "fc" input: "mean" }}
        layer {{ name: "loss" type: "sigmoid_cross_entropy" input: ["score", "good"] }} }})",
                                      subwords));
  }

  void TrainInto(const std::string& folder, const std::string& flags) const {
    Succeed(fmt::format("train --train_data=rows.csv --save_dir={} {}", folder, flags));
  }

  void ExportRun() const {
    Succeed("export --model=run/model.safetensors --format=transformers --output=folder");
  }

  size_t CountTokens(const std::string& model, const Inputs& inputs) const {
    Predictor predictor(Model::Load(path() / model), {.layers = {"text"}});
    return predictor.Predict(inputs).ids.size();
  }
};

TEST_F(TextRulesTest, ARunThatBeganWithoutThemResumesWithoutThem) {
  PatchJson("bert/tokenizer_config.json", R"({"model_input_names": ["input_ids"]})");
  WriteScorer("pair_column: 'text_pair'");
  TrainInto("first", "--config=net.prototxt --num_passes=1");
  Write("whole.prototxt", Open("first/model.safetensors").metadata.at("paddle_lite.config"));
  Shell(R"(sed -E 's/(raw_special_tokens|windows|empty_pairs|pair_types): \w+//g' )"
        "whole.prototxt > plain.prototxt");
  const std::string plain = "--config=plain.prototxt --init_model=first/model.safetensors";
  TrainInto("straight", plain + " --num_passes=3");
  TrainInto("run", plain + " --num_passes=1");
  TrainInto("run", "--config=net.prototxt --resume --num_passes=2");
  TrainInto("run", "--config=net.prototxt --resume --num_passes=3");
  EXPECT_EQ(Predicted("--model=run/model.safetensors --input=rows.csv", "score"),
            Predicted("--model=straight/model.safetensors --input=rows.csv", "score"));
}

TEST_F(TextRulesTest, ARunDoesNotResumeUnderOtherRules) {
  WriteScorer("");
  TrainInto("run", "--config=net.prototxt --num_passes=1");
  WriteScorer("raw_special_tokens: false");
  EXPECT_THAT(
      FailureOf("train --config=net.prototxt --train_data=rows.csv --save_dir=run --resume"),
      testing::HasSubstr("raw_special_tokens: true -> false"));
}

TEST_F(TextRulesTest, AFolderKeepsSpecialTokensAsText) {
  WriteScorer("special_tokens: false");
  TrainInto("run", "--config=net.prototxt --num_passes=1");
  ExportRun();
  EXPECT_EQ(CountTokens("bert", {{"text", "[SEP]"}}), 3U);
  EXPECT_GT(CountTokens("folder", {{"text", "[SEP]"}}), 3U);
}

TEST_F(TextRulesTest, AnExportedRerankerThatPoolsStillReadsEmptyPairs) {
  WriteScorer("pair_column: 'text_pair'");
  TrainInto("run", "--config=net.prototxt --num_passes=1");
  ExportRun();
  EXPECT_EQ(CountTokens("folder", {{"text", "cat"}, {"text_pair", ""}}), 4U);
}

TEST_F(TextRulesTest, GenerationStopsAtTheEndTokenThatTheConfigTeaches) {
  WriteChatConfig("model: 'llama'", "end_id: 17");
  TrainOnChats();
  ExportRun();
  const std::vector<int> ids =
      nlohmann::json::parse(Read("folder/generation_config.json"))["eos_token_id"];
  EXPECT_THAT(ids, testing::Contains(17));
}

}  // namespace
}  // namespace paddle_lite
