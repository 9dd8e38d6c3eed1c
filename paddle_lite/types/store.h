// What a store of documents takes and gives.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace paddle_lite {

struct Document {
  std::string id;  // If it is empty, a store makes one from the text and the fields.
  std::string text;
  std::string fields = "{}";  // A JSON object. Its `title`, if any, heads the text.
};

enum class SearchMode : uint8_t { kHybrid, kVector, kKeyword };

struct StoreSearchOptions {
  int k = 10;
  SearchMode mode = SearchMode::kHybrid;
  // A filter on the fields, as JSON: {"lang": ["en", "de"], "year": {"gte": 2020}}.
  std::string where = {};
  bool chunks = false;     // Whether a document may be found several times.
  bool highlight = false;  // Whether hits get their `highlights`.
  bool exact = false;      // These two are as in SearchOptions.
  int ef = 0;
};

// A document that a search has found, with its best chunk as its text.
struct Hit : Document {
  // By vector it is the dot product, by keywords BM25, and by both a share from 0 to 1.
  float score = 0;
  std::vector<std::string> headings = {};  // Those above the chunk, the outermost first.
  // Where the chunk lies in the document's text, in Unicode characters.
  int64_t start = 0;
  int64_t end = 0;
  int64_t line = 0;  // Where it starts in the document's file or text, from 1.
  // The start and the end of each word of the query in `text`, in characters.
  std::vector<std::pair<int64_t, int64_t>> highlights = {};
};

// What a change has done, in documents.
struct StoreChanges {
  int64_t added = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t removed = 0;
  int64_t embedded_chunks = 0;
  // Each file or row that was not taken, and why.
  std::vector<std::pair<std::string, std::string>> passed_over = {};
};

}  // namespace paddle_lite
