// Searching a store, and judging the search.

#include <cmath>

#include "tests/tools/store_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

TEST_F(StoreTest, AVectorSearchGivesWhatAPlainIndexGivesWithItsPrompts) {
  PatchJson("bert_sentences/config_sentence_transformers.json",
            R"({"prompts": {"query": "a ", "document": "the "}})");
  Write("a.txt", "cat\na dog\nmat\ncat sat\n");
  Write("q.txt", "cat\n");
  RunIndex("--candidates=a.txt --output=i.safetensors");
  EXPECT_EQ(RunIndex("--index=i.safetensors --output=copy.db")["embedded"], 0);
  RunIndex("--candidates=a.txt --output=docs.db");
  const auto nearest = [&](const std::string& index) {
    return nlohmann::json::parse(
        Succeed("nearest --model=bert_sentences --input=q.txt --mode=vector --index=" + index)
            .out)["nearest"];
  };
  const auto expected = nearest("i.safetensors");
  for (const char* store : {"copy.db", "docs.db"}) {
    const auto hits = nearest(store);
    ASSERT_EQ(hits.size(), 4U);
    for (size_t i = 0; i < hits.size(); ++i) {
      EXPECT_EQ(hits[i]["text"], expected[i]["name"]);
      EXPECT_NEAR(hits[i]["score"], expected[i]["score"], 1e-5);
    }
  }
  EXPECT_THAT(FailureOf("nearest --model=bert --input=q.txt --index=docs.db"),
              HasSubstr("made by another model"));
  EXPECT_THAT(
      FailureOf(
          "nearest --model=bert_sentences --input=q.txt --index=i.safetensors --mode=keyword"),
      HasSubstr("need a store"));
}

TEST_F(StoreTest, KeywordsFindCodesNamesAndUnspacedScriptsAndAreNeverSyntax) {
  Store store = OpenStore();
  store.Add({{"code", "It fails with ERR-4021."},
             {"apart", "4021 was no err."},
             {"name", "Zo\u00eb is running"},
             {"tokyo", "\u6771\u4eac\u90fd\u306b\u4f4f\u3080"},
             {"kyoto", "\u4eac\u90fd\u306f\u6771\u3067\u306f\u306a\u3044"},
             {"thai", "\u0e09\u0e31\u0e19\u0e23\u0e31\u0e01\u0e41\u0e21\u0e27"},
             {"near", "near and not"}});
  const auto best = [&](const std::string& query) {
    const std::vector<Hit> hits = store.Search(query, {.mode = SearchMode::kKeyword});
    return hits.empty() ? "" : hits[0].id;
  };
  EXPECT_EQ(best("err-4021"), "code");
  EXPECT_EQ(best("ZOE"), "name");
  EXPECT_EQ(best("runs"), "name");
  EXPECT_EQ(best("\u6771\u4eac"), "tokyo");
  EXPECT_EQ(best("\u0e41\u0e21\u0e27"), "thai");
  EXPECT_EQ(best("NEAR(\" AND NOT terms:*"), "near");
  EXPECT_EQ(best("'); DROP TABLE documents; -- ^\""), "");
  EXPECT_EQ(store.Search("Zoe")[0].id, "name");
  EXPECT_THAT(store.Search("zoe runs", {.highlight = true})[0].highlights,
              testing::ElementsAre(std::pair(0, 3), std::pair(7, 14)));
  EXPECT_TRUE(store.Search(" ").empty());
}

