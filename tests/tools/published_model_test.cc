#include "tests/tools/published_model_test.h"

#include <fmt/format.h>

#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

TEST_F(PublishedModelTest, AClassifierNamesItsClassesAndCanBeTested) {
  const auto answer = nlohmann::json::parse(
      Shell("echo the cat | paddle_trainer predict --model=distilbert --input=-").out);
  EXPECT_THAT(answer.dump(), testing::ContainsRegex("red.*green|green.*red"));
  Write("test.csv", "text,label\nthe cat,red\nthe cat,green\nthe cat,blue\n");
  EXPECT_NEAR(ResultOf("test --model=distilbert --test_data=test.csv")["accuracy"], 1.0 / 3, 1e-9);
}

TEST_F(PublishedModelTest, ATaggerNamesTheClassOfEachWord) {
  const auto line = nlohmann::json::parse(
      Shell("echo the cat | paddle_trainer predict --model=bert_tagger --input=-").out);
  EXPECT_EQ(line["words"], nlohmann::json::array({"the", "cat"}));
  const auto logits =
      nlohmann::json::parse(
          Shell(
              "echo the cat | paddle_trainer predict --model=bert_tagger --input=- --layers=logits")
              .out)["logits"][1]
          .get<std::vector<float>>();
  const std::string id = std::to_string(std::ranges::max_element(logits) - logits.begin());
  EXPECT_EQ(line["tags"][0],
            nlohmann::json::parse(Read("bert_tagger/config.json"))["id2label"][id]);
}

TEST_F(PublishedModelTest, NearestComparesCosines) {
  Write("candidates.csv", "text\nthe mat\nthe cat\na dog\n");
  const std::string out = Shell(
                              "echo the cat | paddle_trainer nearest --model=bert --input=- "
                              "--candidates=candidates.csv --k=1")
                              .out;
  EXPECT_THAT(
      out, testing::AllOf(testing::HasSubstr("the cat"), testing::ContainsRegex(":(1|0\\.9999)")));
}

TEST_F(PublishedModelTest, SlipsWithPathsAreExplained) {
  EXPECT_THAT(FailureOf("export --model=bert --output=bert/model.safetensors"),
              testing::HasSubstr("among the weights"));
  EXPECT_THAT(FailureOf("predict --model=vit/model.safetensors --input=images.csv"),
              testing::HasSubstr("give the folder"));
  EXPECT_THAT(FailureOf("predict --model=some/model --input=texts.csv"),
              testing::HasSubstr("hf:some/model"));
}

TEST_F(PublishedModelTest, LongTextsAreCutWithANote) {
  EXPECT_THAT(Succeed("predict --model=bert_sentences --input=texts.csv").err,
              testing::HasSubstr("12 tokens"));
}

TEST_F(PublishedModelTest, TheLimitOfSentenceTransformersComesBeforeThatOfTheTokenizer) {
  Write("long.txt",
        "a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a\n");
  const std::string arguments = "--model=bert_sentences --input=long.txt";
  EXPECT_EQ(Predicted(arguments, "text").size(), 12U);
  PatchJson("bert_sentences/sentence_bert_config.json", R"({"max_seq_length": 20})");
  EXPECT_EQ(Predicted(arguments, "text").size(), 20U);
}

TEST_F(PublishedModelTest, TheLibraryTakesFoldersAndNeverDownloads) {
  Predictor predictor(Model::Load(path() / "bert_sentences"));
  EXPECT_EQ(predictor.Predict("the cat").floats.size(), 5U);
  EXPECT_THAT(ErrorOf([] { Model::Load("hf:some/model"); }), testing::HasSubstr("never downloads"));
}

