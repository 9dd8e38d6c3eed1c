// Nearest-neighbour search over a model's embeddings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/api/predictor.h"
#include "paddle_lite/types/search.h"

namespace paddle_lite {

struct IndexState;

// The embeddings of a set of candidates. It is immutable, copies are cheap, and any number of
// threads may use it.
class Index {
 public:
  // Indexes the whole vocabulary of the candidates' layer, or the options' files.
  explicit Index(const Model& model, const IndexOptions& options = {});
  // Indexes the given samples.
  static Index Of(const Model& model, const Inputs& candidates, const IndexOptions& options = {});
  // Indexes embeddings that the candidates' layer has given, one after another. If there is a
  // document prompt, they should come from Model::WithPrompt.
  static Index OfVectors(const Model& model, std::vector<float> vectors,
                         const IndexOptions& options = {});

  // Throws unless `model` has the weights of the one that made the index.
  static Index Load(const Model& model, const std::filesystem::path& path);

  // Loads the index, and saves what `change` makes of it in its place. Other writers of that file
  // wait meanwhile, so none loses its work.
  static Index Update(const Model& model, const std::filesystem::path& path,
                      const std::function<Index(const Index&)>& change);

  // The same candidates with an HNSW graph, which searches approximately. Building it takes far
  // longer than a search, and on several threads does not give the same graph twice. An index that
  // compares by distance stays exact.
  Index Approximate() const;
  // This index with the candidates of `more` after its own. A graph is extended, and not built
  // anew.
  Index Plus(const Index& more) const;
  // The same candidates, with a name for each.
  Index Named(std::vector<std::string> names) const;
  // The same candidates, with the texts that a reranker reads. `samples` are those whose vectors
  // were given to OfVectors; any other index has its texts already.
  Index WithTextsOf(const Inputs& samples) const;
  // Throws if another writer has changed the file since this index, or one that it was made from,
  // loaded or saved it.
  void Save(const std::filesystem::path& path) const;

  int64_t size() const;
  std::span<const std::string> names() const;  // Empty if the candidates have none.
  SearchLayerNames layers() const;
  // Those that the index was made with. Candidates that are added need the same.
  SearchPrompts prompts() const;

  // From this size on, `paddle_trainer index` and Python make an index approximate by default.
  static constexpr int64_t kLargeSize = 50'000;

 private:
  friend class Searcher;
  explicit Index(std::shared_ptr<const IndexState> state) : state_("Index", std::move(state)) {}

  PimplPointer<std::shared_ptr<const IndexState>> state_;
};

// Searches by dot product. Only one thread may use it at a time. Like a Predictor, it is cheap to
// make, and allocates nothing unless a batch is the largest so far or the caller still has the last
// result. A user that training did not see gets the most popular items, with scores of 0.
class Searcher {
 public:
  explicit Searcher(const Index& index, int threads = 1);
  Searcher(Searcher&&) noexcept;
  Searcher& operator=(Searcher&&) noexcept;
  ~Searcher();

  // Returns the top `k` candidates of the first query, the best first, then those of the second,
  // and so on. If the index has fewer than `k`, each query gets them all.
  Matches Search(const Inputs& queries, int k = 10);
  // The same for queries that are already embedded, one after another.
  Matches SearchVectors(std::span<const float> queries, int k = 10);
  Matches Search(const Inputs& queries, const SearchOptions& options);
  Matches SearchVectors(std::span<const float> queries, const SearchOptions& options);
  // The values in the last search's queries that training did not see. See Predictor::unseen.
  std::span<const UnseenValues> unseen() const;

 private:
  struct State;
  PimplPointer<std::unique_ptr<State>> state_;
};

}  // namespace paddle_lite
