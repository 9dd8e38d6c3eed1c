// Texts that are longer than a model's max_length: windows for embeddings, and a flag for the rest.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "paddle_lite/c_api.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class LongTextTest : public PublishedModelTest {
 protected:
  using Vector = std::vector<float>;

  // Each word is one token, so a window holds four of them.
  static constexpr const char* kLong = "the cat the mat a dog a dog cat cat";
  static constexpr const char* kFirstWindow = "the cat the mat";

  LongTextTest() {
    for (const std::string model : {"bert", "bert_sentences"})
      PatchJson(model + "/tokenizer_config.json", R"({"model_max_length": 6})");
    Write("long.jsonl", fmt::format("{{\"text\": \"a dog\"}}\n{{\"text\": \"{}\"}}\n", kLong));
  }

  static Vector VectorOf(Predictor& predictor, const std::string& text) {
    const Output output = predictor.Predict(text);
    return {output.floats.begin(), output.floats.end()};
  }

  static Vector Normalized(Vector vector) {
    const float norm =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0F));
    for (float& value : vector) value /= norm;
    return vector;
  }

  static Vector WeightedMean(Predictor& predictor,
                             const std::vector<std::pair<std::string, float>>& windows) {
    Vector mean;
    for (const auto& [text, share] : windows) {
      const Vector vector = VectorOf(predictor, text);
      mean.resize(vector.size());
      for (size_t i = 0; i < mean.size(); ++i) mean[i] += share * vector[i];
    }
    return mean;
  }

  static Vector MeanOfWindows(Predictor& predictor) {
    return WeightedMean(predictor,
                        {{kFirstWindow, 0.4F}, {"a dog a dog", 0.4F}, {"cat cat", 0.2F}});
  }

  Vector SecondRow(const std::string& flags, const std::string& layer) const {
    const Vector both = Predicted(flags + " --input=long.jsonl", layer);
    return {both.begin() + std::ssize(both) / 2, both.end()};
  }
};

TEST_F(LongTextTest, AnEmbeddingIsTheMeanOfItsWindows) {
  const Model model = Model::Load(path() / "bert");
  Predictor plain(model, {.layers = {"embedding"}});
  const Vector mean = MeanOfWindows(plain);
  EXPECT_LT(RelativeError(VectorOf(plain, kLong), mean), 1e-5);
  EXPECT_THAT(plain.outputs()[0].truncated, testing::IsEmpty());
  EXPECT_LT(RelativeError(SecondRow("--model=bert", "embedding"), mean), 1e-5);
  EXPECT_LT(RelativeError(SecondRow("--model=bert", "search_vector"), Normalized(mean)), 1e-5);

  // The logits beside it are those of the cut text.
  Predictor both(model, {.layers = {"embedding", "logits"}});
  EXPECT_LT(RelativeError(VectorOf(both, kLong), mean), 1e-5);
  const Output logits = both.output("logits");
  EXPECT_THAT(logits.truncated, ElementsAre(0));
  both.Predict(kFirstWindow);
  EXPECT_THAT(logits.floats, testing::ElementsAreArray(both.output("logits").floats));
}

TEST_F(LongTextTest, AModelThatNormalisesDoesSoAgainUnlessItTruncates) {
  Predictor unit(Model::Load(path() / "bert_sentences"));
  EXPECT_LT(RelativeError(SecondRow("--model=bert_sentences", "embedding"),
                          Normalized(MeanOfWindows(unit))),
            1e-5);
  EXPECT_LT(RelativeError(SecondRow("--model=bert_sentences --truncate", "embedding"),
                          VectorOf(unit, kFirstWindow)),
            1e-5);
  const auto run = Succeed("predict --model=bert_sentences --input=long.jsonl");
  EXPECT_THAT(run.out + run.err,
              testing::AllOf(Not(HasSubstr("truncated")), Not(HasSubstr("cut"))));
}

TEST_F(LongTextTest, EachWindowOfAFineTunedEmbedderHasThePrefix) {
  Write("pairs.csv", "query,answer\ncat,mat\ndog,the\n");
  std::string config = ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/examples/finetune_embedder.prototxt");
  Write("net.prototxt",
        config.replace(config.find("subwords {}"), 11, "subwords { prefix: 'a ' }"));
  Succeed("train --config=net.prototxt --pretrained=bert --train_data=pairs.csv --save_dir=run");
  Predictor predictor(Model::Load(path() / "run/model.safetensors"));
  const Vector mean = WeightedMean(predictor, {{"the cat the", 0.6F}, {"mat dog", 0.4F}});
  EXPECT_LT(RelativeError(VectorOf(predictor, "the cat the mat dog"), Normalized(mean)), 1e-5);
}

TEST_F(LongTextTest, ARowCanBeReadAheadInSteps) {
  Predictor predictor(Model::Load(path() / "bert_sentences"));
  std::string text;
  for (int i = 0; i < 9; ++i) text.append(kLong) += ' ';
  const Vector expected = VectorOf(predictor, text);
  std::vector<EncodedRow> rows = {predictor.Encode('"' + text + '"')};
  EXPECT_EQ(rows[0].tokens, 90 + 23 * 2);
  for (const int64_t unread : {46, 6, 0}) {
    rows.push_back(rows.back());
    predictor.ReadAhead(rows.back(), 41);
    EXPECT_EQ(rows.back().unread_tokens, unread);
  }
  const Output output = predictor.PredictRows(rows);
  for (int64_t row = 0; row < output.samples; ++row) {
    const std::span<const float> vector = output.FloatsOf(row);
    EXPECT_LT(RelativeError(Vector(vector.begin(), vector.end()), expected), 1e-5) << row;
  }
  EXPECT_TRUE(predictor.Encode('"' + text + '"', /*truncate=*/true).is_truncated);
}

