// Published models on the rows of a fine-tune, classes with no training, and written answers.

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <sstream>

#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class BaseModelTest : public PublishedModelTest {
 protected:
  static constexpr const char* kTrainExample =
      "train --save_dir=run --config=" PADDLE_LITE_SOURCE_DIR "/examples/finetune_";
  static constexpr const char* kDecoder =
      PADDLE_LITE_SOURCE_DIR "/tests/published/tiny_decoders/llama";

  nlohmann::json FirstAnswer(const std::string& arguments) const {
    const std::string out = Succeed("predict " + arguments).out;
    return nlohmann::json::parse(out.substr(0, out.find('\n')));
  }
};

TEST_F(BaseModelTest, AnEmbedderChoosesAmongLabelsByTheirCosines) {
  Write("all.csv", "text\nthe cat sat\nthe dog\na cat on the mat\n");
  const std::vector<float> vectors =
      Predicted("--model=bert_sentences --input=all.csv", "search_vector");
  const int64_t width = std::ssize(vectors) / 3;
  const auto score = [&](int other) {
    return 20 * std::inner_product(vectors.begin(), vectors.begin() + width,
                                   vectors.begin() + other * width, 0.0);
  };
  const nlohmann::json answer = FirstAnswer(
      "--model=bert_sentences --input=all.csv --labels='the_dog,pet: a cat on the mat'")["label"];
  const int of_pet = answer[0]["label"] == "pet" ? 0 : 1;
  EXPECT_EQ(answer[1 - of_pet]["label"], "the_dog");
  EXPECT_NEAR(answer[of_pet]["probability"], 1 / (1 + std::exp(score(1) - score(2))), 1e-4);
  for (const auto& [flags, cause] :
       {std::pair{"--model=bert_sentences --labels=cat,Cat", "comes twice"},
        {"--model=bert_sentences --labels=cat", "at least two"},
        {"--model=bert_sentences --labels=a,b --label_template=none", "expected a {}"},
        {"--model=bert_tagger --labels=a,b", "this model is neither"}})
    EXPECT_THAT(FailureOf(fmt::format("predict --input=all.csv {}", flags)), HasSubstr(cause));
}

TEST_F(BaseModelTest, AnNliModelChoosesAmongLabelsByEntailment) {
  PatchJson("bert/config.json", R"({"id2label": {"0": "neutral", "1": "ENTAILMENT", "2": "no"}})");
  Write("pairs.csv",
        "text,text_pair\nthe cat,This example is dog.\nthe cat,This example is mat.\n");
  const std::vector<float> logits = Predicted("--model=bert --input=pairs.csv", "logits");
  Write("one.csv", "text\nthe cat\n");
  const nlohmann::json answer =
      FirstAnswer("--model=bert --input=one.csv --labels=dog,mat")["label"];
  EXPECT_NEAR(answer[answer[0]["label"] == "dog" ? 0 : 1]["probability"],
              1 / (1 + std::exp(logits[logits.size() / 2 + 1] - logits[1])), 1e-5);
  Succeed(
      "predict --model=bert --input=one.csv --labels=dog,mat --k=1 --keep=text --output=out.csv");
  EXPECT_THAT(Read("out.csv"), testing::StartsWith("text,label,label_probability\nthe cat,"));
}

TEST_F(BaseModelTest, AnEmbeddersBaseStandsBesideItAndBothReadTheSameFiles) {
  Write("pairs.csv",
        "query,answer\nthe cat,a mat\nthe dog,sat on\non the mat,the cat sat\ndog,cat\n");
  const nlohmann::json run =
      ResultOf(fmt::format("{}embedder.prototxt --pretrained=bert_sentences --train_data=pairs.csv "
                           "--test_data=pairs.csv",
                           kTrainExample));
  const nlohmann::json base =
      ResultOf("test --model=run/model.safetensors --baseline=bert_sentences --test_data=pairs.csv")
          ["baseline_model"];
  EXPECT_NEAR(base["loss"], run["starting_model"]["loss"], 1e-5);
  EXPECT_EQ(base["mrr"], run["starting_model"]["mrr"]);

  Write("text.csv", "id,Text\n1,the cat\n2,the dog\n");
  Write("text.jsonl", "{\"text\": \"the cat\"}\n{\"text\": \"the dog\"}\n");
  const std::vector<float> expected =
      Predicted("--model=run/model.safetensors --input='[\"the cat\",\"the dog\"]'", "embedding");
  for (const std::string file : {"text.csv", "text.jsonl"}) {
    EXPECT_EQ(Predicted("--model=run/model.safetensors --input=" + file, "embedding"), expected);
    Succeed(
        fmt::format("nearest --model=run/model.safetensors --input={0} --candidates={0}", file));
    EXPECT_EQ(FirstAnswer("--model=run/model.safetensors --labels=the_dog,the_cat --input=" +
                          file)["label"][0]["label"],
              "the_cat");
    // Both towers would read the one column, and every query would find itself.
    EXPECT_THAT(FailureOf("test --model=run/model.safetensors --test_data=" + file),
                HasSubstr("query"));
  }
}