TEST_F(PublishedModelTest, WhatWouldMakeAnotherModelIsRefusedByName) {
  for (const auto& [file, changes, message] : std::vector<std::array<std::string, 3>>{
           {"roberta/config.json", R"({"model_type": "t5"})", R"(unsupported model_type "t5")"},
           {"roberta/config.json", R"({"hidden_act": "mish"})", R"(unsupported hidden_act "mish")"},
           {"roberta/config.json", R"({"position_embedding_type": "rotary"})", "rotary"},
           {"roberta/config.json", R"({"is_decoder": true})", "unsupported is_decoder true"},
           {"roberta/config.json", R"({"auto_map": {"AutoModel": "x.Y"}})", "auto_map"},
           {"roberta/config.json", R"({"architectures": ["RobertaForMultipleChoice"]})",
            "MultipleChoice"},
           {"roberta/config.json", R"({"architectures": 3})", "config.json"},
           {"roberta/config.json", R"({"num_hidden_layers": 1})",
            "encoder.layer.1.attention.output.LayerNorm.bias\", with 15 more, is left over"},
           {"roberta/config.json", R"({"num_hidden_layers": 3})",
            "expected a tensor \"encoder.layer.2."},
           {"roberta/config.json", R"({"intermediate_size": 9})", "got F32 of shape [12]"},
           {"bert/model.safetensors.index.json",
            R"({"weight_map": {"x": "../vit/model.safetensors"}})", "inside the model's folder"},
           {"bert_sentences/1_Pooling/config.json", R"({"pooling_mode": "weightedmean"})",
            "weightedmean"},
           {"bert_sentences/2_Dense/config.json", R"({"activation_function": "my.Own"})", "my.Own"},
           {"bert_sentences/2_Dense/config.json", R"({"module_input_name": "x"})",
            "module_input_name"},
           {"bert_sentences/config_sentence_transformers.json",
            R"({"similarity_fn_name": "maxsim"})", "similarity_fn_name"},
           {"bert_sentences/sentence_bert_config.json", R"({"modality_config": {"message": {}}})",
            "modality_config"},
           {"roberta/config.json", R"({"is_causal": true})", "unsupported is_causal true"},
           {"bert_sentences/sentence_bert_config.json", R"({"tokenizer_args": {"a": 1}})",
            "tokenizer_args"},
           {"dinov2/config.json", R"({"use_swiglu_ffn": true})", "use_swiglu_ffn"},
           {"vit/preprocessor_config.json", R"({"resample": 1})", "unsupported resample 1"},
           {"vit/preprocessor_config.json", R"({"image_processor_type": "Other"})", "\"Other\""}}) {
    const std::string before = Read(file);
    PatchJson(file, changes);
    EXPECT_THAT(
        FailureOf("export --output=x.safetensors --model=" + file.substr(0, file.find('/'))),
        testing::HasSubstr(message));
    Write(file, before);
  }
  std::filesystem::rename(path() / "vit/model.safetensors", path() / "vit/pytorch_model.bin");
  EXPECT_THAT(FailureOf("predict --model=vit --input=images.csv"), testing::HasSubstr("a pickle"));
}

TEST_F(PublishedModelTest, AUserCanBringTheTemplateOfAnotherFamily) {
  PatchJson("distilbert/config.json", R"({"model_type": "mine"})");
  Write("distilbert/architecture.prototxt", R"(
    parameter { name: "vocab_size" } parameter { name: "dim" }
    model {
      layer { name: "text" type: "data" data { subwords { vocab_size: $vocab_size } } }
      layer { name: "hidden" type: "lookup" input: "text" size: $dim }
    }
    architecture {
      features: "hidden" base_prefix: "distilbert."
      tensor { ours: "hidden" theirs: "embeddings.word_embeddings" }
      unused: ["embeddings", "transformer", "pre_classifier", "classifier"]
    })");
  Write("cat.txt", "cat\n");
  const std::vector<float> table =
      ValuesOf(Open("distilbert/model.safetensors")
                   .tensors.at("distilbert.embeddings.word_embeddings.weight"));
  const std::vector<float> vector = Predicted("--model=distilbert --input=cat.txt", "embedding");
  ASSERT_EQ(vector.size(), 8U);
  for (size_t i = 0; i < 8; ++i)  // The ids of [CLS], "cat" and [SEP] are 2, 6 and 3.
    EXPECT_NEAR(vector[i], (table[2 * 8 + i] + table[6 * 8 + i] + table[3 * 8 + i]) / 3, 1e-6);
}