TEST_F(StoreTest, FiltersCompareWhatFieldsMean) {
  Write("rows.csv", "Stock list\n\nID;Text;Year;Day;New\ncsv;cat;2021;16 March 2024 14:30;TRUE\n");
  RunIndex("--candidates=rows.csv --output=docs.db");
  Store store = OpenStore();
  store.Add(
      {{"a", "cat",
        R"({"year": 2019, "tags": ["x", "y"], "day": "2024-03-17", "by": {"name": "O'Neil"}})"},
       {"b", "dog",
        R"({"year": 2023.5, "tags": "y", "zip": "007", "new": false, "n": [9007199254740993, 12345678901234567891]})"}});
  const std::vector<std::pair<std::string, Ids>> cases = {
      {R"({"year": 2021})", {"csv"}},
      {R"({"year": "2019"})", {"a"}},
      {R"({"YEAR": {"gte": 2019, "lt": 2023.5}})", {"a", "csv"}},
      {R"({"year": {"$gt": 2021}})", {"b"}},
      {R"({"tags": "y", "year": [2019, 2021]})", {"a"}},
      {R"({"tags": {"in": []}})", {}},
      {R"({"day": {"lte": "2024-03-16"}})", {"csv"}},
      {R"({"day": {"gt": "2024-03-16"}})", {"a"}},
      {R"({"by.name": "O'Neil"})", {"a"}},
      {R"({"by.name": {"lt": "P"}})", {"a"}},
      {R"({"zip": "7"})", {}},
      {R"({"new": true})", {"csv"}},
      {R"({"n": 9007199254740992})", {}},
      {R"({"n": 12345678901234567890})", {}},
      {R"({"n": 12345678901234567891})", {"b"}},
      {R"({"id": ["b", "none"]})", {"b"}},
      {R"({"x' OR 1 --": 1})", {}}};
  for (const auto& [where, ids] : cases) EXPECT_EQ(Selected(store, where), ids) << where;
  for (const SearchMode mode : {SearchMode::kHybrid, SearchMode::kVector, SearchMode::kKeyword})
    EXPECT_EQ(IdsOf(store.Search("cat", {.k = 1, .mode = mode, .where = R"({"tags": "x"})"})),
              Ids{"a"});

  store.Add({{"c", "mat", R"({"year": 2021, "day": "03/04/2025"})"}});
  EXPECT_EQ(Selected(store, R"({"year": 2021})"), (Ids{"c", "csv"}));
  for (const auto& [where, message] :
       {std::pair(R"({"day": {"gt": "2024-01-01"}})", "has \"03/04/2025\""),
        {R"({"year": {"above": 1}})", "expected eq, in"},
        {R"({"year": {"gt": "2024-01-01"}})", "expected dates"},
        {"[1]", "expected an object"}}) {
    const std::string filter = where;
    EXPECT_THAT([&] { Selected(store, filter); },
                testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST_F(StoreTest, ChunksFitTheModelEndAtSentencesAndSayWhereTheyLie) {
  std::string text = "# The cat\n\n## A mat\n\n";
  for (int i = 0; i < 40; ++i) text += "The cat sat on the mat.\n";
  text += "\n## A dog\nA dog sat.\n";
  Write("docs/pets.md", text);
  PatchJson("bert_sentences/tokenizer_config.json", R"({"model_max_length": 32})");
  model_ = Model::Load(PathOf("bert_sentences"), {.threads = 1});
  Store store = OpenStore();
  store.AddFiles(PathOf("docs"));
  EXPECT_EQ(store.Get("pets.md").value().text, text);
  EXPECT_EQ(store.Search("sat").size(), 1U);
  const std::vector<Hit> chunks = store.Search("sat", {.k = 100, .chunks = true});
  ASSERT_GT(chunks.size(), 3U);
  int64_t sentences = 0;
  for (const Hit& hit : chunks) {
    EXPECT_EQ(text.substr(hit.start, hit.end - hit.start), hit.text);
    EXPECT_EQ(hit.line, 1 + std::count(text.begin(), text.begin() + hit.start, '\n'));
    EXPECT_TRUE(hit.text.ends_with('.')) << hit.text;
    EXPECT_EQ(hit.headings, (Ids{"The cat", hit.text == "A dog sat." ? "A dog" : "A mat"}));
    EXPECT_LE(model_.Tokenize("The cat > A mat\n" + hit.text).size(), 32U);
    sentences += std::ranges::count(hit.text, '.');
  }
  EXPECT_EQ(sentences, 41);
}

TEST_F(StoreTest, TestJudgesEachModeAndAReranker) {
  OpenStore().Add({{"1", "cat"}, {"2", "cat dog dog"}, {"3", "mat"}, {"4", "sat"}, {"5", "on"}});
  Write("q.jsonl", R"({"query": "cat", "relevant": [2, "3"]})");
  Write("q.csv", "query,relevant\ncat,\"['2', '3']\"\nnone,\n");
  const std::string test = "test --model=bert_sentences --index=docs.db --test_data=";
  const auto keyword = ResultOf(test + "q.jsonl --mode=keyword");
  EXPECT_NEAR(keyword["ndcg@10"], (1 / std::log2(3)) / (1 + 1 / std::log2(3)), 1e-9);
  EXPECT_EQ(keyword["recall@10"], 0.5);
  EXPECT_EQ(keyword["mrr"], 0.5);
  const auto all = ResultOf(test + "q.csv --report=r.html --rerank=" + TrainReranker());
  ASSERT_EQ(all["modes"].size(), 4U);
  EXPECT_EQ(all["modes"][3]["ndcg@10"], keyword["ndcg@10"]);
  EXPECT_EQ(all["mode"], "reranked");
  EXPECT_EQ(all["mrr"], 1);
  EXPECT_THAT(Read("r.html"), HasSubstr("<td>hybrid</td>"));
  Write("other.csv", "query,relevant\ncat,x\n");
  EXPECT_THAT(FailureOf(test + "other.csv"), HasSubstr("none of the relevant ids"));
}

TEST_F(StoreTest, AnEmbedderIsTunedOnJudgedQueriesWithHardNegatives) {
  OpenStore().Add({{"1", "the cat"}, {"2", "a dog"}, {"3", "the mat"}, {"4", "sat on"}});
  Write("q.csv", "query,relevant\ndog,1\nmat,2\nsat,3\ncat,4\n");
  const auto ndcg = [&](const std::string& flags) {
    return ResultOf("test --test_data=q.csv --mode=vector " + flags)["ndcg@10"].get<double>();
  };
  EXPECT_LT(ndcg("--model=bert_sentences --index=docs.db"), 0.9);
  const Outcome run =
      Succeed("train --config=" PADDLE_LITE_SOURCE_DIR
              "/examples/finetune_embedder.prototxt --pretrained=bert_sentences "
              "--index=docs.db --train_data=q.csv --save_dir=tuned --num_passes=100 --threads=1 "
              "--set='validation_share: 0 optimizer { learning_rate: 0.01 }'");
  // Holding whole queries out changes the config, which has to keep its published weights.
  const std::string untrained = "train --config=" PADDLE_LITE_SOURCE_DIR
                                "/examples/finetune_embedder.prototxt --pretrained=bert_sentences "
                                "--index=docs.db --train_data=q.csv "
                                "--test_data=q.csv --num_passes=0 --save_dir=";
  EXPECT_EQ(ResultOf(untrained + "grouped")["loss"],
            ResultOf(untrained + "plain --set='validation_share: 0'")["loss"]);
  EXPECT_THAT(run.err, HasSubstr("4 answers and as many hard negatives"));
  EXPECT_EQ(Shell("paddle_trainer get --index=docs.db --all | paddle_trainer index "
                  "--model=tuned/model.safetensors --candidates=- --output=tuned.db")
                .exit_code,
            0);
  EXPECT_EQ(ndcg("--model=tuned/model.safetensors --index=tuned.db"), 1);
  Succeed("export --model=tuned/model.safetensors --format=transformers --output=folder");
}

}  // namespace
}  // namespace paddle_lite
