// `test` on a store: its ways to search, side by side.

#include <algorithm>
#include <array>
#include <cmath>

#include "paddle_lite/tasks/search/judged_queries.h"
#include "paddle_lite/tasks/search/open_store.h"
#include "paddle_lite/tasks/search/query_answerer.h"

namespace paddle_lite {
namespace {

constexpr int kJudgedHits = 10;
constexpr std::array kModeNames = {"hybrid", "vector", "keyword"};  // As in SearchMode.

double DiscountAt(size_t rank) { return 1 / std::log2(static_cast<double>(rank) + 2); }

double IdealGain(const JudgedQuery& query) {
  std::vector<double> grades;
  grades.reserve(query.relevant.size());
  for (const auto& [id, grade] : query.relevant) grades.push_back(grade);
  std::ranges::sort(grades, std::greater());
  double gain = 0;
  for (size_t rank = 0; rank < std::min<size_t>(grades.size(), kJudgedHits); ++rank)
    gain += grades[rank] * DiscountAt(rank);
  return gain;
}

// The metrics of one way to search, as trec_eval defines them.
struct ModeScores {
  void Add(const JudgedQuery& query, std::span<const Hit> hits) {
    double gain = 0;
    const double share = 1 / static_cast<double>(query.relevant.size());
    for (size_t rank = 0; rank < std::min<size_t>(hits.size(), kJudgedHits); ++rank) {
      const auto grade = query.relevant.find(hits[rank].id);
      if (grade == query.relevant.end()) continue;
      if (gain == 0) reciprocal_ranks += 1 / static_cast<double>(rank + 1);
      gain += grade->second * DiscountAt(rank);
      first_recalls += rank == 0 ? share : 0;
      recalls += share;
    }
    ndcg.Add(gain / IdealGain(query));
    if (gain == 0)
      misses.push_back({{"place", query.place},
                        {"query", query.text},
                        {"relevant", query.relevant.begin()->first},
                        {"first", hits.empty() ? "" : hits[0].id}});
  }

  std::vector<std::pair<std::string, double>> Means() const {
    const auto count = static_cast<double>(ndcg.parts.size());
    return {{ndcg.metric, ndcg.Value()},
            {"recall@1", first_recalls / count},
            {"recall@10", recalls / count},
            {"mrr", reciprocal_ranks / count}};
  }

