// Saved, extended and approximate indexes, and reranking.

#include <fmt/format.h>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class IndexTest : public PublishedModelTest {
 protected:
  std::string Nearest(const std::string& flags) const {
    return Succeed("nearest --model=bert_sentences --input=q.txt " + flags).out;
  }
};

TEST_F(IndexTest, ASavedAndExtendedIndexGivesWhatItsCandidatesGive) {
  Write("a.txt", "the cat\na dog\nthe cat\n");
  Write("b.txt", "the mat\nthe cat sat\n");
  Write("q.txt", "the cat\n");
  const auto expected = nlohmann::json::parse(Nearest("--candidates=a.txt,b.txt"))["nearest"];
  for (const char* kind : {"--approximate", "--noapproximate"}) {
    Succeed(fmt::format("index --model=bert_sentences --candidates=a.txt --output=i.safetensors {}",
                        kind));
    const auto result = ResultOf(
        "index --model=bert_sentences --index=i.safetensors --candidates=b.txt "
        "--output=i.safetensors");
    EXPECT_EQ(result["approximate"], kind == std::string("--approximate"));
    const auto got = nlohmann::json::parse(Nearest("--index=i.safetensors"))["nearest"];
    ASSERT_EQ(got.size(), 5U);
    for (size_t i = 0; i < got.size(); ++i) {
      EXPECT_EQ(got[i]["name"], expected[i]["name"]);
      EXPECT_NEAR(got[i]["score"], expected[i]["score"], 1e-5);
    }
  }
  const std::string with_bert = "nearest --model=bert --input=q.txt --index=";
  EXPECT_THAT(FailureOf(with_bert + "i.safetensors"), HasSubstr("made by another model"));
  EXPECT_THAT(FailureOf(with_bert + "bert/expected.safetensors"), HasSubstr("expected an index"));
  std::string bytes = Read("i.safetensors");
  bytes.back() ^= 1;
  Write("i.safetensors", bytes);
  EXPECT_THAT(FailureOf(with_bert + "i.safetensors"), HasSubstr("damaged"));
}

TEST_F(IndexTest, AGraphFindsNearlyAllOfTheBestDespiteManyCopies) {
  const Model model = Model::Load(PathOf("bert_sentences"), {.threads = 2});
  const int64_t width = Predictor(model, {.layers = {model.VectorLayer()}}).outputs()[0].shape[0];
  std::vector<float> vectors(3000 * width);
  for (int64_t i = 0; i < std::ssize(vectors); ++i) {
    const int64_t at = i / width % 3 == 0 ? i % width : i;
    vectors[i] = static_cast<float>(std::sin(static_cast<double>(at * at)));
  }
  Index::OfVectors(model, vectors).Approximate().Save(PathOf("i.safetensors"));
  Searcher searcher(Index::Load(model, PathOf("i.safetensors")));
  int found = 0;
  for (int query = 0; query < 50; ++query) {
    const auto vector = std::span(vectors).subspan(query * (width + 1), width);
    const float tenth = searcher.SearchVectors(vector, {.exact = true}).back().score;
    for (const Match& match : searcher.SearchVectors(vector, {.ef = 64}))
      found += match.score > tenth - 1e-4 ? 1 : 0;
  }
  EXPECT_GE(found, 475);
}

TEST_F(IndexTest, ARerankerOrdersTheBestCandidates) {
  Write("net.prototxt", R"(model {
    layer { name: "query" type: "data" data { text {} } }
    layer { name: "passage" type: "data" data { text {} } }
    layer { name: "score" type: "data" data { shape: 1 } }
    layer { name: "a" type: "lookup" input: "query" size: 1 lookup { pool: SUM } }
    layer { name: "b" type: "lookup" input: "passage" size: 1 lookup { pool: SUM } }
    layer { name: "logit" type: "add" input: ["a", "b"] }
    layer { name: "loss" type: "square_error" input: ["logit", "score"] } }
    optimizer { type: "sgd" learning_rate: 0.2 } num_passes: 200)");
  Write("t.csv", "query,passage,score\ncat,cat,-1\ncat,dog,2\ncat,mat,0\n");
  Succeed("train --config=net.prototxt --train_data=t.csv --save_dir=run");
  Write("a.txt", "cat\nmat\ndog\n");
  Write("q.txt", "cat\n");
  const std::string flags = "--candidates=a.txt --k=1 --rerank=run/model.safetensors ";
  const auto best = nlohmann::json::parse(Nearest(flags))["nearest"];
  ASSERT_EQ(best.size(), 1U);
  EXPECT_EQ(best[0]["index"], 2);
  EXPECT_NEAR(best[0]["score"], 1 / (1 + std::exp(-2)), 1e-3);
  EXPECT_THAT(Nearest(flags + "--rerank_top=1"), HasSubstr("\"cat\""));
  EXPECT_THAT(
      FailureOf("nearest --model=bert_sentences --input=q.txt --candidates=a.txt --rerank=bert"),
      HasSubstr("expected a reranker"));
}

}  // namespace
}  // namespace paddle_lite
