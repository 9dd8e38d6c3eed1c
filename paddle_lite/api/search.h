// Nearest-neighbour search over a model's embeddings.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/api/predictor.h"

namespace paddle_lite {

struct Match {
  int64_t index = 0;  // The candidate's id in the vocabulary, or its index in Index::Of's input.
  std::string_view name;  // Set for a candidate from the vocabulary. It lives as long as the index.
  float score = 0;        // The dot product, which for unit vectors is the cosine.
};

struct IndexOptions {
  // The layer that embeds the queries and then, if it differs, the one that embeds the candidates.
  // The defaults are those of NearestOptions.
  std::vector<std::string> layers = {};
};

struct IndexState;

// The embeddings of a set of candidates. It is immutable, copies are cheap, and any number of
// threads may use it.
class Index {
 public:
  // Indexes the whole vocabulary of the candidates' layer.
  explicit Index(const Model& model, const IndexOptions& options = {});
  // Indexes the given samples.
  static Index Of(const Model& model, const Inputs& candidates, const IndexOptions& options = {});

  int64_t size() const;

 private:
  friend class Searcher;
  explicit Index(std::shared_ptr<const IndexState> state) : state_("Index", std::move(state)) {}

  PimplPointer<std::shared_ptr<const IndexState>> state_;
};

// Does exact (brute-force) search by dot product. Only one thread may use it at a time. Like a
// Predictor, it is cheap to make, and allocates nothing unless a batch is the largest so far.
class Searcher {
 public:
  explicit Searcher(const Index& index, int threads = 1);
  Searcher(Searcher&&) noexcept;
  Searcher& operator=(Searcher&&) noexcept;
  ~Searcher();

  // Returns the top `k` candidates of the first query, the best first, then those of the second,
  // and so on. If the index has fewer than `k`, each query gets them all. The result is valid until
  // the next search.
  std::span<const Match> Search(const Inputs& queries, int k = 10);
  // The values in the last search's queries that training did not see. See Predictor::unseen.
  std::span<const UnseenValues> unseen() const;

 private:
  class Runner;
  PimplPointer<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
