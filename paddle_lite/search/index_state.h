#pragma once

#include <mutex>
#include <optional>

#include "paddle_lite/api/search.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/comparison.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/file_versions.h"
#include "paddle_lite/search/hnsw_graph.h"

namespace paddle_lite {

// The implementation of an Index. Once an Index holds it, it is only read.
struct IndexState {
  IndexState(Model source, Towers layers, Comparison how, NamedVectors candidates);

  int64_t size() const { return vectors.matrix.rows(); }
  // A copy on the host.
  NamedVectors Candidates() const;
  const NameLookup& name_lookup() const;

  Model model;
  Towers towers;
  Comparison comparison;
  Model query_model;  // `model` with the prompt for queries.
  OwnedMatrix vectors;
  std::vector<float> host_vectors;         // A copy, only for a search by distance.
  std::vector<int32_t> ids;                // Empty unless the candidates are the model's own items.
  std::vector<std::string> names;          // Empty if they were given in memory.
  std::vector<int32_t> popularity;         // As in NamedVectors.
  std::vector<std::string> texts;          // As in NamedVectors.
  std::shared_ptr<const HnswGraph> graph;  // Null for an exact index.
  std::shared_ptr<FileVersions> files = std::make_shared<FileVersions>();

 private:
  mutable std::once_flag has_name_lookup_;
  mutable std::optional<NameLookup> name_lookup_;
};

// Indexes the options' files, or else the model's own items. If it has none, the error ends with
// `advice`.
std::shared_ptr<const IndexState> IndexNamedItems(const Model& model, const IndexOptions& options,
                                                  std::string_view advice);

// Finds the best candidates of an index for one thread.
class TopSearch {
 public:
  // The rows that a query must not get, in ascending order.
  using Excluded = std::function<std::span<const int32_t>(int64_t query)>;

  TopSearch(const IndexState& index, Backend& backend)
      : index_(index), scorer_(backend, index.vectors) {}

  // Ignores the options' `exclude`. Returns each query's matches, one query after another.
  std::span<const Match> Run(std::span<const float> queries, const SearchOptions& options,
                             const Excluded& excluded);
  // The row of a match of the last run.
  int32_t RowOf(const Match& match) const { return rows_[&match - matches_.data()]; }
  // Those of one query of the last run.
  std::span<const Match> MatchesOf(int64_t query) const {
    return std::span(matches_).subspan(offsets_[query], offsets_[query + 1] - offsets_[query]);
  }

 private:
  void SearchExactly(std::span<const float> queries);
  void TakeBest(std::span<const float> scores);
  // Returns false if the graph does not lead to enough candidates, or too many are wanted.
  bool SearchGraph(std::span<const float> query, int ef);
  std::span<const int32_t> NextExcluded() const { return (*excluded_)(std::ssize(offsets_) - 1); }
  void EndQuery();

  const IndexState& index_;
  Scorer scorer_;
  HnswGraph::Scratch scratch_;
  // These two are of the current run.
  int k_ = 0;
  const Excluded* excluded_ = nullptr;
  std::vector<int32_t> top_;
  std::vector<float> ranks_;
  std::vector<float> distance_scores_;
  std::vector<std::pair<float, int32_t>> best_;  // The current query's scores and rows.
  std::vector<Match> matches_;
  std::vector<int32_t> rows_;  // Of those matches.
  std::vector<size_t> offsets_;
};

}  // namespace paddle_lite