TEST_F(LongTextTest, ASearchReadsAllOfItsQueriesAndCandidates) {
  const Model model = Model::Load(path() / "bert_sentences");
  const std::vector<std::string> texts = {kFirstWindow, kLong};
  Searcher in_memory(Index::Of(model, texts));
  const auto best = in_memory.Search(kLong, 2);
  EXPECT_EQ(best[0].index, 1);
  EXPECT_NEAR(best[0].score, 1, 1e-5);
  EXPECT_LT(best[1].score, 0.9999);

  Write("first.jsonl", fmt::format(R"({{"text": "{}"}})", kFirstWindow));
  const auto score = [&](const std::string& flag) -> double {
    Succeed("index --model=bert_sentences --candidates=long.jsonl --output=i.safetensors " + flag);
    const nlohmann::json hits = nlohmann::json::parse(
        Succeed("nearest --model=bert_sentences --index=i.safetensors --input=first.jsonl").out);
    std::filesystem::remove(path() / "i.safetensors");
    return hits["nearest"][hits["nearest"][0]["index"] == 1 ? 0 : 1]["score"];
  };
  EXPECT_NEAR(score(""), best[1].score, 1e-5);
  EXPECT_NEAR(score("--truncate"), 1, 1e-5);
}

TEST_F(LongTextTest, AClassifierSaysWhichAnswersAreOfACutText) {
  const std::string lines = Succeed("predict --model=bert --input=long.jsonl").out;
  EXPECT_THAT(lines.substr(0, lines.find('\n')), Not(HasSubstr("truncated")));
  EXPECT_THAT(lines, EndsWith("],\"truncated\":true}\n"));
  Succeed("predict --model=bert --input=long.jsonl --output=out.csv --batch_size=1");
  EXPECT_THAT(Read("out.csv"), testing::MatchesRegex("label,.*,truncated\n.*,false\n.*,true\n"));

  Write("kept.csv", fmt::format("text,truncated\n{},no\n", kLong));
  EXPECT_THAT(Succeed("predict --model=bert --input=kept.csv --keep=truncated").out,
              EndsWith("\"input_truncated\":true}\n"));
  Predictor predictor(Model::Load(path() / "bert"));
  EXPECT_THAT(predictor.Predict(std::vector<std::string>{kLong, "a", kLong}).truncated,
              ElementsAre(0, 2));
  EXPECT_THAT(predictor.JsonOf(2), EndsWith(",\"truncated\":true}"));
}

TEST_F(LongTextTest, ARerankerSaysWhichPairsItCut) {
  Write("scores.csv", "text,other,good\ncat,mat,1\ncat,dog,0\n");
  Write("net.prototxt", R"(model {
      layer { name: "text" type: "data" data { subwords { pair_column: "other" } } }
      layer { name: "good" type: "data" data { numbers {} } }
      layer { name: "bert" type: "pretrained" input: "text" pretrained { model: "bert" output: "pooler" } }
      layer { name: "score" type: "fc" input: "bert" }
      layer { name: "loss" type: "sigmoid_cross_entropy" input: ["score", "good"] } })");
  Succeed("train --config=net.prototxt --train_data=scores.csv --save_dir=run");
  Write("query.jsonl", R"({"text": "cat"})");
  const nlohmann::json hits = nlohmann::json::parse(
      Succeed("nearest --model=bert_sentences --candidates=long.jsonl --input=query.jsonl "
              "--rerank=run/model.safetensors")
          .out)["nearest"];
  ASSERT_EQ(hits.size(), 2U);
  for (const nlohmann::json& hit : hits) EXPECT_EQ(hit.contains("truncated"), hit["index"] == 1);

  Predictor ids(Model::Load(path() / "run/model.safetensors"), {.layers = {"text"}});
  EXPECT_EQ(ids.Predict({{"text", "cat"}, {"other", ""}}).ids.size(), 4U);
}

TEST_F(LongTextTest, CAsksForTheCutAndLearnsOfIt) {
  PaddleLiteModel* model = paddle_lite_load_model((path() / "bert_sentences").c_str());
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(model, nullptr, 1, 1);
  const std::array texts = {"a", kLong};
  const PaddleLiteInput input = {.type = PADDLE_LITE_TEXT,
                                 .values = static_cast<const void*>(texts.data()),
                                 .value_count = texts.size()};
  ASSERT_NE(paddle_lite_predict(predictor, &input, 1), nullptr) << paddle_lite_error();
  EXPECT_EQ(paddle_lite_truncated(predictor, nullptr), 0);
  EXPECT_EQ(paddle_lite_set_truncate(predictor, 1), 0);
  paddle_lite_predict(predictor, &input, 1);
  const int64_t* samples = nullptr;
  ASSERT_EQ(paddle_lite_truncated(predictor, &samples), 1);
  EXPECT_EQ(samples[0], 1);
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(model);
}

}  // namespace
}  // namespace paddle_lite
