#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "base/json.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/search_driver.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/request_context.h"
#include "paddle_lite/tasks/rerank/reranker.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {
namespace {

// Who makes the request. A server's client may not start long work.
enum class Asker : uint8_t { kOwner, kClient };

// What a session keeps of an index.
class OpenIndex : public SearchDriver {
 public:
  using SearchDriver::SearchDriver;

  // The most bytes of JSON in the names of so many candidates.
  int64_t BytesOfNames(size_t count) {
    if (name_bytes_.empty()) {
      for (const std::string& name : index()->candidates.names)
        name_bytes_.push_back(std::ssize(JsonString(name)));
      std::ranges::sort(name_bytes_, std::greater());
    }
    const std::span<const int64_t> longest =
        std::span(name_bytes_).first(std::min(count, name_bytes_.size()));
    return std::reduce(longest.begin(), longest.end());
  }

 private:
  std::vector<int64_t> name_bytes_;  // The longest first.
};

// Running a text model on every token of its vocabulary could hold up all requests for hours.
SharedIndex IndexItemsForClient(const SharedModel& model, const IndexOptions& options) {
  constexpr const char* kNoItems =
      "the model has no vocabulary of items to search; start the server with --candidates";
  const Towers towers = ChooseTowers(model->graph, options.layers);
  const auto is_sequence = [](const Node* node) { return node->type().sequence; };
  const bool is_table = is_sequence(&model->graph.node(towers.candidate)) &&
                        towers.query != towers.candidate;  // As a history's is.
  Require(is_table || !std::ranges::all_of(InputsOf(model->graph, towers.candidate), is_sequence),
          kNoItems);
  try {
    return IndexMaker(model, options).OfFilesOrKnownItems({});
  } catch (const Error&) {
    Fail(kNoItems);
  }
}

std::shared_ptr<OpenIndex> OpenIndexOf(const schema::NearestRequest& request,
                                       const RequestContext& context, const SharedModel& model,
                                       Asker asker) {
  const IndexOptions options{ToVector(request.layers())};
  const DataFiles candidates = model->Files(request.candidates(), "candidates");
  const bool is_saved = !request.index().empty();
  Require(!is_saved || (candidates.empty() && options.layers.empty()),
          "an index has its own candidates and layers, so it takes neither");
  // A client's `truncate` applies only to its queries, or it could have the candidates embedded
  // again.
  const bool truncate = asker == Asker::kOwner && request.long_texts().has_truncate()
                            ? request.long_texts().truncate()
                            : model->options.truncate;
  const auto version = [&]() -> std::optional<std::string> {
    if (is_saved) return VersionOfFiles({request.index()});
    const auto is_image = [&](int input) {
      return std::ranges::any_of(model->graph.node(input).encoder->columns(), &ColumnRef::is_image);
    };
    const bool lists_images = !candidates.paths.empty() && !candidates.AreImages() &&
                              std::ranges::any_of(model->graph.inputs(), is_image);
    return lists_images ? std::nullopt : VersionOfFiles(candidates.paths);
  };
  const auto make = [&] {
    if (is_saved) return LoadIndex(model, request.index());
    if (candidates.empty() && asker == Asker::kClient) return IndexItemsForClient(model, options);
    return IndexMaker(model, options, truncate).OfFilesOrKnownItems(candidates);
  };
  const std::string key = fmt::format("{} {} {} {}", truncate, JsonString(request.index()),
                                      options.layers, request.candidates().SerializeAsString());
  return KeptFromFiles<OpenIndex>(context, key, version, [&] {
    return std::make_shared<OpenIndex>(make(), std::nullopt, truncate);
  });
}

// Null if the request asks for none.
std::shared_ptr<Reranker> OpenRerankerOf(const schema::NearestRequest& request,
                                         const RequestContext& context, const RunOptions& run) {
  if (request.rerank().empty()) return nullptr;
  return KeptFromFiles<Reranker>(
      context, request.rerank(), [&] { return VersionOfFiles({request.rerank()}); },
      [&] {
        return std::make_shared<Reranker>(LoadModel(context.Fetch(request.rerank()), run),
                                          request.rerank());
      });
}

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

// Answers the queries of one `nearest` request, once the driver has embedded them.
class QueryAnswerer {
 public:
  // It keeps no reference to the request. `reranker` may be null.
  QueryAnswerer(const schema::NearestRequest& request, std::shared_ptr<SearchDriver> driver,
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
      query_field_ =
          kept_.AddHidden((text != nullptr ? *text : NamingInput(graph, index_.towers.query))
                              .encoder->columns()[0]);
    }
    Exclude(request.exclude());
  }

  // What it reads of each query besides the embedding.
  const KeptFields& fields() const { return kept_.fields(); }
  // Call it after the last query.
  void WarnIfNoUserWasFound() const {
    if (of_users_) of_users_->WarnIfNoUserWasFound();
  }

