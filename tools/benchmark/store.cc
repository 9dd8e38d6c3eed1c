// Times a store on one thread, for store.py, and prints JSON.
// Usage: paddle_lite_store MODEL STORE QUERIES, where QUERIES has the floats of vectors of 384.
// It first opens the store, searches once and replaces documents. Each line of standard input then
// has an ef and a filter, and gets the time of a query and the scores of all the hits.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <iostream>

#include "paddle_lite/paddle_lite.h"

namespace {

using paddle_lite::Store;
using Vector = std::array<float, 384>;

template <typename Body>
double Milliseconds(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Gives some documents a new text, and then their own again. The times include the embedding.
std::vector<double> TimeReplacing(Store& store) {
  std::vector<double> times;
  for (int i = 0; i < 10; ++i) {
    const paddle_lite::Document own = store.Get(std::to_string(i * 9973)).value();
    for (const auto& document :
         {paddle_lite::Document{own.id, own.text + " anew", own.fields}, own})
      times.push_back(Milliseconds([&] { store.Add({document}); }));
  }
  return times;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw paddle_lite::Error("expected a model, a store and a file of queries");
  const auto model = paddle_lite::Model::Load(argv[1], {.threads = 1});
  std::vector<Vector> queries;
  std::ifstream file(argv[3]);
  for (Vector query; file.read(reinterpret_cast<char*>(query.data()), sizeof query);)
    queries.push_back(query);

  std::optional<Store> store;
  const double open = Milliseconds([&] { store.emplace(model, argv[2]); });
  const double first = Milliseconds([&] { store.value().SearchVector(queries.at(0)); });
  Store writer(model, argv[2]);
  std::cout << fmt::format(R"({{"open": {}, "first": {}, "replace": {}}})", open, first,
                           TimeReplacing(writer))
            << '\n'
            << std::flush;

  for (paddle_lite::StoreSearchOptions options;
       std::getline(std::cin >> options.ef >> std::ws, options.where);) {
    const double filter = Milliseconds([&] { store.value().SearchVector(queries[0], options); });
    std::vector<float> scores;
    const double all = Milliseconds([&] {
      for (const Vector& query : queries) {
        std::vector<paddle_lite::Hit> hits = store.value().SearchVector(query, options);
        hits.resize(options.k);
        std::ranges::transform(hits, std::back_inserter(scores), &paddle_lite::Hit::score);
      }
    });
    std::cout << fmt::format(R"({{"first": {}, "ms": {}, "scores": {}}})", filter,
                             all / static_cast<double>(queries.size()), scores)
              << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
