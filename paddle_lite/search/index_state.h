// An index of embedded candidates, and the ways to make one.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/comparison.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/file_versions.h"
#include "paddle_lite/search/hnsw_graph.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/search.h"

namespace paddle_lite {

struct IndexState;
using SharedIndex = std::shared_ptr<const IndexState>;

// Once an index is shared, it is only read. A copy shares its vectors and its graph.
struct IndexState {
  // From this size on, an index gets a graph by default.
  static constexpr int64_t kLargeSize = 50'000;

  IndexState(SharedModel source, Towers layers, Comparison how, NamedVectors candidates);

  int64_t size() const { return vectors.matrix.rows(); }
  // A copy on the host.
  NamedVectors Candidates() const;
  SearchLayerNames layers() const;
  const NameLookup& name_lookup() const;

  SharedModel model;
  Towers towers;
  Comparison comparison;
  SharedModel query_model;  // `model` with the prompt for queries.
  OwnedMatrix vectors;
  std::shared_ptr<const std::vector<float>> host_vectors;  // Only for a search by distance.
  std::vector<int32_t> ids;        // Empty unless the candidates are the model's own items.
  std::vector<std::string> names;  // Empty if they were given in memory.
  // These three are as in NamedVectors.
  std::vector<int32_t> popularity;
  std::vector<std::string> texts;
  std::optional<bool> truncate;
  std::shared_ptr<const HnswGraph> graph;  // Null for an exact index.
  std::shared_ptr<FileVersions> files = std::make_shared<FileVersions>();

 private:
  // It views the names, so a copy of the index starts without it.
  struct LazyLookup {
    LazyLookup() = default;
    LazyLookup(const LazyLookup& /*other*/) {}

    std::once_flag is_made;
    std::optional<NameLookup> lookup;
  };

  mutable LazyLookup lazy_;
};

// Makes indexes with the same layers and prompts. It ignores the options' `candidates`.
class IndexMaker {
 public:
  // `truncate` overrides the model's option.
  IndexMaker(SharedModel model, const IndexOptions& options, std::optional<bool> truncate = {});

  // Without any files, it takes the model's own items. If there are none, the error ends with
  // `advice`.
  SharedIndex OfFilesOrKnownItems(const DataFiles& files,
                                  std::string_view advice = "give files of candidates") const;
  SharedIndex OfInputs(const Inputs& candidates) const;
  SharedIndex OfVectors(std::vector<float> vectors) const;

 private:
  SharedModel DocumentModel() const;
  SharedIndex Make(NamedVectors candidates) const;

  SharedModel model_;
  Towers towers_;
  Comparison comparison_;
  std::optional<bool> truncate_;
};

// Each of these does what api/search.h says of Approximate, Plus, Named and WithTextsOf.
SharedIndex WithGraph(const SharedIndex& index);
SharedIndex JoinIndexes(const IndexState& index, const IndexState& more);
SharedIndex WithNames(const IndexState& index, std::vector<std::string> names);
SharedIndex WithTexts(const IndexState& index, const Inputs& samples);

}  // namespace paddle_lite
