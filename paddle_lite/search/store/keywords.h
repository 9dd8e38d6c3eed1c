// Search by keywords, with FTS5's BM25. The words are cut here, and FTS5 only stems the English
// ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/search/store/store_file.h"

namespace paddle_lite {

// A word in the form in which it is compared, and the bytes of the text that it stands for.
struct Term {
  std::string form;
  size_t begin;
  size_t end;
  bool is_unspaced;  // Whether it is one or two characters of a script without spaces.
};

// Letter case, accents and vowel points are dropped. In a script without spaces,
// each character is a term, and so is each pair of neighbours.
std::vector<Term> FindTerms(std::string_view text);

// `context` is searched as a part of the chunk, but is not shown.
void AddKeywords(Database& database, int64_t chunk, std::string_view context,
                 std::string_view text);
void RemoveKeywords(Database& database, int64_t document);

// Finds the chunks that have any word of a text. Nothing in that is taken for FTS5's syntax.
class KeywordQuery {
 public:
  // If the store has more `chunks` than `keeps_all_up_to`, the words that a tenth of them have are
  // dropped, unless there are no others. They add little to a score, but take most of the time.
  KeywordQuery(Database& database, int64_t chunks, std::string_view text,
               int64_t keeps_all_up_to = 50'000);

  bool has_dropped_words() const { return has_dropped_words_; }
  // All that match, in the order of their keys. `documents` is null, or has those that may.
  std::vector<ScoredChunk> Match(const std::vector<bool>* documents) const;
  // Where the query's words are in a chunk's text, in characters.
  std::vector<std::pair<int64_t, int64_t>> Highlights(int64_t chunk, std::string_view text) const;

 private:
  Database& database_;
  std::string expression_;
  bool has_dropped_words_ = false;
};

}  // namespace paddle_lite