class PretrainedLayerTest : public PublishedModelTest {
 protected:
  void WriteClassifier(const std::string& encoder_options, const std::string& rest = "") const {
    Write("net.prototxt", R"(model {
      layer { name: "text" type: "data" data { subwords {} } }
      layer { name: "label" type: "data" data { label {} } }
      layer { name: "encoder" type: "pretrained" input: "text" )" +
                              encoder_options + R"( }
      layer { name: "mean" type: "sequence_pool" input: "encoder" }
      layer { name: "logits" type: "fc" input: "mean" }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
    }
    train_data { path: "texts.csv" } batch_size: 2 num_passes: 4 )" +
                              rest);
  }

  // The layers of `encoder` that a run has changed, up to the second dot of their names.
  std::set<std::string> ChangedParts(const std::string& model) const {
    Succeed("export --model=mpnet --output=start.safetensors");
    const Safetensors start = Open("start.safetensors");
    std::set<std::string> parts;
    for (const auto& [name, tensor] : Open(model).tensors) {
      if (!name.starts_with("encoder.")) continue;
      const std::string own = name.substr(8);
      if (ValuesOf(tensor) != ValuesOf(start.tensors.at(own)))
        parts.insert(own.substr(0, own.find('.', own.starts_with("blocks") ? 7 : 0)));
    }
    return parts;
  }
};

TEST_F(PretrainedLayerTest, TrainsAllWeightsOrTheTopBlocksOrNone) {
  for (const auto& [options, parts] : std::map<std::string, std::set<std::string>>{
           {"pretrained { model: 'mpnet' }",
            {"words", "positions", "embedding_norm", "blocks.0", "blocks.1"}},
           {"pretrained { model: 'mpnet' train_top_blocks: 1 }", {"blocks.1"}},
           {"pretrained { model: 'mpnet' } frozen: true", {}}}) {
    WriteClassifier(options);
    Succeed("train --config=net.prototxt --save_dir=run --overwrite");
    EXPECT_EQ(ChangedParts("run/model.safetensors"), parts) << options;
  }
}

TEST_F(PretrainedLayerTest, KeptFeaturesTrainAsComputedOnesDo) {
  WriteClassifier("pretrained { model: 'mpnet' } frozen: true");
  const double kept = ResultOf("train --config=net.prototxt --save_dir=kept")["loss"];
  WriteClassifier("pretrained { model: 'mpnet' } learning_rate_scale: 0");
  EXPECT_NEAR(ResultOf("train --config=net.prototxt --save_dir=computed")["loss"], kept, 1e-5);
}

TEST_F(PretrainedLayerTest, AResumedRunEndsWithTheSameBytes) {
  WriteClassifier("pretrained { model: 'mpnet' train_top_blocks: 1 }");
  Succeed("train --config=net.prototxt --save_dir=whole");
  Succeed("train --config=net.prototxt --save_dir=parts --num_passes=2");
  Succeed("train --config=net.prototxt --save_dir=parts --resume");
  EXPECT_EQ(Read("parts/model.safetensors"), Read("whole/model.safetensors"));
}

TEST_F(PretrainedLayerTest, TheTrainedFileNeedsNoOtherAndExportsAsSentenceModules) {
  WriteClassifier("pretrained { model: 'roberta' }");
  Succeed("train --config=net.prototxt --save_dir=run");
  std::filesystem::remove_all(path() / "roberta");
  Write("cat.txt", "the cat\n");
  const std::vector<float> logits =
      Predicted("--model=run/model.safetensors --input=cat.txt", "logits");
  const std::string command =
      "export --model=run/model.safetensors --format=transformers --output=back";
  Succeed(command);
  EXPECT_LT(RelativeError(Predicted("--model=back --input=cat.txt", "embedding"), logits), 1e-6);
  EXPECT_THAT(FailureOf(command), testing::HasSubstr("new or empty folder"));
}