TEST_F(BaseModelTest, AClassifiersBaseIsTestedByTheNamesOfTheClasses) {
  Write("rows.csv", "text,category\nthe cat,the_cat\nthe dog,the_dog\non the mat,on_the_mat\n");
  Succeed(fmt::format("{}classifier.prototxt --pretrained=bert_sentences --train_data=rows.csv",
                      kTrainExample));
  EXPECT_EQ(
      ResultOf("test --model=run/model.safetensors --baseline=bert_sentences --test_data=rows.csv")
          ["baseline_model"]["accuracy"],
      1);
}

TEST_F(BaseModelTest, AChatModelIsJudgedByWhatGenerateWrites) {
  Write("prompts.csv", "id,prompt\n007,the cat\n=8,where is the dog?\n");
  const std::string generate = fmt::format(
      "generate --model={} --chat --greedy --max_length=6 --input=prompts.csv", kDecoder);
  const nlohmann::json texts = ResultOf(generate)["texts"];
  Succeed(generate + " --keep=id --output=texts.jsonl");
  const std::string written = Read("texts.jsonl");
  EXPECT_EQ(nlohmann::json::parse(written.substr(0, written.find('\n'))),
            (nlohmann::json{{"id", "007"}, {"text", texts[0]}, {"finish_reason", "max_length"}}));
  EXPECT_EQ(Succeed(generate + " --keep=id").out.substr(0, 20), written.substr(0, 20));
  Succeed(generate + " --keep=id --output=texts.csv");
  EXPECT_THAT(Read("texts.csv"), testing::AllOf(testing::StartsWith("id,text,finish_reason\n007,"),
                                                HasSubstr("\n'=8,")));

  Write("rows.jsonl", nlohmann::json{{"prompt", "the cat"}, {"completion", texts[0]}}.dump() + R"(
{"messages": [{"role": "user", "content": "where is the dog?"}, {"role": "assistant", "content": "{\"on\": \"mat\"}"}]})");
  const nlohmann::json result = ResultOf(fmt::format(
      "test --model={0} --baseline={0} --test_data=rows.jsonl --max_length=6", kDecoder));
  EXPECT_EQ(result["exact_match"], 0.5);
  EXPECT_EQ(result["valid_json"], 0);
  EXPECT_EQ(result["field_f1"], 0);
  EXPECT_EQ(result["baseline_model"]["chrf"], result["chrf"]);
  ASSERT_EQ(result["worst_answers"].size(), 1);
  EXPECT_EQ(result["worst_answers"][0]["place"], "rows.jsonl:2");
  EXPECT_EQ(result["worst_answers"][0]["baseline_answer"], texts[1]);
}

TEST_F(BaseModelTest, AChatRunHoldsRowsOutAndComparesWhatItWrites) {
  std::string rows;
  for (int i = 0; i < 80; ++i)
    rows += fmt::format("{{\"prompt\": \"cat {}\", \"completion\": \"on the mat\"}}\n", i);
  Write("rows.jsonl", rows);
  const nlohmann::json run = ResultOf(fmt::format(
      "{}chat.prototxt --pretrained={} --train_data=rows.jsonl --num_passes=30 --threads=1",
      kTrainExample, kDecoder));
  EXPECT_EQ(run["samples"], 8);
  EXPECT_EQ(run["exact_match"], 1);
  EXPECT_EQ(run["starting_model"]["exact_match"], 0);
  EXPECT_EQ(run["verdict"]["starting_model"]["outcome"], "better");
  EXPECT_EQ(run["verdict"]["trivial"]["outcome"], "within_noise");  // Every answer is the same.
}

}  // namespace
}  // namespace paddle_lite
