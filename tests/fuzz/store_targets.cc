// From a document, a query, a filter or a store's file to hits.

#include <array>
#include <cstdlib>

#include "paddle_lite/paddle_lite.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

const Model& ModelOfStore() {
  static const Model kModel =
      Model::Load(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny/bert_sentences", {.threads = 1});
  return kModel;
}

void SearchEveryWay(Store& store, std::string_view query) {
  for (const Hit& hit : store.Search(query, {.k = 3, .chunks = true, .highlight = true}))
    store.Get(hit.id);
  store.Search(query,
               {.k = 1, .mode = SearchMode::kVector, .where = R"({"n": {"gt": 0}})", .ef = 1});
}

// The first byte picks the file's ending.
void FuzzDocument(std::string_view bytes) {
  constexpr std::array kNames = {"page.md", "page.html", "rows.jsonl", "rows.csv"};
  static Store store(ModelOfStore(), FuzzFolder().PathOf("documents.db"));
  if (bytes.empty()) return;
  const char* name = kNames[static_cast<uint8_t>(bytes[0]) % kNames.size()];
  const StoreChanges changes = store.AddFiles(FuzzFolder().Write(name, bytes.substr(1)));
  // Markdown's chunks have to add up to its text.
  if (name == kNames[0] && changes.passed_over.empty() &&
      bytes.find_first_of("\xEF\xFE\xFF\x1F") == bytes.npos &&
      store.Get(name).value().text != bytes.substr(1))
    std::abort();
  SearchEveryWay(store, bytes.substr(1, 100));
}

std::vector<std::string> DocumentSeeds() {
  return {
      "0---\ntitle: 'a'\n---\n# The *cat*\r\n## Mat\nsat on. A dog\n\nTwo\n===\n```\n# "
      "x\n```\n\u6771\u4eac\u3002",
      "1<meta charset=latin1><title>t</title><h1>a<h2>b</h2></h1><p hidden>x<pre> "
      "y\n</pre><td>&amp;\xE9",
      R"(2{"id": 1.0, "title": "a\nb", "text": "ERR-1 cat", "n": [1, "2,5", {"d": "3/4/2025"}]})",
      "3id;text;n\na;the cat;1.234,5\n"};
}

void FuzzFilter(std::string_view bytes) {
  static Store store(ModelOfStore(), FuzzFolder().PathOf("filtered.db"));
  store.Add({{"a", "cat", R"({"n": 1, "day": "2024-03-16", "tags": ["x"]})"}});
  store.Search("cat", {.mode = SearchMode::kKeyword, .where = std::string(bytes)});
}

std::vector<std::string> FilterSeeds() {
  return {
      R"({"n": {"$gte": "1", "lt": 1e9}, "day": {"lte": "16 March 2024"}, "tags": ["x", true], "id": 7})"};
}

// A store is too large to be an input, so each four bytes say where one byte of it is changed.
void FuzzStoreFile(std::string_view bytes) {
  static const std::string kSound = [] {
    const std::string path = FuzzFolder().PathOf("sound.db");
    Session(ModelOfStore())
        .Run(Request("index").SetFromFlag("output", path).Set("approximate", "true"));
    std::vector<Document> documents(60);
    for (size_t i = 0; i < documents.size(); ++i) {
      documents[i] = {std::to_string(i), "", R"({"n": 1})"};
      for (size_t bits = i + 1; bits > 0; bits /= 2)
        documents[i].text += bits % 2 == 0 ? "cat " : "dog ";
    }
    Store(ModelOfStore(), path).Add(documents);
    return ReadWholeFile(path);
  }();
  constexpr size_t kPage = 8192;
  std::string file = kSound;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const auto number = [&](size_t at) { return size_t{static_cast<uint8_t>(bytes[at])}; };
    // A page's rows lie at its end.
    const size_t page = number(0) % (file.size() / kPage);
    file[(page + 1) * kPage - 1 - (number(1) << number(2) % 6)] = bytes[3];
  }
  Store store(ModelOfStore(), FuzzFolder().Write("damaged.db", file));
  SearchEveryWay(store, "cat");
  store.Add({{"1", "the mat"}}, {"2"});
}

std::vector<std::string> StoreFileSeeds() { return {"", "abcd", "\x05\x01\x02\x7F"}; }

FUZZ_TARGET(document, FuzzDocument, DocumentSeeds);
FUZZ_TARGET(filter, FuzzFilter, FilterSeeds);
FUZZ_TARGET(store_file, FuzzStoreFile, StoreFileSeeds);

}  // namespace
}  // namespace paddle_lite
