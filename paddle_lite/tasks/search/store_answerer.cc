// `nearest` on a store.

#include <fmt/ranges.h>

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/search/open_store.h"
#include "paddle_lite/tasks/search/query_answerer.h"

namespace paddle_lite {
namespace {

std::shared_ptr<RowPredictor> QueryRunnerOf(const std::shared_ptr<StoreDriver>& driver,
                                            const schema::StoreSearch& search) {
  return {driver, search.mode() == schema::StoreSearch::KEYWORD ? &driver->query_reader()
                                                                : &driver->query_embedder()};
}

class StoreAnswerer : public QueryAnswerer {
 public:
  StoreAnswerer(const schema::NearestRequest& request, const std::shared_ptr<StoreDriver>& driver,
                std::shared_ptr<Reranker> reranker, const Notice& notice)
      : QueryAnswerer(request, QueryRunnerOf(driver, request.store_search()),
                      driver->towers().query, std::move(reranker), /*reads_text=*/true),
        driver_(*driver),
        options_(OptionsOf(request.store_search(), depth())) {
    options_.chunks = request.chunks();
    options_.highlight = request.highlight();
    options_.exact = request.exact();
    options_.ef = request.ef();
    // A fault in the filter shows before any query is embedded.
    if (!options_.where.empty()) SearchStore(driver_.store(), "", {}, options_, notice);
  }

  int64_t BytesOfMatches() override {
    constexpr int64_t kBytesOfHit =
        200;  // Besides its texts, which escapes and highlights lengthen.
    DocumentStore& store = driver_.store();
    const int64_t count = std::clamp<int64_t>(store.counts().chunks, 1, static_cast<int64_t>(k_));
    return count * kBytesOfHit + 2 * store.BytesOfHits(count, !options_.chunks);
  }

 private:
  size_t Find(int64_t sample, std::string_view text) override {
    const bool has_vector = options_.mode != SearchMode::kKeyword && !Trim(text).empty();
    hits_ =
        SearchStore(driver_.store(), text,
                    has_vector ? embedder()->VectorOf(sample) : std::span<const float>(), options_);
    return hits_.size();
  }

  float ScoreOf(size_t match) const override { return hits_[match].score; }
  std::string TextToRerank(size_t match) const override { return TextWithHeadings(hits_[match]); }

  std::vector<float> ScoresAfterReranking(std::vector<RankedText>& ranked) const override {
    std::vector<float> scores(hits_.size());
    std::ranges::transform(hits_, scores.begin(), &Hit::score);
    return MixWithSearch(ranked, scores);
  }

  void AppendMembers(size_t match, std::string& json) const override {
    const Hit& hit = hits_[match];
    json +=
        fmt::format(R"("id":{},"text":{},"fields":{},"headings":{},"start":{},"end":{},"line":{})",
                    JsonString(hit.id), JsonString(hit.text), hit.fields,
                    DumpJson(Json(hit.headings)), hit.start, hit.end, hit.line);
    if (options_.highlight) json += R"(,"highlights":)" + DumpJson(Json(hit.highlights));
  }

  StoreDriver& driver_;  // The embedder keeps it alive.
  StoreSearchOptions options_;
  std::vector<Hit> hits_;
};

}  // namespace

std::shared_ptr<QueryAnswerer> QueryAnswerer::OfStore(const schema::NearestRequest& request,
                                                      const RequestContext& context, Asker asker) {
  Require(request.exclude().ByteSizeLong() == 0,
          "a store takes no exclude; choose its documents with where");
  const auto driver = OpenStore(request.index(), context);
  // A server reads the whole graph as it starts, so that no client has to wait for that.
  if (asker == Asker::kClient) driver->store().LoadGraph();
  // A client's mistakes do not belong in the server's log.
  const Notice notice = asker == Asker::kOwner ? context.host().on_notice : nullptr;
  return std::make_shared<StoreAnswerer>(
      request, driver, OpenRerankerOf(request.reranking(), context, driver->model()->options),
      notice);
}

}  // namespace paddle_lite
