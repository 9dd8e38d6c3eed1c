// An index of embedded candidates, and the ways to make, save and load one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/file_versions.h"
#include "paddle_lite/search/hnsw_graph.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_set.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/search.h"

namespace paddle_lite {

// What goes in front of the texts of a search, and how their vectors are compared.
struct Comparison {
  bool operator==(const Comparison&) const = default;
  bool is_by_distance() const { return measure != PublishedSearch::DOT_PRODUCT; }

  SearchPrompts prompts;
  PublishedSearch::Measure measure = PublishedSearch::DOT_PRODUCT;
};

struct IndexState;
using SharedIndex = std::shared_ptr<const IndexState>;

// Once an index is shared, it is only read. A copy shares its vectors and its graph.
struct IndexState {
  IndexState(SharedModel source, Towers layers, Comparison how, NamedVectors embedded);

  int64_t size() const { return vectors.matrix.rows(); }
  // A copy on the host.
  NamedVectors Candidates() const;
  SearchLayerNames layers() const;
  const NameLookup& name_lookup() const;
  // Sets `rows` to those of the candidates that have these names, in ascending order.
  void FindRows(std::span<const std::string> names, std::vector<int32_t>& rows) const;

  SharedModel model;
  Towers towers;
  Comparison comparison;
  SharedModel query_model;  // `model` with the prompt for queries.
  OwnedMatrix vectors;
  std::shared_ptr<const std::vector<float>> host_vectors;  // Only for a search by distance.
  NamedVectors candidates;                                 // Its values have moved to those two.
  std::shared_ptr<const HnswGraph> graph;                  // Null for an exact index.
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

  Towers towers() const { return towers_; }
  const Comparison& comparison() const { return comparison_; }

  // Without any files, it takes the model's own items. If there are none, the error ends with
  // `advice`.
  SharedIndex OfFilesOrKnownItems(const DataFiles& files,
                                  std::string_view advice = "give files of candidates") const;
  SharedIndex OfInputs(const Inputs& samples) const;
  SharedIndex OfVectors(std::vector<float> vectors) const;

 private:
  SharedModel DocumentModel() const { return WithPrompt(model_, comparison_.prompts.document); }
  SharedIndex Make(NamedVectors candidates) const {
    return std::make_shared<IndexState>(model_, towers_, comparison_, std::move(candidates));
  }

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

// It covers the weights and the vocabularies, and so does not depend on where the model came from.
std::string FingerprintOf(const SharedModel& model);

// Each of these does what api/search.h says of Load, Save and Update. docs/format.md describes the
// file.
SharedIndex LoadIndex(const SharedModel& model, const std::filesystem::path& path);
void SaveIndex(const IndexState& index, const std::filesystem::path& path);
// `loaded`, if it is given, came from that file, and spares reading it again unless it has changed.
SharedIndex UpdateIndex(const SharedModel& model, const std::filesystem::path& path,
                        const std::function<SharedIndex(const SharedIndex&)>& change,
                        const SharedIndex& loaded = nullptr);

}  // namespace paddle_lite
