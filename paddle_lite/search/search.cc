#include "paddle_lite/api/search.h"

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/output_field.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {

struct IndexState {
  IndexState(Model source, int query_node, Backend& backend, NamedVectors candidates)
      : model(std::move(source)),
        query(query_node),
        vectors(UploadVectors(backend, candidates.set)),
        ids(std::move(candidates.set.ids)),
        names(std::move(candidates.names)) {
    RequireOneVectorEach(model.state().graph, query);
    backend.Wait();  // Other threads' back ends will read the vectors, so they must be complete.
  }

  Model model;
  int query;
  OwnedMatrix vectors;
  // Both are empty if the candidates were given to Index::Of.
  std::vector<int32_t> ids;
  std::vector<std::string> names;
};

// Computes one layer's embeddings of inputs in memory.
class InputEmbedder {
 public:
  InputEmbedder(const Network& network, int node, const Notice& on_notice)
      : node_(node),
        executor_(network, {{node}}),
        batcher_(network.graph, executor_.plan(), /*finite_only=*/true, on_notice) {}

  std::vector<float>& Embed(const Inputs& inputs) {
    batcher_.Fill(inputs, batch_);
    vectors_.floats.clear();
    if (batch_.samples > 0) {
      executor_.Feed(batch_, 0);
      executor_.Forward();
      executor_.Fetch(node_, vectors_);
    }
    return vectors_.floats;
  }

  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  int node_;
  Executor executor_;
  InputBatcher batcher_;
  Batch batch_;
  Column vectors_;
};

namespace {

std::shared_ptr<const IndexState> IndexKnownItems(const Model& model, const IndexOptions& options) {
  const Towers towers = ChooseTowers(model.state().graph, options.layers);
  const ExecutionContext context(model);
  return std::make_shared<IndexState>(
      model, towers.query, context.backend(),
      EmbedKnownItems(context.network(), towers.candidate, "give the candidates to Index::Of"));
}

}  // namespace

Index::Index(const Model& model, const IndexOptions& options)
    : Index(IndexKnownItems(model, options)) {}

Index Index::Of(const Model& model, const Inputs& candidates, const IndexOptions& options) {
  const Graph& graph = model.state().graph;
  const Towers towers = ChooseTowers(graph, options.layers);
  RequireOneVectorEach(graph, towers.candidate);
  const ExecutionContext context(model);
  NamedVectors given{
      {graph.node(towers.candidate).type().width(),
       std::move(InputEmbedder(context.network(), towers.candidate, model.state().options.on_notice)
                     .Embed(candidates))}};
  Require(given.set.size() > 0, "expected some candidates, got none");
  return Index(
      std::make_shared<IndexState>(model, towers.query, context.backend(), std::move(given)));
}

int64_t Index::size() const { return state_->vectors.matrix.rows(); }

class Searcher::Runner {
 public:
  Runner(std::shared_ptr<const IndexState> index, int threads)
      : index_(std::move(index)),
        context_(index_->model, threads),
        embedder_(context_.network(), index_->query, index_->model.state().options.on_notice),
        scorer_(context_.backend(), index_->vectors) {}

  std::span<const Match> Search(const Inputs& queries, int k) {
    Require(k > 0, "k should be above 0, got {}", k);
    matches_.clear();
    scorer_.Score(embedder_.Embed(queries), [this, k](int64_t, std::span<const float> scores) {
      FindTopPositions(scores, k, top_);
      for (const int32_t at : top_) {
        matches_.push_back(index_->ids.empty()
                               ? Match{at, "", scores[at]}
                               : Match{index_->ids[at], index_->names[at], scores[at]});
      }
    });
    return matches_;
  }

  std::span<const UnseenValues> unseen() const { return embedder_.unseen(); }

 private:
  std::shared_ptr<const IndexState> index_;
  ExecutionContext context_;
  InputEmbedder embedder_;
  Scorer scorer_;
  std::vector<int32_t> top_;
  std::vector<Match> matches_;
};

Searcher::Searcher(const Index& index, int threads)
    : runner_("Searcher", std::make_unique<Runner>(index.state_.checked(), threads)) {}

Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

std::span<const Match> Searcher::Search(const Inputs& queries, int k) {
  return runner_->Search(queries, k);
}

std::span<const UnseenValues> Searcher::unseen() const { return runner_->unseen(); }

}  // namespace paddle_lite
