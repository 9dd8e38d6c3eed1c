// Finding the candidates whose vectors are nearest to a query's.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/predictor.h"
#include "paddle_lite/api/handle.h"

namespace paddle_lite {

struct Match {
  int64_t index = 0;      // The candidate's id, or its place among those given.
  std::string_view name;  // Of a candidate that the model knows. It lasts as long as the index.
  float score = 0;        // The dot product, which for unit vectors is the cosine.
};

struct IndexOptions {
  // As in NearestOptions: the layer that gives the queries' vectors, and then the candidates'.
  std::vector<std::string> layers = {};
};

struct IndexState;

// Candidates' vectors. It never changes, copies are cheap, and any number of threads may use it.
class Index {
 public:
  // Of every word, name or id that the candidates' layer knows.
  explicit Index(const Model& model, const IndexOptions& options = {});
  // Of the given samples.
  static Index Of(const Model& model, const Inputs& candidates, const IndexOptions& options = {});

  int64_t size() const;

 private:
  friend class Searcher;
  explicit Index(std::shared_ptr<const IndexState> state) : state_("Index", std::move(state)) {}

  Handle<std::shared_ptr<const IndexState>> state_;
};

// Searches an index exactly, for one thread at a time. Like a Predictor, it is light and stops
// allocating once it is warm.
class Searcher {
 public:
  explicit Searcher(const Index& index, int threads = 1);
  Searcher(Searcher&&) noexcept;
  Searcher& operator=(Searcher&&) noexcept;
  ~Searcher();

  // For each query in turn its `k` best candidates, or all if there are fewer, the best first. They
  // are valid until the next search.
  std::span<const Match> Search(const Inputs& queries, int k = 10);
  // The values in the last search's queries that training did not see. See Predictor::unseen.
  std::span<const UnseenValues> unseen() const;

 private:
  class Runner;
  Handle<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
