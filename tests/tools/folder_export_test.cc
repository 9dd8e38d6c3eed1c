// What an exported folder keeps of a trained model. tests/published/test_round_trips.py opens such
// folders in their own libraries.

#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/training/save_dir/run_identity.h"
#include "tests/tools/language_model_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;
using testing::Not;

class FolderExportTest : public LanguageModelTest {
 protected:
  FolderExportTest() {
    Write("rows.csv",
          "text,answer,kind,price,weight,when\n"
          "a cat,the cat,pet,1000,-2,1700000000\n"
          "the mat is not,on a mat,thing,3000,5,1700000001\n");
  }

  // `layers` follow a layer "encoder" on the column `text`.
  void Train(const std::string& pretrained, const std::string& layers,
             const std::string& subwords = "") const {
    Write("net.prototxt", fmt::format(R"(model {{
        layer {{ name: "text" type: "data" data {{ subwords {{ {} }} }} }}
        layer {{ name: "encoder" type: "pretrained" input: "text" pretrained {{ {} }} }}
        {} }} optimizer {{ learning_rate: 0.01 }} num_passes: 3)",
                                      subwords, pretrained, layers));
    Succeed("train --config=net.prototxt --train_data=rows.csv --save_dir=run --overwrite");
  }

  static std::string Export(const std::string& format = "transformers") {
    return "export --model=run/model.safetensors --output=folder --format=" + format;
  }

  nlohmann::json JsonIn(const std::string& file) const { return nlohmann::json::parse(Read(file)); }

  nlohmann::json FirstAnswer(const std::string& model,
                             const std::string& input = "rows.csv") const {
    const std::string lines = Succeed("predict --input=" + input + " --model=" + model).out;
    return nlohmann::json::parse(lines.substr(0, lines.find('\n')));
  }

  static constexpr const char* kMeanClassifier = R"(
      layer { name: "kind" type: "data" data { label {} } }
      layer { name: "mean" type: "sequence_pool" input: "encoder" }
      layer { name: "out" type: "fc" input: "mean" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["out", "kind"] })";
};

TEST_F(FolderExportTest, EveryKindOfRegressionHeadGivesTheTargetsUnits) {
  const std::string mean = R"(layer { name: "mean" type: "sequence_pool" input: "encoder" })";
  for (const auto& [pretrained, head, format] : std::vector<std::array<std::string, 3>>{
           {"output: 'pooler'", "layer { name: 'out' type: 'fc' input: 'encoder' }",
            "transformers"},
           {"output: 'pooler' lora {}", "layer { name: 'out' type: 'fc' input: 'encoder' }",
            "peft"},
           {"", mean + "layer { name: 'out' type: 'fc' input: 'mean' }", "transformers"},
           {"", mean + "layer { name: 'out' type: 'fc' input: 'mean' activation: 'tanh' }",
            "transformers"}}) {
    SCOPED_TRACE(pretrained + head);
    Train("model: 'bert' " + pretrained, head + R"(
        layer { name: "y" type: "data" data { numbers { column: ["price", "weight"] } } }
        layer { name: "loss" type: "square_error" input: ["out", "y"] })");
    std::filesystem::remove_all(PathOf("folder"));
    Succeed(Export(format));
    const nlohmann::json ours = FirstAnswer("run/model.safetensors")["y"];
    const nlohmann::json theirs = FirstAnswer("folder")["logits"];
    EXPECT_NEAR(theirs[0], ours[0], 1e-2);
    EXPECT_NEAR(theirs[1], ours[1], 1e-4);
    const auto config = JsonIn(format == "peft" ? "folder/head_config.json" : "folder/config.json");
    EXPECT_EQ(config["problem_type"], "regression");
    EXPECT_EQ(config["id2label"], nlohmann::json({{"0", "price"}, {"1", "weight"}}));
  }
}

TEST_F(FolderExportTest, WhatAFolderCannotHoldIsRefusedByName) {
  Train("model: 'bert' output: 'pooler'", R"(
      layer { name: "when" type: "data" data { numbers {} } }
      layer { name: "kind" type: "data" data { label {} } }
      layer { name: "time" type: "fc" input: "encoder" }
      layer { name: "class" type: "fc" input: "encoder" }
      layer { name: "a" type: "softmax_cross_entropy" input: ["class", "kind"] }
      layer { name: "b" type: "square_error" input: ["time", "when"] })");
  EXPECT_THAT(FailureOf(Export()), HasSubstr("would lose this layer's weights"));
  EXPECT_THAT(FailureOf(Export() + " --layers=time"), HasSubstr("float32 would round"));
  EXPECT_FALSE(std::filesystem::exists(PathOf("folder")));
  Succeed(Export() + " --layers=class");
}

