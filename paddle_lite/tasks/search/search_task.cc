// Search and recommendation: ranking items for a query. The metrics are recall@k, ndcg@k and mrr,
// from the rank of each sample's own item among the candidates.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/item_catalog.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_set.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/tasks/search/judged_queries.h"
#include "paddle_lite/tasks/search/two_towers.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class RankingMetrics : public Metrics {
 public:
  RankingMetrics(const Network& network, Towers towers, const DataFiles* exclude)
      : network_(network),
        towers_(towers),
        exclude_(exclude),
        query_inputs_(InputsOf(network.graph, towers.query)),
        recall_cutoffs_(MetricCutoffs(network.graph, {1, 10, 100}, INT32_MAX)),
        ndcg_cutoffs_(MetricCutoffs(network.graph, {10}, INT32_MAX)),
        sums_(recall_cutoffs_.size() + ndcg_cutoffs_.size() + 1) {}

  void SumOverRanks(const Ranks& ranks) override {
    ranks.Sum(sums_);
    samples_ = ranks.Sum(samples_);
  }

  MetricValues Results() override {
    if (exclusions_) exclusions_->WarnIfNoUserWasFound();
    MetricValues results;
    const auto add = [&](const std::string& name) {
      results.emplace_back(name, sums_[results.size()] / samples_);
    };
    for (const int k : recall_cutoffs_) add(fmt::format("recall@{}", k));
    for (const int k : ndcg_cutoffs_) add(fmt::format("ndcg@{}", k));
    add("mrr");
    return results;
  }

  // A record has the rank of a sample's item by the model, and by the items' popularity.
  std::optional<Judgement> Judge() const override {
    const int k = ndcg_cutoffs_[0];
    Judgement judgement =
        NewJudgement(fmt::format("ndcg@{}", k), SampleScores::Form::kShare,
                     are_by_popularity_ ? "the most popular items first" : "a random order",
                     fmt::format("among {} candidates", candidates_));
    double by_chance = 0;
    for (int64_t rank = 0; rank < std::min<int64_t>(k, candidates_); ++rank)
      by_chance += GainAt(static_cast<double>(rank), k) / static_cast<double>(candidates_);
    for (const Record& record : records()) {
      judgement.model.Add(GainAt(record[0], k));
      judgement.trivial.Add(are_by_popularity_ ? GainAt(record[1], k) : by_chance);
    }
    return judgement;
  }

  void AddToReport(Report& report, std::span<const std::string> /*rivals_texts*/) const override {
    constexpr std::array<std::pair<double, const char*>, 6> kPlaces = {
        {{1, "first"},
         {3, "2 to 3"},
         {10, "4 to 10"},
         {100, "11 to 100"},
         {kMissed, "lower"},
         {INFINITY, "not a candidate"}}};
    OrderedJson rows;
    double first = 0;
    for (const auto& [end, name] : kPlaces) {
      const auto count =
          std::ranges::count_if(records(), [first, last = end](const Record& record) {
            return record[0] >= first && record[0] < last;
          });
      const double share = static_cast<double>(count) / static_cast<double>(records().size());
      if (count > 0) rows.push_back({{"place", name}, {"share", share}, {"_bar", share}});
      first = end;
    }
    report.AddTable({.name = "places",
                     .title = "Places",
                     .explanation = "Where the right item comes in each sample's ranking.",
                     .columns = {{"place", "place of the right item", "place"},
                                 {"share", "share", "share of the samples", 3}},
                     .rows_in_terminal = kPlaces.size()},
                    std::move(rows));
  }

 protected:
  // An item that is no candidate is ranked by its own score if it has one, and is otherwise a miss.
  struct OwnItem {
    std::optional<int64_t> row;
    std::optional<float> score = {};
  };

  const Network& network() const { return network_; }
  int item_tower() const { return towers_.candidate; }
  bool has_candidates() const { return scorer_.has_value(); }

  void SetCandidates(const NamedVectors& candidates, bool are_by_popularity) {
    candidates_ = candidates.size();
    are_by_popularity_ = are_by_popularity;
    scorer_.emplace(network_.backend, UploadVectors(network_.backend, candidates));
    if (exclude_ == nullptr) return;
    Require(!candidates.names.empty(),
            "to leave items out, the model needs their names: give the loss the items' ids as a "
            "third input, and train it again");
    exclusions_.emplace(network_.graph, towers_, *exclude_,
                        NameLookup(network_.graph, towers_.candidate, candidates.names));
  }

  std::vector<float> Queries(const Executor& executor, const Batch& batch) const {
    std::vector<float> queries = network_.backend.Download(executor.Value(towers_.query).value);
    ZeroUnknownUsers(query_inputs_, batch, queries);
    return queries;
  }

  // With exclusions, the last kept text of each of the batch's samples is its user.
  void Rank(std::span<const float> queries, const std::vector<OwnItem>& items, const Batch& batch) {
    samples_ += static_cast<double>(items.size());
    scorer_.value().Score(queries, [&](int64_t query, std::span<const float> scores) {
      const auto [row, own_score] = items[query];
      const float score = row ? scores[*row] : own_score.value_or(NAN);
      Record* record = NextRecord();
      if (record != nullptr) *record = {kMissed, kMissed};
      if (std::isnan(score)) return;
      const int64_t position = row.value_or(std::ssize(scores));
      int64_t rank =
          row ? RankAmong(scores, *row)
              : std::ranges::count_if(scores, [score](float other) { return other >= score; });
      int64_t by_popularity = position;
      for (const int32_t other :
           exclusions_ ? exclusions_->Of(batch.kept[query].back()) : std::span<const int32_t>()) {
        rank -= scores[other] > score || (scores[other] == score && other < position) ? 1 : 0;
        by_popularity -= other < position ? 1 : 0;
      }
      AddRank(rank);
      if (record != nullptr)
        *record = {static_cast<double>(rank), row ? static_cast<double>(by_popularity) : kMissed};
    });
  }

 private:
  static constexpr double kMissed = 1e18;  // The rank of an item that cannot be found.

  static double GainAt(double rank, int k) { return rank < k ? 1 / std::log2(rank + 2) : 0; }

  void AddRank(int64_t rank) {
    auto sum = sums_.begin();
    for (const int k : recall_cutoffs_) *sum++ += rank < k ? 1 : 0;
    for (const int k : ndcg_cutoffs_) *sum++ += GainAt(static_cast<double>(rank), k);
    *sum += 1 / static_cast<double>(rank + 1);
  }

  Network network_;
  Towers towers_;
  const DataFiles* exclude_;
  std::vector<const Node*> query_inputs_;
  std::vector<int> recall_cutoffs_;
  std::vector<int> ndcg_cutoffs_;
  std::vector<double> sums_;  // In the order of the results.
  double samples_ = 0;
  int64_t candidates_ = 0;
  bool are_by_popularity_ = false;  // Whether the candidates come with the commonest first.
  std::optional<Scorer> scorer_;
  std::optional<Exclusions> exclusions_;
};

