// Changing a store: rows, folders, crashes, and several processes.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "tests/tools/store_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

TEST_F(StoreTest, RowsAreAddedReplacedAndRemovedById) {
  EXPECT_EQ(RunIndex("--output=docs.db")["candidates"], 0);
  Store store = OpenStore();
  EXPECT_TRUE(store.Search("cat").empty());
  Write("a.jsonl",
        "{\"id\": 7, \"text\": \"a secret cat\", \"price\": 1.50}\n{\"id\": \"x\", \"text\": "
        "\"dog\"}\n");
  RunIndex("--index=docs.db --candidates=a.jsonl");
  EXPECT_EQ(store.Get("7").value().fields, R"({"price":1.50})");

  Write("b.csv", "id,text\n7,the mat\nx,dog\ny,dog\n");
  const auto changes = RunIndex("--index=docs.db --candidates=b.csv");
  for (const char* count : {"added", "replaced", "unchanged", "embedded"})
    EXPECT_EQ(changes[count], 1) << count;
  EXPECT_TRUE(store.Search("cat", {.mode = SearchMode::kKeyword}).empty());
  EXPECT_THAT(Succeed("index --model=bert_sentences --index=docs.db --remove=x,z").err,
              HasSubstr("no document has"));
  EXPECT_EQ(Selected(store), (Ids{"7", "y"}));

  Write("bad.csv", "id,text\nz,cat\n,dog\n");
  EXPECT_THAT(FailureOf("index --model=bert_sentences --index=docs.db --candidates=bad.csv"),
              HasSubstr("bad.csv:3"));
  EXPECT_THROW(store.Add({{"z", "cat"}, {"w", "cat", "[]"}}), Error);
  EXPECT_EQ(store.size(), 2);
  EXPECT_EQ(ResultOf("get --index=docs.db --ids=y,z")["missing"], Ids{"z"});
}

TEST_F(StoreTest, AFolderIsKeptUpToDate) {
  Write("site/docs/a.md", "# Cats\nthe cat\n# Dogs\na dog\n");
  Write("site/docs/sub/b.HTML", "<title>Mats</title>\n\n<p>the mat");
  Write("site/docs/c.txt", std::string("\xFF\xFEs\0a\0t\0", 8));
  Write("site/docs/latin.txt", "caf\xE9");
  Write("site/docs/x.pdf", "%PDF");
  Write("site/docs/.env", "secret");
  std::filesystem::create_symlink(Write("private.txt", "secret"), PathOf("site/docs/link.txt"));
  const auto first = RunIndex("--candidates=site/docs --output=site/docs.db");
  EXPECT_EQ(first["added"], 3);
  EXPECT_EQ(first["passed_over"].size(), 4U);

  std::filesystem::rename(PathOf("site"), PathOf("moved"));
  Write("moved/docs/a.md", "# Cats\nthe cat sat\n# Dogs\na dog\n");
  std::filesystem::rename(PathOf("moved/docs/c.txt"), PathOf("moved/docs/d.txt"));
  Write("more/a.md", "on");
  Store store = OpenStore("moved/docs.db");
  store.Add({{"row", "a dog"}});
  const auto second = RunIndex("--candidates=moved/docs/,more --index=moved/docs.db");
  EXPECT_EQ(second["embedded"], 2);
  EXPECT_EQ(second["unchanged"], 1);
  EXPECT_EQ(Selected(store), (Ids{"a.md", "d.txt", "more:a.md", "row", "sub/b.HTML"}));
  const Hit page = store.Search("mat", {.where = R"({"folder": "sub", "under": "sub"})"}).at(0);
  EXPECT_EQ(page.headings, Ids{"Mats"});
  EXPECT_EQ(page.line, 3);

  // A part of a folder drops only its own files, and one that cannot be read keeps its last text.
  std::filesystem::remove(PathOf("moved/docs/sub/b.HTML"));
  std::filesystem::remove(PathOf("moved/docs/a.md"));
  Write("moved/docs/d.txt", "\xE9");
  EXPECT_EQ(
      RunIndex("--candidates=moved/docs/sub,moved/docs/d.txt --index=moved/docs.db")["removed"], 1);
  EXPECT_EQ(Selected(store), (Ids{"a.md", "d.txt", "more:a.md", "row"}));
}