TEST_F(FolderExportTest, AClassifierOnPooledTokensKeepsItsLabelsAndNamesTheRightCall) {
  Train("model: 'roberta'", kMeanClassifier, "prefix: 'a `cat`\\n```\\n<b> ' max_length: 20");
  const std::string said = Succeed(Export()).out;
  EXPECT_THAT(said, HasSubstr("SentenceTransformer(folder)"));
  EXPECT_THAT(Read("folder/README.md"), HasSubstr(said.substr(said.find("\n\n") + 2)));
  EXPECT_EQ(Open("folder/model.safetensors").tensors.at("classifier.out_proj.weight").size(), 0);
  const nlohmann::json ours = FirstAnswer("run/model.safetensors")["kind"];
  EXPECT_EQ(FirstAnswer("folder")["label"], ours);
  Succeed("export --model=folder --format=transformers --output=again");
  EXPECT_EQ(FirstAnswer("again")["label"], ours);
}

TEST_F(FolderExportTest, APrefixStaysOneLiteralInTheReadme) {
  Train("model: 'bert' output: 'pooler'", R"(
      layer { name: "kind" type: "data" data { label {} } }
      layer { name: "out" type: "fc" input: "encoder" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["out", "kind"] })",
        R"(prefix: '"\n```<b> ')");
  Succeed(Export());
  EXPECT_THAT(Read("folder/README.md"), HasSubstr(R"(("\"\n\x60\x60\x60\x3cb> " + text))"));
  EXPECT_EQ(FirstAnswer("folder")["label"], FirstAnswer("run/model.safetensors")["kind"]);
}

TEST_F(FolderExportTest, TwoTowersKeepTheirPromptsAndTheirDotProduct) {
  const auto train = [&](const std::string& pooling) {
    Train("model: 'mpnet'",
          fmt::format(R"(
        layer {{ name: "answer" type: "data" data {{ subwords {{ prefix: "dog " }} }} }}
        layer {{ name: "other" type: "pretrained" input: "answer" share: "encoder" }}
        layer {{ name: "q" type: "sequence_pool" input: "encoder" }}
        layer {{ name: "a" type: "sequence_pool" input: "other" sequence_pool {{ type: {} }} }}
        layer {{ name: "loss" type: "in_batch_softmax" input: ["q", "a"] }})",
                      pooling),
          "prefix: 'cat '");
  };
  train("MAX");
  EXPECT_THAT(FailureOf(Export()), HasSubstr("a folder holds one tower"));
  train("MEAN");
  Succeed(Export());
  const nlohmann::json settings = JsonIn("folder/config_sentence_transformers.json");
  EXPECT_EQ(settings["prompts"], nlohmann::json({{"query", "cat "}, {"document", "dog "}}));
  EXPECT_EQ(settings["similarity_fn_name"], "dot");
}

TEST_F(FolderExportTest, APublishedEmbedderKeepsItsSettingsThroughAModelFile) {
  const std::string file = "config_sentence_transformers.json";
  PatchJson("bert_sentences/" + file,
            R"({"similarity_fn_name": "dot", "prompts": {"query": "cat ", "code": "/a/b "}})");
  Succeed("export --model=bert_sentences --output=one.safetensors");
  Succeed("export --model=one.safetensors --format=transformers --output=folder");
  for (const char* key : {"prompts", "similarity_fn_name"})
    EXPECT_EQ(JsonIn("folder/" + file)[key], JsonIn("bert_sentences/" + file)[key]);
}

TEST_F(FolderExportTest, ImageAdaptersHaveTheModulesNamesAndKeepTheirHeads) {
  Write("pictures.csv", "image,kind\n0.png,up\n1.png,down\n");
  for (const auto& [base, module] : {std::pair{"vit", "vit.layers.0.attention.q_proj"},
                                     {"dinov2", "dinov2.encoder.layer.0.attention.q_proj"}}) {
    Write("net.prototxt", R"(model {
        layer { name: "image" type: "data" data { image {} } }
        layer { name: "kind" type: "data" data { label {} } }
        layer { name: "e" type: "pretrained" input: "image" pretrained { lora { target: "q_proj" } } }
        layer { name: "out" type: "fc" input: "e" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["out", "kind"] }
      } optimizer { learning_rate: 0.05 } num_passes: 3)");
    Succeed(fmt::format(
        "train --config=net.prototxt --train_data=pictures.csv --save_dir=run --overwrite "
        "--pretrained={}",
        base));
    std::filesystem::remove_all(PathOf("folder"));
    Succeed(Export("peft"));
    EXPECT_EQ(JsonIn("folder/adapter_config.json")["target_modules"][0], module);
    EXPECT_LT(RelativeError(Predicted("--model=folder --input=pictures.csv", "logits"),
                            Predicted("--model=run/model.safetensors --input=pictures.csv", "out")),
              1e-5);
  }
}

TEST_F(FolderExportTest, NoFileHoldsAPathOfThisMachine) {
  const std::string here = path().string();
  PatchJson("llama/config.json", nlohmann::json({{"_name_or_path", here + "/llama"},
                                                 {"more", {{"origin", here + "/x"}}}})
                                     .dump());
  PatchJson("llama/tokenizer_config.json", nlohmann::json({{"vocab_file", here + "/v"}}).dump());
  WriteChatConfig(fmt::format("model: '{0}/llama' adapter: '{0}/llama/adapter'", here));
  TrainOnChats();
  Succeed(Export("peft"));
  Succeed("export --model=run/model.safetensors --format=transformers --output=run/merged");
  Succeed("export --model=run/model.safetensors --output=run/model.onnx");
  Succeed("export --model=run/model.safetensors --output=run/net.prototxt");
  EXPECT_EQ(Shell("grep -rlF '" + here + "' run folder").out, "");
  EXPECT_EQ(JsonIn("folder/adapter_config.json")["base_model_name_or_path"], "./llama");
  EXPECT_EQ(Shell("cd run && paddle_trainer generate --model=../folder --max_length=1").exit_code,
            0);
}

TEST(LocalPathsTest, ACheckpointThatHoldsPathsStillResumesOnTheSameBase) {
  const auto run_on = [](const std::string& source) {
    RunIdentity identity;
    identity.config = "model { source { " + source + " } }";
    return identity;
  };
  const RunIdentity before = run_on(R"(name: "/home/ada/base"
      file { name: "config.json" contents: '{"_name_or_path":"/home/ada/x","dim":8}' })");
  const std::string files = R"(architecture { unused: "more" }
      file { name: "config.json" contents: '{"dim":8}' } file { name: "more.json" contents: "{}" })";
  EXPECT_NO_THROW(RequireSameRun(before, run_on("name: './base' " + files), "checkpoint", {}));
  EXPECT_THROW(RequireSameRun(before, run_on("name: './other' " + files), "checkpoint", {}), Error);
}

TEST_F(FolderExportTest, AFailedOrKilledExportLeavesNothingAndCanBeRunAgain) {
  const std::string command = "export --model=bert_sentences --format=transformers --output=out/";
  std::filesystem::create_directories(PathOf("out/empty"));
  for (const std::string folder : {"new", "empty"}) {
    // The settings fit in this many blocks, and the weights do not.
    EXPECT_EQ(Shell(fmt::format("ulimit -f 5; paddle_trainer {}{}", command, folder)).exit_code, 1);
    EXPECT_EQ(Shell("find out -mindepth 1").out, "out/empty\n");
  }
  {
    // A kill runs no destructor, so nothing may have a name before the commit.
    AtomicFolder unfinished(PathOf("out/new"));
    unfinished.Add("sub/file").Append("text");
    EXPECT_THAT(Shell("ls -A out").out, Not(HasSubstr("new")));
  }
  for (const std::string folder : {"new", "empty"}) Succeed(command + folder);
  EXPECT_EQ(Shell("ls -A out").out, "empty\nnew\n");
  EXPECT_EQ(Shell("diff -r -x README.md out/new out/empty").exit_code, 0);
}

}  // namespace
}  // namespace paddle_lite
