// Model::Nearest, which searches for the queries in files.

#include <algorithm>
#include <cmath>

#include "paddle_lite/batching/history_source.h"
#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/inference/unknown_users.h"
#include "paddle_lite/search/candidate_texts.h"
#include "paddle_lite/search/embedded_files.h"
#include "paddle_lite/search/index_state.h"

namespace paddle_lite {
namespace {

class Reranker {
 public:
  Reranker(const Model& model, int threads) : predictor_(model, {.threads = threads}) {
    const Output& output = predictor_.outputs()[0];
    Require(!output.is_sequence && (output.shape.empty() || output.shape.back() == 1) &&
                predictor_.columns().size() == 2,
            "expected a reranker, which reads two texts and gives one score");
    predictor_ = Predictor(model, {.layers = {std::string(output.layer)}, .threads = threads});
  }

  void Rerank(const std::string& query, const std::vector<std::string>& texts,
              std::vector<Neighbor>& best) {
    if (best.empty()) return;
    const std::vector<std::string> queries(best.size(), query);
    const std::vector<InputColumn>& columns = predictor_.columns();
    const Output& logits =
        predictor_.Predict({{columns[0].name, queries}, {columns[1].name, texts}});
    for (size_t i = 0; i < best.size(); ++i)
      best[i].score = std::isnan(logits.floats[i]) ? -INFINITY : logits.floats[i];
    for (const int64_t i : logits.truncated) best[i].is_truncated = true;
    std::ranges::stable_sort(best, std::greater(), &Neighbor::score);
    for (Neighbor& neighbor : best) neighbor.score = 1 / (1 + std::exp(-neighbor.score));
  }

 private:
  Predictor predictor_;
};

void RequireTexts(const IndexState& index) {
  const char* advice = "make the index again from the texts";
  Require(!index.texts.empty(), "reranking needs the candidates' texts, but the index has none; {}",
          advice);
  for (size_t row = 0; row < index.names.size(); ++row) {
    Require(!index.texts[row].empty() || index.names[row].empty(),
            "reranking needs the candidates' texts, but the index has none for \"{}\"; {}",
            index.names[row], advice);
  }
}

// A query that lists its items has no user to look up.
void FindRowsOfHistory(const IndexState& index, const Batch& batch, int64_t query,
                       std::vector<int32_t>& rows) {
  const Node* input = FindHistory(index.model.state().graph);
  rows.clear();
  if (input == nullptr || batch.columns[input->column].offsets.empty()) return;
  const Column& history = batch.columns[input->column];
  for (int32_t step = history.offsets[query]; step < history.offsets[query + 1]; ++step)
    index.name_lookup().AppendRows(input->encoder->NameOf(history.ids[step]), rows);
  SortAndDeduplicate(rows);
}

}  // namespace

int64_t Model::Nearest(const NearestOptions& options,
                       const std::function<void(const std::vector<Neighbor>&)>& on_query) const {
  Require(options.k > 0, "k should be above 0, got {}", options.k);
  Require(options.rerank_top > 0, "rerank_top should be above 0, got {}", options.rerank_top);
  Require(options.index == nullptr || (options.candidates.empty() && options.layers.empty()),
          "an index has its own candidates and layers, so it takes neither");
  std::optional<Reranker> reranker;
  if (options.reranker != nullptr)
    reranker.emplace(*options.reranker, ThreadCount(state_->options));
  const auto index = options.index != nullptr
                         ? options.index->state_.checked()
                         : IndexNamedItems(*this, {options.layers, options.candidates},
                                           "give files of candidates");
  Require(&index->model.state() == &state(), "expected an index of this model");
  const ExecutionContext context(index->query_model.shared_state());
  const Graph& graph = state_->graph;
  const Towers towers = index->towers;
  Require(!index->names.empty() || options.exclude.empty(),
          "leaving items out needs the candidates' names, but the index has none");
  if (reranker) RequireTexts(*index);

  KeptColumns kept(options.keep);
  std::optional<Exclusions> exclusions;
  if (!options.exclude.empty())
    exclusions.emplace(graph, towers, state_->Files(options.exclude), index->names);
  size_t query_field = 0;
  if (reranker) {
    const Node* text = TextInput(graph, towers.query);
    query_field = kept.AddHidden(
        (text != nullptr ? *text : NamingInput(graph, towers.query)).encoder->columns()[0]);
  }
  if (exclusions) kept.AddHidden(Exclusions::UserColumn(graph, towers));
  const UnknownUsers unknown_users(graph, Plan(graph, {{towers.query}}));
  const DataFiles files = state_->Files(options.input);
  bool has_met_unknown = false;
  TopSearch search(*index, context.backend());
  const SearchOptions how{reranker ? std::max(options.k, options.rerank_top) : options.k,
                          {},
                          options.exact,
                          options.ef};
  std::vector<int32_t> listed;
  const int64_t samples = EmbedFiles(
      context, towers.query, files, kept.fields(),
      [&](std::span<float> queries, const Batch& batch) {
        if (towers.query != towers.candidate && unknown_users.Zero(batch, queries) > 0 &&
            !std::exchange(has_met_unknown, true))
          files.notice(
              files.Name() +
              ": a user that training did not see gets the most popular items, with scores of 0");
        search.Run(queries, how, [&](int64_t query) -> std::span<const int32_t> {
          if (!exclusions) return {};
          const std::span<const int32_t> of_user = exclusions->Of(batch.kept[query].back());
          if (of_user.empty()) FindRowsOfHistory(*index, batch, query, listed);
          return of_user.empty() ? listed : of_user;
        });
        for (int64_t query = 0; query < batch.samples; ++query) {
          if (options.on_kept && kept.has_own_choice()) {
            const std::string members = kept.JsonMembers(batch, query);
            options.on_kept(members.substr(0, members.size() - 1));
          }
          std::vector<Neighbor> best;
          std::vector<std::string> texts;
          for (const Match& match : search.MatchesOf(query)) {
            best.push_back({match.index, std::string(match.name), match.score});
            if (reranker) texts.push_back(index->texts[search.RowOf(match)]);
          }
          if (reranker) reranker->Rerank(batch.kept[query][query_field], texts, best);
          best.resize(std::min<size_t>(best.size(), options.k));
          on_query(best);
        }
      });
  if (exclusions) exclusions->WarnIfNoUserWasFound();
  return samples;
}

}  // namespace paddle_lite
