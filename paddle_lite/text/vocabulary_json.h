// Reads the two long lists of a tokenizer.json as a stream. Building a JSON tree of them would take
// several times the time and the memory.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "paddle_lite/text/token_table.h"

namespace paddle_lite::subwords {

struct ModelVocabulary {
  TokenTable tokens;
  std::vector<double> scores;  // Unigram's log probability for each id. Otherwise empty.
};

// From `{"token": id, ...}`, or from Unigram's `[["token", score], ...]`.
ModelVocabulary ParseVocabulary(std::string_view json);

// From `["left right", ...]` or `[["left", "right"], ...]`.
void ForEachMerge(std::string_view json,
                  const std::function<void(std::string_view left, std::string_view right)>& body);

}  // namespace paddle_lite::subwords
