#include "paddle_lite/tasks/search/query_answerer.h"

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {

std::shared_ptr<Reranker> OpenRerankerOf(const schema::Reranking& request,
                                         const RequestContext& context, const RunOptions& run) {
  if (request.rerank().empty()) return nullptr;
  return KeptFromFiles<Reranker>(
      context, request.rerank(), [&] { return VersionOfFiles({request.rerank()}); },
      [&] {
        return std::make_shared<Reranker>(LoadModel(context.Fetch(request.rerank()), run),
                                          request.rerank());
      });
}

std::vector<float> MixWithSearch(std::vector<RankedText>& ranked, std::span<const float> scores) {
  constexpr float kShareOfSearch = 0.3F;
  if (ranked.empty()) return {};
  const auto scaled = [](float value, float least, float most) {
    const float share = (value - least) / (most - least);
    return std::isfinite(share) ? share : 1;
  };
  const std::ranges::minmax_result<float> range = std::ranges::minmax(scores);
  std::vector<float> mixes(scores.size());
  for (const RankedText& each : ranked) {
    mixes[each.index] =
        kShareOfSearch * scaled(scores[each.index], range.min, range.max) +
        (1 - kShareOfSearch) * scaled(each.logit, ranked.back().logit, ranked.front().logit);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const RankedText& each) { return mixes[each.index]; });
  std::ranges::sort(mixes, std::greater());
  return mixes;
}

QueryAnswerer::QueryAnswerer(const schema::NearestRequest& request,
                             std::shared_ptr<RowPredictor> embedder, int query_tower,
                             std::shared_ptr<Reranker> reranker, bool reads_text)
    : kept_(ToVector(request.keep())),
      k_(request.k()),
      embedder_(std::move(embedder)),
      query_tower_(query_tower),
      reranker_(std::move(reranker)),
      depth_(reranker_ ? std::max(request.k(), request.reranking().rerank_top()) : request.k()) {
  while (std::ranges::count(request.keep(), truncated_name_) > 0)
    truncated_name_.insert(0, "input_");
  if (!reads_text && !reranker_) return;
  const Graph& graph = embedder_->model()->graph;
  const Node* text = TextInput(graph, query_tower);
  text_field_ = kept_.AddHidden(
      (text != nullptr ? *text : NamingInput(graph, query_tower)).encoder->columns()[0]);
}

void QueryAnswerer::Answer(const Batch& inputs, int64_t first, const Batch& kept,
                           const std::function<void(std::string)>& write) {
  StartBatch(inputs, first, kept);
  for (int64_t query = 0; query < kept.samples; ++query) {
    const std::string_view text = text_field_ ? kept.kept[query][*text_field_] : std::string_view();
    const bool is_truncated = std::ranges::binary_search(embedder_->truncated(), first + query);
    write(fmt::format(R"({{{}"nearest":[{}]{}}})", kept_.JsonMembers(kept, query),
                      JsonOfMatches(first + query, text),
                      is_truncated ? fmt::format(R"(,"{}":true)", truncated_name_) : ""));
  }
}

std::vector<float> QueryAnswerer::ScoresAfterReranking(std::vector<RankedText>& ranked) const {
  std::vector<float> scores(ranked.size());
  std::ranges::transform(ranked, scores.begin(), &RankedText::Probability);
  return scores;
}

std::string QueryAnswerer::JsonOfMatches(int64_t sample, std::string_view text) {
  const size_t count = Find(sample, text);
  std::string json;
  const auto append = [&](size_t match, float score, bool is_truncated) {
    json += json.empty() ? "{" : ",{";
    AppendMembers(match, json);
    json += fmt::format(R"(,"score":{}{}}})", JsonNumber(score),
                        is_truncated ? R"(,"truncated":true)" : "");
  };
  if (!reranker_) {
    for (size_t match = 0; match < count; ++match)
      append(match, ScoreOf(match), /*is_truncated=*/false);
    return json;
  }
  std::vector<std::string> texts(count);
  for (size_t match = 0; match < count; ++match) texts[match] = TextToRerank(match);
  std::vector<RankedText> ranked =
      reranker_->Rank(text, std::vector<std::string_view>(texts.begin(), texts.end()));
  const std::vector<float> scores = ScoresAfterReranking(ranked);
  for (size_t i = 0; i < std::min(ranked.size(), k_); ++i)
    append(ranked[i].index, scores[i], ranked[i].is_truncated);
  return json;
}

}  // namespace paddle_lite
