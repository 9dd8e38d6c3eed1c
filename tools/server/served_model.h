#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/row_batcher.h"
#include "tools/server/text_batcher.h"

namespace paddle_lite::server {

// A model, with all that runs it. Only its engine's thread uses it. A part is made when a request
// first needs it, and throws if the model cannot do that job.
class ServedModel {
 public:
  ServedModel(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics);

  const Model& model() const { return model_; }
  const std::string& name() const { return options_.name; }
  int ef() const { return options_.ef; }
  const Limits& limits() const { return limits_; }
  MemoryBudget& memory() { return memory_; }
  RowBatcher& rows() { return rows_; }
  TextBatcher& texts() { return texts_; }

  Predictor& predictor();  // Gives the model's outputs.
  Predictor& embedder();
  Predictor& reranker();  // Gives a pair of texts one logit.
  Predictor& query_embedder();
  Searcher& searcher();
  // The bytes in JSON of the candidates' longest names, the longest first. It has an entry for each
  // neighbour that one query can get.
  const std::vector<int64_t>& longest_names();

 private:
  Predictor MakePredictor(const std::string& layer) const;
  const Index& index();

  const ModelOptions& options_;
  const Limits& limits_;
  MemoryBudget& memory_;
  uint64_t seed_;
  Model model_;
  std::optional<Predictor> predictor_;
  std::optional<Predictor> embedder_;
  std::optional<Predictor> reranker_;
  std::optional<Predictor> query_embedder_;
  std::optional<Index> index_;
  std::optional<Searcher> searcher_;
  std::vector<int64_t> longest_names_;
  RowBatcher rows_;
  TextBatcher texts_;
};

}  // namespace paddle_lite::server