TEST_F(PretrainedLayerTest, AnInitialModelComesBeforeThePublishedOneAndMustMatch) {
  WriteClassifier("pretrained { model: 'mpnet' }");
  const double loss = ResultOf("train --config=net.prototxt --save_dir=first")["loss"];
  const std::string again =
      "train --config=net.prototxt --save_dir=second --overwrite --num_passes=0 --init_model=";
  EXPECT_EQ(ResultOf(again + "first/model.safetensors")["loss"], loss);
  EXPECT_THAT(FailureOf(again + "dinov2"), testing::HasSubstr("no tensor has the name"));
}

TEST_F(PretrainedLayerTest, APublishedHeadKeepsTheOrderOfItsLabels) {
  Write("train.csv", "text,label\nthe cat,blue\na dog,blue\na mat,green\n");
  Write("net.prototxt", R"(model {
    layer { name: "text" type: "data" data { subwords {} } }
    layer { name: "label" type: "data" data { label {} } }
    layer { name: "y" type: "pretrained" input: "text" pretrained { model: "bert" output: "logits" } }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["y", "label"] }
  })");
  EXPECT_NEAR(
      ResultOf("train --config=net.prototxt --train_data=train.csv --num_passes=0 --save_dir=run")
          ["loss"],
      ResultOf("test --model=bert --test_data=train.csv")["loss"].get<double>(), 1e-6);
}

TEST_F(PretrainedLayerTest, MistakesPointAtTheUsersLine) {
  for (const auto& [options, message] : std::map<std::string, std::string>{
           {"", "expected a model"},
           {"pretrained { model: 'absent' }", "with a config.json"},
           {"pretrained { model: 'vit' }", "this is an image model"},
           {"pretrained { model: 'bert' output: 'hiden' }", R"(did you mean "hidden"?)"},
           {"pretrained { model: 'bert' train_top_blocks: 3 }", "from 1 to 2, got 3"},
           {"pretrained { model: 'bert' } size: 3", R"("size" does not apply)"},
           {"pretrained { model: 'bert' } learning_rate_scale: -1", "at least 0"}}) {
    WriteClassifier(options);
    EXPECT_THAT(FailureOf("check --config=net.prototxt"),
                testing::AllOf(testing::HasSubstr("net.prototxt:4:"), testing::HasSubstr(message)));
  }
}

TEST_F(PretrainedLayerTest, TheExamplesTrainWithAnotherModel) {
  Write("classes.csv", "text,category\nthe cat,cat\na dog,dog\n");
  Write("pairs.csv", "query,answer\nthe cat,a cat\na dog,the dog\n");
  for (const auto& [example, arguments] : std::map<std::string, std::string>{
           {"classifier", "--pretrained=distilbert --train_data=classes.csv"},
           {"embedder", "--pretrained=mpnet --train_data=pairs.csv"},
           {"images", "--pretrained=vit --train_data=images.csv"}}) {
    const std::string train =
        fmt::format("train --overwrite --save_dir=run --config={}/examples/finetune_{}.prototxt {}",
                    PADDLE_LITE_SOURCE_DIR, example, arguments);
    EXPECT_LT(ResultOf(train + " --num_passes=20")["loss"],
              ResultOf(train + " --num_passes=0")["loss"])
        << example;
    Succeed("export --model=run/model.safetensors --format=transformers --output=" + example);
  }
}

TEST_F(PublishedModelTest, TimeTakesAModel) {
  for (const std::string mode : {"predict", "train"})
    EXPECT_GT(ResultOf("time --model=bert --seconds=0.01 --mode=" + mode)["step_ms"], 0);
}

}  // namespace
}  // namespace paddle_lite
