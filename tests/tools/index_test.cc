// Saved, extended and approximate indexes, and reranking.

#include <fmt/format.h>

#include <future>

#include "paddle_lite/paddle_lite.h"
#include "tests/support/tensors.h"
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

TEST_F(IndexTest, NoWriterUndoesTheWorkOfAnother) {
  const Model model = Model::Load(PathOf("bert_sentences"), {.threads = 1});
  const std::string path = PathOf("i.safetensors");
  const Index one = Index::Of(model, "the cat");
  Index::Of(model, "a dog").Save(path);
  const Index stale = Index::Load(model, path);
  Write("a.txt", "the mat\n");
  const auto add_in_this_process = [&] {
    for (int i = 0; i < 10; ++i)
      Index::Update(model, path, [&](const Index& index) { return index.Plus(one); });
  };
  auto first = std::async(std::launch::async, add_in_this_process);
  auto second = std::async(std::launch::async, add_in_this_process);
  Succeed(
      "index --model=bert_sentences --index=i.safetensors --candidates=a.txt "
      "--output=i.safetensors");
  first.get();
  second.get();
  EXPECT_THAT([&] { stale.Plus(one).Save(path); },
              testing::ThrowsMessage<Error>(HasSubstr("another writer has changed it")));
  const Index fresh = Index::Load(model, path).Plus(one);
  fresh.Save(path);
  fresh.Plus(one).Save(path);
  EXPECT_EQ(Index::Load(model, path).size(), 24);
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

TEST_F(IndexTest, AFewVeryLongVectorsDoNotSpoilTheGraph) {
  const Model model = Model::Load(PathOf("bert_sentences"), {.threads = 1});
  const int64_t width = Predictor(model, {.layers = {model.VectorLayer()}}).outputs()[0].shape[0];
  std::vector<float> vectors(2000 * width);
  for (int64_t i = 0; i < std::ssize(vectors); ++i) {
    const double length = i / width % 500 == 7 ? 1e4 : 1;
    vectors[i] = static_cast<float>(length * std::sin(static_cast<double>(i * i)));
  }
  const auto middle = vectors.begin() + 1000 * width;
  Index::OfVectors(model, {vectors.begin(), middle})
      .Approximate()
      .Plus(Index::OfVectors(model, {middle, vectors.end()}))
      .Save(PathOf("i.safetensors"));
  Searcher searcher(Index::Load(model, PathOf("i.safetensors")));
  int64_t found = 0;
  for (int query = 0; query < 50; ++query) {
    const auto vector = std::span(vectors).subspan((100 + query) * width, width);
    const Matches exact = searcher.SearchVectors(vector, {.exact = true});
    const Matches approximate = searcher.SearchVectors(vector);
    for (const Match& match : exact)
      found += std::ranges::count(approximate, match.index, &Match::index) == 1 ? 1 : 0;
  }
  EXPECT_GE(found, 475);
}

TEST_F(IndexTest, ARerankerOrdersTheBestCandidates) {
  TrainReranker();
  Write("a.txt", "cat\nmat\ndog\n");
  Write("q.txt", "cat\n");
  const std::string flags = "--candidates=a.txt --k=1 --rerank=run/model.safetensors ";
  const auto best = nlohmann::json::parse(Nearest(flags))["nearest"];
  ASSERT_EQ(best.size(), 1U);
  EXPECT_EQ(best[0]["index"], 2);
  EXPECT_NEAR(best[0]["score"], 1 / (1 + std::exp(-2)), 1e-3);
  EXPECT_THAT(Nearest(flags + "--rerank_top=1"), HasSubstr("\"cat\""));

  // The names would give another order than the texts.
  const Model model = Model::Load(PathOf("bert_sentences"), {.threads = 1});
  const std::vector<std::string> texts = {"cat", "mat", "dog"};
  const std::vector<std::string> names = {"dog", "mat", "cat"};
  const std::string with_index = "--index=i.safetensors --k=1 --rerank=run/model.safetensors";
  Index::Of(model, texts).Named(names).Save(PathOf("i.safetensors"));
  const auto named = nlohmann::json::parse(Nearest(with_index))["nearest"][0];
  EXPECT_EQ(named["index"], 2);
  EXPECT_EQ(named["name"], "cat");

  const Output vectors =
      Predictor(model, {.layers = {model.SearchLayers().candidate}}).Predict(texts);
  const Index of_vectors = Index::OfVectors(model, {vectors.floats.begin(), vectors.floats.end()});
  const auto save_without_saying_where_the_texts_are = [&](const Index& index) {
    index.Save(PathOf("new.safetensors"));
    const Safetensors file = Safetensors::Open(PathOf("new.safetensors"));
    auto metadata = file.metadata;
    metadata.erase("paddle_lite.texts");
    metadata.erase("paddle_lite.checksum");
    WriteSafetensors(PathOf("i.safetensors"),
                     {{"vectors", file.tensors.at("vectors").InMemory()},
                      {"names", file.tensors.at("names").InMemory()}},
                     metadata);
  };
  const std::string refused = "nearest --model=bert_sentences --input=q.txt " + with_index;
  of_vectors.Named(names).Save(PathOf("i.safetensors"));
  EXPECT_THAT(FailureOf(refused), HasSubstr("needs the candidates' texts"));
  save_without_saying_where_the_texts_are(of_vectors.Named(names));
  EXPECT_THAT(FailureOf(refused), HasSubstr("needs the candidates' texts"));
  save_without_saying_where_the_texts_are(of_vectors.Named(texts));
  EXPECT_EQ(nlohmann::json::parse(Nearest(with_index))["nearest"], best);

  EXPECT_THAT(
      FailureOf("nearest --model=bert_sentences --input=q.txt --candidates=a.txt --rerank=bert"),
      HasSubstr("bert is no reranker"));
}

}  // namespace
}  // namespace paddle_lite
