#include "paddle_lite/tasks/search/query_answerer.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {
namespace {

void RequireCandidateTexts(const NamedVectors& candidates) {
  const char* advice = "make the index again from the texts";
  Require(!candidates.texts.empty(),
          "reranking needs the candidates' texts, but the index has none; {}", advice);
  for (size_t row = 0; row < candidates.names.size(); ++row) {
    Require(!candidates.texts[row].empty() || candidates.names[row].empty(),
            "reranking needs the candidates' texts, but the index has none for \"{}\"; {}",
            candidates.names[row], advice);
  }
}

// Writes a NearestAnswer.Match by hand, which is far quicker than through its message.
void AppendMatch(const Match& match, float score, bool is_truncated, std::string& json) {
  json += fmt::format(R"({}{{"name":{},"index":{},"score":{}{}}})", json.empty() ? "" : ",",
                      JsonString(match.name), match.index, JsonNumber(score),
                      is_truncated ? R"(,"truncated":true)" : "");
}

}  // namespace

QueryAnswerer::QueryAnswerer(const schema::NearestRequest& request,
                             std::shared_ptr<SearchDriver> driver,
                             std::shared_ptr<Reranker> reranker)
    : driver_(std::move(driver)),
      index_(*driver_->index()),
      reranker_(std::move(reranker)),
      k_(request.k()),
      options_{.k = reranker_ ? std::max(request.k(), request.rerank_top()) : request.k(),
               .exact = request.exact(),
               .ef = request.ef()},
      kept_(ToVector(request.keep())) {
  while (std::ranges::count(request.keep(), truncated_name_) > 0)
    truncated_name_.insert(0, "input_");
  if (reranker_) {
    RequireCandidateTexts(index_.candidates);
    const Graph& graph = index_.model->graph;
    const Node* text = TextInput(graph, index_.towers.query);
    query_field_ = kept_.AddHidden(
        (text != nullptr ? *text : NamingInput(graph, index_.towers.query)).encoder->columns()[0]);
  }
  Exclude(request.exclude());
}

void QueryAnswerer::Exclude(const schema::Data& data) {
  std::vector<std::string> names;
  schema::Data of_users;
  of_users.set_files(data.files());
  for (const std::string& row : data.rows()) {
    if (row.starts_with('{') || row.starts_with('[')) {
      of_users.add_rows(row);
    } else {
      names.push_back(row.starts_with('"') ? ParseJson(row).get<std::string>() : row);
    }
  }
  index_.FindRows(names, named_rows_);
  if (of_users.files().empty() && of_users.rows().empty()) return;
  const DataFiles files = index_.model->Files(of_users, "exclude");
  Require(!index_.candidates.names.empty(),
          "leaving items out needs the candidates' names, but the index has none");
  of_users_.emplace(index_.model->graph, index_.towers, files, index_.name_lookup());
  kept_.AddHidden(Exclusions::UserColumn(index_.model->graph, index_.towers));
}

std::span<const int32_t> QueryAnswerer::ExcludedRows(const Batch& inputs, int64_t sample,
                                                     const std::string& user) {
  const std::span<const int32_t> of_user = of_users_.value().Of(user);
  if (!of_user.empty() && named_rows_.empty()) return of_user;
  excluded_ = named_rows_;
  excluded_.insert(excluded_.end(), of_user.begin(), of_user.end());
  const Node* input = FindHistory(index_.model->graph);
  if (of_user.empty() && input != nullptr && !inputs.columns[input->column].offsets.empty()) {
    const Column& history = inputs.columns[input->column];
    for (int32_t step = history.offsets[sample]; step < history.offsets[sample + 1]; ++step)
      index_.name_lookup().AppendRows(input->encoder->NameOf(history.ids[step]), excluded_);
  }
  SortAndDeduplicate(excluded_);
  return excluded_;
}

void QueryAnswerer::Answer(const Batch& inputs, int64_t first, const Batch& kept,
                           const std::function<void(std::string)>& write) {
  const int64_t width = index_.candidates.width;
  const std::span<const float> vectors = driver_->embedder().outputs()[0].floats;
  driver_->SearchVectors(
      vectors.subspan(first * width, kept.samples * width), options_, [&](int64_t query) {
        return of_users_ ? ExcludedRows(inputs, first + query, kept.kept[query].back())
                         : std::span<const int32_t>(named_rows_);
      });
  for (int64_t query = 0; query < kept.samples; ++query) {
    const bool is_truncated =
        std::ranges::binary_search(driver_->embedder().truncated(), first + query);
    write(fmt::format(R"({{{}"nearest":[{}]{}}})", kept_.JsonMembers(kept, query),
                      JsonOfMatches(query, kept),
                      is_truncated ? fmt::format(R"(,"{}":true)", truncated_name_) : ""));
  }
}

std::string QueryAnswerer::JsonOfMatches(int64_t query, const Batch& kept) {
  const std::span<const Match> matches = driver_->MatchesOf(query);
  std::string json;
  if (!reranker_) {
    for (const Match& match : matches)
      AppendMatch(match, match.score, /*is_truncated=*/false, json);
    return json;
  }
  std::vector<std::string_view> texts;
  for (const Match& match : matches)
    texts.emplace_back(index_.candidates.texts[driver_->RowOf(match)]);
  std::vector<RankedText> ranked = reranker_->Rank(kept.kept[query][query_field_], texts);
  ranked.resize(std::min(ranked.size(), k_));
  for (const RankedText& text : ranked)
    AppendMatch(matches[text.index], text.Probability(), text.is_truncated, json);
  return json;
}

}  // namespace paddle_lite
