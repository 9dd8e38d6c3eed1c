// Times exact and approximate search for single queries on one thread, and measures the recall.
// Usage: paddle_lite_search MODEL INDEX QUERIES, where each line of QUERIES is a text.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "paddle_lite/paddle_lite.h"

namespace {

using paddle_lite::SearchOptions;

struct Round {
  double microseconds = 0;         // For a query, with embedding it.
  std::vector<float> scores = {};  // The ten best of each query.
};

Round SearchAll(paddle_lite::Searcher& searcher, const std::vector<std::string>& queries,
                const SearchOptions& options) {
  Round round;
  const auto start = std::chrono::steady_clock::now();
  for (const std::string& query : queries)
    std::ranges::transform(searcher.Search(query, options), std::back_inserter(round.scores),
                           &paddle_lite::Match::score);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  round.microseconds = taken.count() / static_cast<double>(queries.size());
  return round;
}

// Candidates can tie, so one counts as found if it scores as high as the exact tenth best.
double Recall(const Round& exact, const Round& approximate) {
  constexpr float kRounding = 1e-6;
  double found = 0;
  for (size_t i = 0; i < exact.scores.size(); ++i)
    found += approximate.scores[i] >= exact.scores[i / 10 * 10 + 9] - kRounding ? 1 : 0;
  return found / static_cast<double>(exact.scores.size());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw paddle_lite::Error("expected a model, an index and a file of queries");
  paddle_lite::Searcher searcher(
      paddle_lite::Index::Load(paddle_lite::Model::Load(argv[1]), argv[2]));
  std::vector<std::string> queries;
  std::ifstream file(argv[3]);
  for (std::string line; std::getline(file, line);) queries.push_back(line);
  for (int round = 0; round < 3; ++round) {
    const Round exact = SearchAll(searcher, queries, {.exact = true});
    fmt::print("exact: {:.0f} us\n", exact.microseconds);
    for (const int ef : {0, 32, 64, 256}) {
      const Round found = SearchAll(searcher, queries, {.ef = ef});
      fmt::print("  ef {}: {:.0f} us, {:.1f} times as fast, recall {:.3f}\n",
                 ef == 0 ? "by default" : std::to_string(ef), found.microseconds,
                 exact.microseconds / found.microseconds, Recall(exact, found));
    }
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