  std::string name;
  SampleScores ndcg = {.metric = "ndcg@10"};
  double first_recalls = 0;
  double recalls = 0;
  double reciprocal_ranks = 0;
  std::vector<OrderedJson> misses = {};
};

std::vector<Hit> Reranked(Reranker& reranker, std::string_view query,
                          const std::vector<Hit>& hits) {
  std::vector<std::string> texts(hits.size());
  std::ranges::transform(hits, texts.begin(), TextWithHeadings);
  std::vector<float> scores(hits.size());
  std::ranges::transform(hits, scores.begin(), &Hit::score);
  std::vector<RankedText> ranked =
      reranker.Rank(query, std::vector<std::string_view>(texts.begin(), texts.end()));
  MixWithSearch(ranked, scores);
  std::vector<Hit> reordered(hits.size());
  std::ranges::transform(ranked, reordered.begin(),
                         [&](const RankedText& each) { return hits[each.index]; });
  return reordered;
}

SampleScores ScoresByChance(std::span<const JudgedQuery> queries, int64_t documents) {
  double discounts = 0;
  for (int64_t rank = 0; rank < std::min<int64_t>(documents, kJudgedHits); ++rank)
    discounts += DiscountAt(rank);
  SampleScores scores{.metric = "ndcg@10"};
  for (const JudgedQuery& query : queries) {
    double grades = 0;
    for (const auto& [id, grade] : query.relevant) grades += grade;
    scores.Add(
        std::min(1.0, grades / static_cast<double>(documents) * discounts / IdealGain(query)));
  }
  return scores;
}

// The first of the modes is the one that the request's options choose.
Report ReportOnModes(const std::vector<ModeScores>& modes, std::span<const JudgedQuery> queries,
                     int64_t documents) {
  const ModeScores& chosen = modes[0];
  Report report({.samples = std::ssize(queries), .metrics = chosen.Means(), .data = chosen.name},
                /*has_loss=*/false);
  report.Add("mode", chosen.name);
  const Judgement judgement{chosen.ndcg, "a random order", ScoresByChance(queries, documents)};
  Verdict verdict(judgement, fmt::format("{} test queries", queries.size()));
  ReportTable table{.name = "modes",
                    .title = "Modes",
                    .explanation = "Each way to search, judged by its first 10 documents.",
                    .columns = {{"mode", "mode", "mode"}}};
  for (const auto& [metric, value] : chosen.Means())
    table.columns.push_back({metric, metric, metric});
  OrderedJson rows;
  for (const ModeScores& mode : modes) {
    OrderedJson& row =
        rows.emplace_back(OrderedJson{{"mode", mode.name}, {"_bar", mode.ndcg.Value()}});
    for (const auto& [metric, value] : mode.Means()) row[metric] = value;
    if (&mode != &chosen) verdict.Compare(mode.name, mode.name + " search", mode.ndcg);
  }
  report.SetVerdict(verdict, judgement);
  report.AddTable(table, std::move(rows));
  constexpr size_t kMostMisses = 20;
  report.AddTable({"missed",
                   "Missed queries",
                   "None of their relevant documents is among the first 10.",
                   {{"place", "missed query", "row"},
                    {"query", "", "query"},
                    {"relevant", "relevant", "relevant"},
                    {"first", "first hit", "first hit"}}},
                  std::span(chosen.misses).first(std::min(chosen.misses.size(), kMostMisses)));
  return report;
}

}  // namespace

std::optional<Report> TestStore(const schema::TestRequest& request, const RequestContext& context) {
  if (request.index().empty()) {
    Require(request.store_search().ByteSizeLong() == 0 && request.reranking().ByteSizeLong() == 0,
            "--mode, --where and --rerank test a store, so they need --index");
    return std::nullopt;
  }
  Require(
      NamesStore(request.index(), context),
      "{0}: expected a store; a plain index becomes one with `index --index={0} --output=docs.db`",
      request.index());
  Require(request.baseline().empty() && request.exclude().ByteSizeLong() == 0,
          "a store is tested with its own model, and takes neither --baseline nor --exclude");
  const auto driver = OpenStore(request.index(), context);
  const DataFiles files = driver->model()->Files(request.test_data(), "test_data");
  Require(!files.empty(),
          "expected --test_data, with a `query` and its `relevant` ids in each row");
  DocumentStore& store = driver->store();
  const std::vector<JudgedQuery> queries = ReadJudgedQueries(files, store);
  const auto reranker = OpenRerankerOf(request.reranking(), context, driver->model()->options);
  StoreSearchOptions options = OptionsOf(request.store_search(), kJudgedHits);
  StoreSearchOptions deeper =
      OptionsOf(request.store_search(), std::max(kJudgedHits, request.reranking().rerank_top()));
  SearchStore(store, "", {}, options, files.notice);

  std::vector<SearchMode> tested = {options.mode};
  if (!request.store_search().has_mode())
    tested.insert(tested.end(), {SearchMode::kVector, SearchMode::kKeyword});
  std::vector<ModeScores> modes;
  if (reranker) modes.push_back({"reranked"});
  for (const SearchMode mode : tested) modes.push_back({kModeNames.at(static_cast<size_t>(mode))});
  for (const JudgedQuery& query : queries) {
    const std::string_view text = query.text;
    const std::span<const float> vector = EmbedTexts(driver->query_embedder(), {&text, 1});
    auto scores = modes.begin();
    if (reranker)
      (scores++)->Add(query, Reranked(*reranker, text, SearchStore(store, text, vector, deeper)));
    for (const SearchMode mode : tested) {
      options.mode = mode;
      (scores++)->Add(query, SearchStore(store, text, vector, options));
    }
  }
  return ReportOnModes(modes, queries, store.counts().documents);
}

}  // namespace paddle_lite
