// The requests `nearest` and `rerank`, run whole and row by row, and what a session keeps for them.

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class SearchRequestsTest : public PublishedModelTest {
 protected:
  using Json = nlohmann::json;

  Model Load(const std::string& name) const { return Model::Load(PathOf(name), {.threads = 1}); }

  // Does what a server does, with all the rows in one batch.
  static Json RowByRow(Session& session, const Request& request) {
    const RowJob job = session.Start(request).value();
    std::vector<EncodedRow> rows;
    int64_t estimate = 0;
    for (const std::string& row : job.rows)
      estimate += job.bytes_of_answer(rows.emplace_back(job.runner->Encode(row, job.truncate)));
    job.runner->PredictRows(rows);
    std::string list;
    for (int64_t i = 0; i < std::ssize(rows); ++i) list += (i > 0 ? "," : "") + job.answer_row(i);
    const std::string answer = job.finish ? job.finish() : R"({"outputs":[)" + list + "]}";
    EXPECT_LE(std::ssize(answer), estimate);
    return Json::parse(answer)["outputs"];
  }

  static Json Whole(Session& session, const Request& request) {
    return Json::parse(session.Run(request).json)["outputs"];
  }

  // The outputs, which have to be the same both ways but for rounding.
  static Json Outputs(Session& session, const Request& request) {
    Json whole = Whole(session, request);
    const Json expected = whole.flatten();
    const Json got = RowByRow(session, request).flatten();
    EXPECT_EQ(got.size(), expected.size());
    for (const auto& [path, value] : expected.items()) {
      if (path.ends_with("/score")) {
        EXPECT_NEAR(got.at(path), value, 1e-5);
      } else {
        EXPECT_EQ(got.at(path), value);
      }
    }
    return whole;
  }

  static std::vector<std::string> NamesIn(const Json& output) {
    std::vector<std::string> names;
    for (const Json& match : output["nearest"]) names.push_back(match["name"]);
    return names;
  }
};

TEST_F(SearchRequestsTest, NearestKeepsColumnsExcludesNamesAndReranks) {
  Session session(Load("bert_sentences"));
  Request request = Request::Parse(R"({"command": "nearest", "candidates": ["cat", "mat", "dog"],
      "input": [{"id": 7, "text": "cat"}, {"id": "b", "text": "dog"}], "keep": "id", "k": 1})");
  Json outputs = Outputs(session, request);
  EXPECT_EQ(outputs[0]["id"], 7);
  EXPECT_THAT(NamesIn(outputs[0]), ElementsAre("cat"));
  EXPECT_THAT(NamesIn(outputs[1]), ElementsAre("dog"));

  request.Set("k", "3").Set("exclude", R"(["dog", "cat"])");
  EXPECT_THAT(NamesIn(Outputs(session, request)[1]), ElementsAre("mat"));

  request.Set("exclude", R"(["mat"])").SetFromFlag("rerank", PathOf(TrainReranker()));
  outputs = Outputs(session, request.Set("keep", "null").Set("input", R"(["cat"])"));
  EXPECT_THAT(NamesIn(outputs[0]), ElementsAre("dog", "cat"));
}

TEST_F(SearchRequestsTest, NearestExcludesRowsOfUsersTogetherWithNames) {
  Write("log.csv", "time,user,item\n1,a,x\n2,a,y\n3,a,z\n1,b,w\n2,b,x\n");
  Succeed("train --config=" PADDLE_LITE_SOURCE_DIR
          "/examples/history_recommender.prototxt "
          "--train_data=log.csv --save_dir=run --num_passes=1 --set='validation_share: 0'");
  Session session(Load("run/model.safetensors"));
  const Json outputs = Outputs(session, Request::Parse(R"({"command": "nearest",
      "input": ["a", {"items": ["x", "y"]}], "exclude": ["w", {"user": "a", "item": "z"}]})"));
  EXPECT_THAT(NamesIn(outputs[0]), testing::UnorderedElementsAre("x", "y"));
  EXPECT_THAT(NamesIn(outputs[1]), ElementsAre("z"));
  const Outcome flags =
      Succeed(R"(nearest --model=run/model.safetensors --input='["a"]' --exclude='["x","y","z"]')");
  EXPECT_THAT(NamesIn(Json::parse(flags.out)), ElementsAre("w"));
}

TEST_F(SearchRequestsTest, ABlankQueryGetsAnAnswerAndACutOneSaysSo) {
  std::string text;
  for (int i = 0; i < 300; ++i) text += "cat ";
  Write("q.txt", "cat\n\ndog\n" + text + '\n');
  Write("a.txt", "cat\ndog\n");
  Session session(Load("bert_sentences"));
  const Json outputs = Whole(session, Request("nearest")
                                          .SetFromFlag("input", PathOf("q.txt"))
                                          .SetFromFlag("candidates", PathOf("a.txt"))
                                          .Set("k", "1")
                                          .Set("truncate", "true"));
  ASSERT_EQ(outputs.size(), 4U);
  EXPECT_THAT(NamesIn(outputs[2]), ElementsAre("dog"));
  EXPECT_FALSE(outputs[2].contains("truncated"));
  EXPECT_EQ(outputs[3]["truncated"], true);
}