// For items that are single ids. `target` has each sample's, at its last step if it is a sequence.
class RankingInVocabulary : public RankingMetrics {
 public:
  RankingInVocabulary(const Network& network, Towers towers, const DataFiles* exclude,
                      const Node& target)
      : RankingMetrics(network, towers, exclude), target_(target) {}

  void Add(const Executor& executor, const Batch& batch) override {
    if (!has_candidates()) {
      NamedVectors all = EmbedKnownItems(network(), item_tower(), "");
      SetCandidates(all, /*are_by_popularity=*/!target_.config->data().has_vocab_size());
      ids_ = std::move(all.ids);
    }
    const Column& column = batch.columns[target_.column];
    std::vector<OwnItem> items(batch.samples);
    for (int64_t i = 0; i < batch.samples; ++i) {
      const int64_t at = target_.type().sequence ? column.offsets[i + 1] - 1 : i;
      if (target_.type().sequence && at < column.offsets[i]) continue;
      const auto found = std::ranges::lower_bound(ids_, column.ids[at]);
      if (found != ids_.end() && *found == column.ids[at]) items[i].row = found - ids_.begin();
    }
    Rank(Queries(executor, batch), items, batch);
  }

 private:
  const Node& target_;
  std::vector<int32_t> ids_;
};

// For items that are a text or several columns. The candidates are those that the model keeps or,
// if it keeps none, the distinct items of the evaluated data.
class RankingInCatalog : public RankingMetrics {
 public:
  RankingInCatalog(const Network& network, Towers towers, const DataFiles* exclude)
      : RankingMetrics(network, towers, exclude),
        catalog_(network.graph, towers.candidate),
        seen_{network.graph.node(towers.candidate).type().width()} {}

