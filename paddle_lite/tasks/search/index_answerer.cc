// `nearest` on a plain index, on candidates in files, or on a model's own items.

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/search_driver.h"
#include "paddle_lite/tasks/search/query_answerer.h"

namespace paddle_lite {
namespace {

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

class IndexAnswerer : public QueryAnswerer {
 public:
  IndexAnswerer(const schema::NearestRequest& request, const std::shared_ptr<OpenIndex>& driver,
                const std::shared_ptr<Reranker>& reranker)
      : QueryAnswerer(request, {driver, &driver->embedder()}, driver->index()->towers.query,
                      reranker,
                      /*reads_text=*/false),
        driver_(*driver),
        index_(*driver->index()),
        options_{.k = depth(), .exact = request.exact(), .ef = request.ef()} {
    if (reranker) RequireCandidateTexts(index_.candidates);
    Exclude(request.exclude());
  }

  int64_t BytesOfMatches() override {
    constexpr int64_t kBytesOfMatch = 80;  // Besides its name.
    const int64_t count = std::min(static_cast<int64_t>(k_), index_.size());
    return driver_.BytesOfNames(count) + (count + 1) * kBytesOfMatch;
  }

  void Finish() const override {
    if (of_users_) of_users_->WarnIfNoUserWasFound();
  }

 private:
  void StartBatch(const Batch& inputs, int64_t first, const Batch& kept) override {
    const int64_t width = index_.candidates.width;
    const std::span<const float> vectors = driver_.embedder().outputs()[0].floats;
    first_ = first;
    driver_.SearchVectors(
        vectors.subspan(first * width, kept.samples * width), options_, [&](int64_t query) {
          return of_users_ ? ExcludedRows(inputs, first + query, kept.kept[query].back())
                           : std::span<const int32_t>(named_rows_);
        });
  }

  size_t Find(int64_t sample, std::string_view /*text*/) override {
    matches_ = driver_.MatchesOf(sample - first_);
    return matches_.size();
  }

  float ScoreOf(size_t match) const override { return matches_[match].score; }

  std::string TextToRerank(size_t match) const override {
    return index_.candidates.texts[driver_.RowOf(matches_[match])];
  }

  void AppendMembers(size_t match, std::string& json) const override {
    json += fmt::format(R"("name":{},"index":{})", JsonString(matches_[match].name),
                        matches_[match].index);
  }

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

  OpenIndex& driver_;  // The embedder keeps it alive.
  const IndexState& index_;
  SearchOptions options_;
  std::vector<int32_t> named_rows_;  // Those that no query gets.
  std::optional<Exclusions> of_users_;
  std::vector<int32_t> excluded_;
  int64_t first_ = 0;
  std::span<const Match> matches_;
};

}  // namespace

std::shared_ptr<QueryAnswerer> QueryAnswerer::OfIndex(const schema::NearestRequest& request,
                                                      const RequestContext& context, Asker asker) {
  const schema::StoreSearch& search = request.store_search();
  Require((!search.has_mode() || search.mode() == schema::StoreSearch::VECTOR) &&
              search.where().empty() && !request.chunks(),
          "keywords, filters and chunks need a store as the --index; make one with `index "
          "--output=docs.db`");
  const SharedModel model = context.GetModel();
  // This comes before the long work of embedding.
  const auto reranker = OpenRerankerOf(request.reranking(), context, model->options);
  return std::make_shared<IndexAnswerer>(request, OpenIndexOf(request, context, model, asker),
                                         reranker);
}

}  // namespace paddle_lite