TEST_F(SearchRequestsTest, ASessionKeepsCandidatesUntilTheirFileChangesUnlessItIsPinned) {
  const auto write_long_ago = [&](const std::string& text, int hours) {
    const std::filesystem::path file = Write("a.txt", text);
    last_write_time(file, last_write_time(file) - std::chrono::hours(hours));
  };
  write_long_ago("cat\n", 2);
  const Request request =
      Request("nearest").Set("input", R"(["cat"])").SetFromFlag("candidates", PathOf("a.txt"));
  Session session(Load("bert_sentences"));
  Session pinned(Load("bert_sentences"), {.pins_files = true});
  const std::shared_ptr<RowRunner> runner = session.Start(request).value().runner;
  EXPECT_EQ(session.Start(request).value().runner, runner);
  EXPECT_EQ(session.Start(Request(request).Set("truncate", "true")).value().runner, runner);
  EXPECT_THAT(NamesIn(Whole(pinned, request)[0]), ElementsAre("cat"));

  write_long_ago("dog\n", 1);
  EXPECT_THAT(NamesIn(Whole(session, request)[0]), ElementsAre("dog"));
  for (const std::string name : {"mat", "sat"}) {
    Write("a.txt", name + '\n');
    EXPECT_THAT(NamesIn(Whole(session, request)[0]), ElementsAre(name));
  }
  EXPECT_THAT(NamesIn(Outputs(pinned, request)[0]), ElementsAre("cat"));
}

TEST_F(SearchRequestsTest, AClientCannotHaveAVocabularyOfTokensEmbedded) {
  Session session(Load("bert_sentences"));
  EXPECT_THAT([&] { session.Start(Request("nearest").Set("input", R"(["cat"])")); },
              ThrowsMessage<Error>(HasSubstr("start the server with --candidates")));
}

TEST_F(SearchRequestsTest, AddedCandidatesAreCutAsThoseOfTheIndexWere) {
  std::string text;
  for (int i = 0; i < 300; ++i) text += i < 150 ? "cat " : "dog ";
  Write("a.txt", text + '\n');
  const std::string index =
      "index --model=bert_sentences --candidates=a.txt --output=i.safetensors ";
  Succeed(index + "--truncate");
  EXPECT_THAT(FailureOf(index + "--index=i.safetensors --notruncate"),
              HasSubstr("made with truncate=true"));
  Succeed(index + "--index=i.safetensors");
  const Matches matches =
      Searcher(Index::Load(Load("bert_sentences"), PathOf("i.safetensors"))).Search("cat");
  ASSERT_EQ(matches.size(), 2U);
  EXPECT_NEAR(matches[0].score, matches[1].score, 1e-6);
}

TEST_F(SearchRequestsTest, RerankSortsTextsAndScoresPairsInTheirOrder) {
  Session session(Load(TrainReranker()));
  Request request =
      Request::Parse(R"({"command": "rerank", "query": "cat", "texts": ["cat", "dog", "mat"]})");
  Json outputs = Outputs(session, request);
  ASSERT_EQ(outputs.size(), 3U);
  EXPECT_EQ(outputs[0]["index"], 1);
  EXPECT_NEAR(outputs[0]["score"], 1 / (1 + std::exp(-2)), 1e-3);
  outputs = Outputs(session, request.Set("raw_scores", "true").Set("return_text", "true"));
  EXPECT_EQ(outputs[2]["text"], "cat");
  EXPECT_NEAR(outputs[2]["score"], -1, 1e-2);

  outputs = Outputs(session, Request::Parse(R"({"command": "rerank", "raw_scores": true,
      "input": [{"query": "cat", "passage": "cat"}, {"query": "cat", "passage": "dog"}]})"));
  EXPECT_EQ(outputs[1]["index"], 1);
  EXPECT_NEAR(outputs[1]["score"], 2, 1e-2);

  EXPECT_THROW(session.Run(Request(request).Set("input", R"(["cat"])")), RequestError);
  EXPECT_THROW(session.Start(request.Set("texts", "null")), RequestError);
  EXPECT_THAT(FailureOf("rerank --model=bert --query=a --texts=b"), HasSubstr("is no reranker"));
}

TEST_F(SearchRequestsTest, AScoreThatIsNotANumberIsNull) {
  Write("net.prototxt", R"(model {
      layer { name: "x" type: "data" data { shape: 1 } }
      layer { name: "y" type: "data" data { shape: 1 } }
      layer { name: "score" type: "data" data { shape: 1 } }
      layer { name: "a" type: "add" input: ["x", "x"] }
      layer { name: "b" type: "add" input: ["y", "y"] }
      layer { name: "sum" type: "add" input: ["a", "b"] }
      layer { name: "logit" type: "fc" input: "sum" size: 1 }
      layer { name: "loss" type: "square_error" input: ["logit", "score"] } }
      optimizer { type: "sgd" learning_rate: 0.01 } num_passes: 1)");
  Write("t.csv", "x,y,score\n1,0,1\n0,1,0\n");
  Succeed("train --config=net.prototxt --train_data=t.csv --save_dir=run");
  Session session(Load("run/model.safetensors"));
  // The first row's `a` and `b` overflow to opposite infinities.
  const std::string rows = R"([{"x": 3e38, "y": -3e38}, {"x": 1, "y": 1}])";
  const Request rerank = Request("rerank").Set("input", rows);
  const Request nearest = Request::Parse(R"({"command": "nearest", "layers": ["sum"],
      "input": [{"x": 1, "y": 1}]})")
                              .Set("candidates", rows);
  for (const auto run : {Whole, RowByRow}) {
    EXPECT_TRUE(run(session, rerank).at(0).at("score").is_null());
    const Json matches = run(session, nearest).at(0).at("nearest");
    EXPECT_EQ(matches.at(0).at("score"), 16);
    EXPECT_TRUE(matches.at(1).at("score").is_null());
  }
}

}  // namespace
}  // namespace paddle_lite
