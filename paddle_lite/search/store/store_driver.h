#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/search/store/store_search.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/types/search.h"

namespace paddle_lite {

// A store with the model that made it. Every interface goes through it, and only one thread may use
// it at a time.
class StoreDriver {
 public:
  // With `options`, a store is created if there is none. `threads` defaults to the model's option.
  StoreDriver(SharedModel model, const std::filesystem::path& path,
              const IndexOptions* options = nullptr, std::optional<int> threads = {});

  const SharedModel& model() const { return model_; }
  Towers towers() const { return towers_; }
  int threads() const { return threads_; }
  // If its file has been replaced, this opens the new one.
  DocumentStore& store();
  // Each puts its prompt in front.
  RowPredictor& query_embedder();
  RowPredictor& document_embedder();
  // It reads queries as the embedder does, but computes nothing.
  RowPredictor& query_reader();
  const Node& document_input() const { return *TextInput(model_->graph, towers_.candidate); }

  std::vector<Hit> Search(std::string_view query, const StoreSearchOptions& options,
                          const Notice& notice = {});

 private:
  void Open(const StoreSettings* new_settings);
  Towers TowersOfStore(const StoreSettings& settings) const;

  SharedModel model_;
  std::filesystem::path path_;
  std::filesystem::path absolute_path_;  // In case the program changes its folder.
  int threads_;
  std::string fingerprint_;
  std::unique_ptr<DocumentStore> store_;
  Towers towers_{};
  std::optional<RowPredictor> query_embedder_;
  std::optional<RowPredictor> document_embedder_;
  std::optional<RowPredictor> query_reader_;
};

// The vectors of the texts, one after another, until the embedder's next batch.
std::span<const float> EmbedTexts(RowPredictor& embedder, std::span<const std::string_view> texts);

}  // namespace paddle_lite