TEST_F(StoreTest, AMovedFolderIsRecognisedAndNoOtherIsTakenForIt) {
  for (const char* file : {"p/docs/a.md", "p/docs/b.md", "p/docs/c.md", "other/docs/a.md"})
    Write(file, "cat");
  const auto move = [&](const char* from, const char* to) {
    std::filesystem::rename(PathOf(from), PathOf(to));
  };
  RunIndex("--candidates=p/docs --output=p/docs/s.db");
  move("p/docs/s.db", "p/s.db");
  EXPECT_EQ(RunIndex("--candidates=p/docs --index=p/s.db")["unchanged"], 3);
  move("p/docs", "p/manual");
  EXPECT_EQ(RunIndex("--candidates=other/docs --index=p/s.db")["candidates"], 4);
  EXPECT_EQ(RunIndex("--candidates=p/manual --index=p/s.db")["unchanged"], 3);
  std::filesystem::copy(PathOf("p"), PathOf("copy"), std::filesystem::copy_options::recursive);
  EXPECT_EQ(RunIndex("--candidates=copy/manual --index=copy/s.db")["candidates"], 4);
}

TEST_F(StoreTest, NoOtherFileIsTakenForAStoreAndNoneReplacesOne) {
  OpenStore().Add({{"a", "cat"}});
  Write("q.txt", "cat\n");
  EXPECT_THAT(FailureOf("export --model=bert_sentences --output=docs.db"),
              HasSubstr("holds a store"));
  EXPECT_THAT(FailureOf("index --model=bert --output=docs.db"), HasSubstr("made by another model"));
  EXPECT_THAT(FailureOf("index --model=bert_sentences --index=typo.db --remove=a"),
              HasSubstr("no such store"));
  std::string bytes = Read("docs.db");
  bytes[68] = 'x';  // The header's application id.
  Write("other.db", bytes);
  EXPECT_THAT(FailureOf("index --model=bert_sentences --output=other.db"),
              HasSubstr("another program's database"));
  EXPECT_EQ(Read("other.db"), bytes);
  EXPECT_THROW(OpenStore("q.txt"), Error);
  EXPECT_EQ(Read("q.txt"), "cat\n");
}

TEST_F(StoreTest, AnOpenStoreFollowsANewFileOfItsName) {
  Store store = OpenStore();
  store.Add({{"old", "cat"}});
  std::filesystem::remove(PathOf("docs.db"));
  Write("a.csv", "id,text\nnew,cat\n");
  RunIndex("--candidates=a.csv --output=docs.db");
  EXPECT_EQ(Selected(store), Ids{"new"});
}