  // Calls `write` with the JSON for each sample of `kept`, which has their fields. They are those
  // of the embedder's last batch, which was `inputs`, from `first` on.
  void Answer(const Batch& inputs, int64_t first, const Batch& kept,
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

 private:
  void Exclude(const schema::Data& data) {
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

  // The rows that a query must not get, in ascending order. One that lists its items has no user to
  // look up, and loses those instead.
  std::span<const int32_t> ExcludedRows(const Batch& inputs, int64_t sample,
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

  std::string JsonOfMatches(int64_t query, const Batch& kept) {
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

  std::shared_ptr<SearchDriver> driver_;
  const IndexState& index_;
  std::shared_ptr<Reranker> reranker_;
  size_t k_;
  SearchOptions options_;
  KeptColumns kept_;
  std::vector<int32_t> named_rows_;  // Those that no query gets.
  std::optional<Exclusions> of_users_;
  std::vector<int32_t> excluded_;
  size_t query_field_ = 0;  // Where the reranker finds a query's text.
  std::string truncated_name_ = "truncated";
};

CommandResult RunNearest(const schema::NearestRequest& request, RequestContext& context) {
  const SharedModel model = context.GetModel();
  const auto reranker =
      OpenRerankerOf(request, context, model->options);  // Before the long work of embedding.
  const auto driver = OpenIndexOf(request, context, model, Asker::kOwner);
  QueryAnswerer answerer(request, driver, reranker);
  RowPredictor& embedder = driver->embedder();
  DataFiles files = model->Files(request.input(), "input");
  files.options.keeps_blank_rows = !ReadsWindows(embedder.model()->graph, embedder.plan());
  bool has_met_unknown = false;
  const int64_t samples = embedder.PredictFiles(
      files, answerer.fields(), embedder.batch_size(), [&](const Batch& batch) {
        if (embedder.zeroed_users() > 0 && !std::exchange(has_met_unknown, true))
          files.notice(
              files.Name() +
              ": a user that training did not see gets the most popular items, with scores of 0");
        answerer.Answer(batch, 0, batch, [&](const std::string& json) { context.WriteRow(json); });
      });
  answerer.WarnIfNoUserWasFound();
  return {{{"samples", samples}}};
}

// Answers rows one at a time. Encoded rows keep no texts, so it reads those itself if it needs any.
class NearestRows {
 public:
  NearestRows(const schema::NearestRequest& request, const std::shared_ptr<SearchDriver>& driver,
              std::shared_ptr<Reranker> reranker)
      : embedder_(driver->embedder()),
        answerer_(request, driver, std::move(reranker)),
        columns_(answerer_.fields().columns) {
    if (answerer_.fields().empty()) return;
    // The tower's columns say what a row means if it is not an object.
    std::vector<const Encoder*> encoders;
    for (const Node* input : InputsOf(embedder_.model()->graph, driver->index()->towers.query))
      encoders.push_back(input->encoder);
    encoders.push_back(&columns_);
    DataFiles files = embedder_.model()->Files(request.input(), "input");
    files.options.keeps_blank_rows = true;
    rows_.emplace(std::move(files), encoders);
  }

  std::string AnswerNext(int64_t sample) {
    Batch kept{.samples = 1, .kept = {{}}};
    if (rows_) {
      Require(rows_->Next(), "expected a row for each query");
      // The last encoder's fields stay.
      rows_->ForEachEncoder([&](size_t /*index*/, const Fields& fields) {
        kept.kept[0].assign(fields.values.begin(), fields.values.end());
      });
    }
    std::string answer;
    answerer_.Answer(embedder_.inputs(), sample, kept,
                     [&](std::string json) { answer = std::move(json); });
    return answer;
  }

 private:
  const RowPredictor& embedder_;
  QueryAnswerer answerer_;
  PlainColumns columns_;
  std::optional<RowFiles> rows_;
};

std::optional<RowJob> StartNearest(const schema::NearestRequest& request, RequestContext& context) {
  constexpr int64_t kBytesOfMatch = 80;  // Besides its name.
  const SharedModel model = context.GetModel();
  auto reranker = OpenRerankerOf(request, context, model->options);
  const auto driver = OpenIndexOf(request, context, model, Asker::kClient);
  if (request.input().rows().empty()) return std::nullopt;

  const int64_t count = std::min<int64_t>(request.k(), driver->index()->size());
  // The job keeps what it leaves out, and a kept column is at most its row, so each row pays for
  // its share of those.
  const size_t shared_bytes =
      request.exclude().ByteSizeLong() + request.keep().size() * request.input().ByteSizeLong();
  int64_t kept_names = 0;  // Each answer has them, even if its row does not.
  for (const std::string& name : request.keep()) kept_names += std::ssize(JsonString(name));
  const int64_t bytes = driver->BytesOfNames(count) + (count + 1) * kBytesOfMatch + kept_names +
                        static_cast<int64_t>(shared_bytes) / request.input().rows_size();
  return RowJob{.runner = {driver, &driver->embedder()},
                .rows = ToVector(request.input().rows()),
                .truncate = TruncateOf(request.long_texts()),
                .bytes_of_answer = [bytes](const EncodedRow&) { return bytes; },
                .answer_row = std::bind_front(
                    &NearestRows::AnswerNext,
                    std::make_shared<NearestRows>(request, driver, std::move(reranker)))};
}

REGISTER_COMMAND(nearest, RunNearest, StartNearest);

}  // namespace

}  // namespace paddle_lite
