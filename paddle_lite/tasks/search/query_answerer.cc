#include "paddle_lite/tasks/search/query_answerer.h"
#include <algorithm>
#include <utility>
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/search/candidate_texts.h"

namespace paddle_lite {
namespace {

void RequireCandidateTexts(const IndexState& index) {
  const char* advice = "make the index again from the texts";
  Require(!index.texts.empty(), "reranking needs the candidates' texts, but the index has none; {}",
          advice);
  for (size_t row = 0; row < index.names.size(); ++row) {
    Require(!index.texts[row].empty() || index.names[row].empty(),
            "reranking needs the candidates' texts, but the index has none for \"{}\"; {}",
            index.names[row], advice);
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
      kept_(ToVector(request.keep())),
      filter_(index_) {
  while (std::ranges::count(request.keep(), truncated_name_) > 0)
    truncated_name_.insert(0, "input_");
  if (reranker_) {
    RequireCandidateTexts(index_);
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
  filter_.ExcludeNames(names);
  if (of_users.files().empty() && of_users.rows().empty()) return;
  filter_.ExcludeItemsOfUsers(index_.model->Files(of_users, "exclude"));
  kept_.AddHidden(Exclusions::UserColumn(index_.model->graph, index_.towers));
}

void QueryAnswerer::Answer(const Batch& inputs, int64_t first, const Batch& kept,
                           const std::function<void(std::string)>& write) {
  const TopSearch& search = driver_->SearchSamples(inputs, first, kept, options_, filter_);
  for (int64_t query = 0; query < kept.samples; ++query) {
    const bool is_truncated =
        std::ranges::binary_search(driver_->embedder().truncated(), first + query);
    write(fmt::format(R"({{{}"nearest":[{}]{}}})", kept_.JsonMembers(kept, query),
                      JsonOfMatches(search, query, kept),
                      is_truncated ? fmt::format(R"(,"{}":true)", truncated_name_) : ""));
  }
}

std::string QueryAnswerer::JsonOfMatches(const TopSearch& search, int64_t query,
                                         const Batch& kept) {
  const std::span<const Match> matches = search.MatchesOf(query);
  std::string json;
  if (!reranker_) {
    for (const Match& match : matches)
      AppendMatch(match, match.score, /*is_truncated=*/false, json);
    return json;
  }
  std::vector<std::string_view> texts;
  for (const Match& match : matches) texts.emplace_back(index_.texts[search.RowOf(match)]);
  std::vector<RankedText> ranked = reranker_->Rank(kept.kept[query][query_field_], texts);
  ranked.resize(std::min(ranked.size(), k_));
  for (const RankedText& text : ranked)
    AppendMatch(matches[text.index], text.Probability(), text.is_truncated, json);
  return json;
}

}  // namespace paddle_lite
