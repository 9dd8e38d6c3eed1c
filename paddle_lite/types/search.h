// What a search takes and gives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

struct Match {
  int64_t index = 0;      // The candidate's id in the vocabulary, or else its row.
  std::string_view name;  // Empty for a candidate given in memory. It lives as long as the index.
  // The dot product, which for unit vectors is the cosine; or the negated distance, if a published
  // model asks for one.
  float score = 0;
};

// The results of a search. It owns them and their names, and its copies share them.
class Matches : public std::span<const Match> {
 public:
  Matches() = default;
  Matches(std::span<const Match> matches, std::shared_ptr<const void> owner)
      : std::span<const Match>(matches), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

struct IndexOptions {
  // The layer that embeds the queries and then, if it differs, the one that embeds the candidates.
  // By default, the two towers of a two-tower loss, or else Model::VectorLayer().
  std::vector<std::string> layers = {};
  // For Index's constructor: a comma-separated list of files to index in place of the vocabulary.
  std::string candidates = {};
  std::optional<SearchPrompts> prompts = {};  // By default, the model's own.
};

struct SearchOptions {
  int k = 10;
  std::span<const std::string> exclude = {};  // The names of candidates to leave out.
  bool exact = false;                         // Whether to ignore an approximate index's graph.
  // How many candidates an approximate search keeps in view. More find more of the best, and take
  // longer. 0 means the default.
  int ef = 0;
};

}  // namespace paddle_lite