  void Add(const Executor& executor, const Batch& batch) override {
    if (catalog_.size() > 0 && !has_candidates()) {
      SetCandidates(catalog_.Embed(network()), /*are_by_popularity=*/true);
      for (int64_t row = 0; row < catalog_.size(); ++row) rows_.emplace(catalog_.KeyOf(row), row);
    }
    const std::vector<float> queries = Queries(executor, batch);
    const std::vector<float> vectors =
        network().backend.Download(executor.Value(item_tower()).value);
    const int64_t width = seen_.width;
    std::vector<OwnItem> items(batch.samples);
    for (int64_t i = 0; i < batch.samples; ++i) {
      const auto vector = std::span(vectors).subspan(i * width, width);
      const std::string key = catalog_.KeyOf(batch, i);
      if (catalog_.size() == 0 && rows_.emplace(key, seen_.size()).second)
        seen_.values.insert(seen_.values.end(), vector.begin(), vector.end());
      if (const auto found = rows_.find(key); found != rows_.end()) items[i].row = found->second;
      items[i].score =
          std::inner_product(vector.begin(), vector.end(), queries.begin() + i * width, 0.0F);
    }
    if (catalog_.size() > 0) return Rank(queries, items, batch);
    waiting_queries_.insert(waiting_queries_.end(), queries.begin(), queries.end());
    waiting_items_.insert(waiting_items_.end(), items.begin(), items.end());
  }

  // Without a catalog, each rank has to see all the data, to know the candidates.
  bool can_be_summed() const override { return catalog_.size() > 0; }

  MetricValues Results() override {
    if (!waiting_items_.empty()) {
      SetCandidates(seen_, /*are_by_popularity=*/false);
      Rank(std::exchange(waiting_queries_, {}), std::exchange(waiting_items_, {}), Batch());
    }
    return RankingMetrics::Results();
  }

 private:
  ItemCatalog catalog_;
  std::unordered_map<std::string, int64_t> rows_;  // Each candidate's, by its key.
  // These three are used only without a catalog.
  NamedVectors seen_;
  std::vector<float> waiting_queries_;
  std::vector<OwnItem> waiting_items_;
};

class SearchTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    return TowersOfLoss(graph, loss) ? Claim::kByModel : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* exclude) const override {
    const Graph& graph = network.graph;
    const Towers towers = TowersOfLoss(graph, graph.node(loss)).value();
    if (graph.node(loss).spec.loss != LossKind::kTowers)
      return std::make_unique<RankingInVocabulary>(network, towers, exclude,
                                                   graph.node(graph.node(loss).target()));
    const std::optional<int> input = FindItemInput(graph, towers.candidate);
    if (!input || graph.node(*input).type().sequence)
      return std::make_unique<RankingInCatalog>(network, towers, exclude);
    return std::make_unique<RankingInVocabulary>(network, towers, exclude, graph.node(*input));
  }

  std::vector<int> NodesToEvaluate(const Graph& graph, const Node& loss) const override {
    return {TowersOfLoss(graph, loss).value().query};
  }

  ColumnRef ColumnToExcludeBy(const Graph& graph, const Node& loss) const override {
    return Exclusions::UserColumn(graph, TowersOfLoss(graph, loss).value());
  }

  SharedModel FitToTest(const TestFit& fit) const override { return AsTwoTowers(fit); }

  std::optional<Report> TestInOwnWay(const schema::TestRequest& request,
                                     const RequestContext& context) const override {
    return TestStore(request, context);
  }

  void PrepareRun(const RequestContext& context, schema::TrainRequest& request,
                  std::shared_ptr<const ConfigFile>& config) const override {
    if (!request.index().empty()) MineHardNegatives(context, request, config);
  }

  void RecordTrainingData(const ModelState& model, BatchSource* source) const override {
    ItemCatalog::Record(model.graph, source, NoticeOf(model.options));
  }
};

REGISTER_TASK(search, SearchTask);

}  // namespace
}  // namespace paddle_lite