TEST_F(StoreTest, WritersTakeTurnsAndAReaderSeesOnlyWholeChanges) {
  const auto write = [&](const std::string& name) {
    Store store = OpenStore();
    for (int i = 0; i < 30; ++i)
      store.Add({{fmt::format("{}{}a", name, i), fmt::format("cat {}", i)},
                 {fmt::format("{}{}b", name, i), "cat"}});
  };
  auto first = std::async(std::launch::async, write, "x");
  auto second = std::async(std::launch::async, write, "y");
  Store reader = OpenStore();
  while (first.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    EXPECT_EQ(Selected(reader).size() % 2, 0U);
  first.get();
  second.get();
  EXPECT_EQ(Selected(reader).size(), 120U);
}

TEST_F(StoreTest, AFullDiskLosesNothing) {
  OpenStore().Add({{"a", "cat"}});
  std::string rows = "id,text,notes\n";
  for (int i = 0; i < 15; ++i) rows += fmt::format("{},mat,{}\n", i, std::string(100'000, 'x'));
  Write("rows.csv", rows + "a,dog,\n");
  const Outcome run = Shell(
      "trap '' XFSZ; ulimit -f 1000; paddle_trainer index --model=bert_sentences "
      "--index=docs.db --candidates=rows.csv");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.err, HasSubstr("docs.db: "));
  EXPECT_EQ(OpenStore().Get("a").value().text, "cat");
  EXPECT_EQ(RunIndex("--index=docs.db --candidates=rows.csv")["candidates"], 16);
}

// The same step always makes the same change. It also writes its own number.
std::pair<std::vector<Document>, std::vector<std::string>> RandomStoreChange(int step) {
  constexpr std::array kWords = {"the ", "cat ", "sat. ", "on ", "a ", "mat ", "dog "};
  std::mt19937 random(step);
  std::vector<Document> documents = {{"step", std::to_string(step)}};
  std::vector<std::string> removed;
  for (unsigned id = random() % 200; id < 400; id += 1 + random() % 200) {
    if (random() % 3 == 0) {
      removed.push_back(std::to_string(id));
      continue;
    }
    Document& document = documents.emplace_back(
        Document{std::to_string(id), "", fmt::format(R"({{"kind":{}}})", random() % 3)});
    for (unsigned words = 1 + random() % 60; words > 0; --words)
      document.text += kWords[random() % kWords.size()];
  }
  return {documents, removed};
}

TEST_F(StoreTest, AStoreWhoseWriterWasKilledEqualsOneBuiltAfresh) {
  RunIndex("--output=docs.db --approximate");
  std::map<std::string, Document> expected;
  std::mt19937 random(1);
  int steps = 0;
  for (int kills = 0; kills < 100; ++kills) {
    std::array<int, 2> pipe_ends{};
    ASSERT_EQ(pipe(pipe_ends.data()), 0);
    const pid_t child = fork();
    if (child == 0) {
      try {
        Store store = OpenStore();
        for (int step = steps; write(pipe_ends[1], ".", 1) == 1; ++step) {
          const auto [documents, removed] = RandomStoreChange(step);
          store.Add(documents, removed);
        }
      } catch (const Error& error) {
        std::fputs(error.what(), stderr);
      }
      _exit(1);
    }
    close(pipe_ends[1]);
    // The first byte says that it has started, and each other one acknowledges a change.
    char byte = 0;
    ASSERT_EQ(read(pipe_ends[0], &byte, 1), 1);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 40'000));
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));
    int acknowledged = steps;
    while (read(pipe_ends[0], &byte, 1) == 1) ++acknowledged;
    close(pipe_ends[0]);

    Store store = OpenStore();
    const int done = std::stoi(store.Get("step").value_or(Document{"", "-1"}).text) + 1;
    ASSERT_THAT(done, testing::AnyOf(acknowledged, acknowledged + 1));
    for (; steps < done; ++steps) {
      const auto [documents, removed] = RandomStoreChange(steps);
      for (const Document& document : documents) expected[document.id] = document;
      for (const std::string& id : removed) expected.erase(id);
    }
    ASSERT_EQ(store.size(), std::ssize(expected));
    for (const auto& [id, document] : expected)
      ASSERT_EQ(store.Get(id).value().text, document.text);
  }

  Store store = OpenStore();
  Store fresh = OpenStore("fresh.db");
  for (const auto& [id, document] : expected) fresh.Add({document});
  const auto scores = [](Store& searched, const StoreSearchOptions& options) {
    std::map<std::pair<std::string, int64_t>, float> by_place;
    for (const Hit& hit : searched.Search("the cat sat", options))
      by_place[{hit.id, hit.start}] = hit.score;
    return by_place;
  };
  for (const SearchMode mode : {SearchMode::kHybrid, SearchMode::kVector, SearchMode::kKeyword}) {
    for (const char* where : {"", R"({"kind": 1})"}) {
      const StoreSearchOptions options{.k = 10'000, .mode = mode, .where = where, .chunks = true};
      const auto got = scores(store, options);
      ASSERT_EQ(got.size(), scores(fresh, options).size());
      for (const auto& [place, score] : scores(fresh, options))
        EXPECT_NEAR(got.at(place), score, 1e-4);
    }
  }
  const StoreSearchOptions through_graph{.k = 1, .mode = SearchMode::kVector, .ef = 8};
  EXPECT_NEAR(store.Search("a dog", through_graph).at(0).score,
              fresh.Search("a dog", through_graph).at(0).score, 0.01);
}

}  // namespace
}  // namespace paddle_lite
