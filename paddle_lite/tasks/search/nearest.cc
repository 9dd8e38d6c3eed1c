#include <functional>
#include <optional>
#include <utility>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/search/open_store.h"
#include "paddle_lite/tasks/search/query_answerer.h"

namespace paddle_lite {
namespace {

std::shared_ptr<QueryAnswerer> AnswererOf(const schema::NearestRequest& request,
                                          const RequestContext& context, Asker asker) {
  Require(request.index().empty() ||
              (request.candidates().ByteSizeLong() == 0 && request.layers().empty()),
          "an index has its own candidates and layers, so it takes neither");
  return NamesStore(request.index(), context) ? QueryAnswerer::OfStore(request, context, asker)
                                              : QueryAnswerer::OfIndex(request, context, asker);
}

CommandResult RunNearest(const schema::NearestRequest& request, RequestContext& context) {
  const auto answerer = AnswererOf(request, context, Asker::kOwner);
  RowPredictor& embedder = *answerer->embedder();
  DataFiles files = embedder.model()->Files(request.input(), "input");
  files.options.keeps_blank_rows = !ReadsWindows(embedder.model()->graph, embedder.plan());
  bool has_met_unknown = false;
  const int64_t samples = embedder.PredictFiles(
      files, answerer->fields(), embedder.batch_size(), [&](const Batch& batch) {
        if (embedder.zeroed_users() > 0 && !std::exchange(has_met_unknown, true))
          files.notice(
              files.Name() +
              ": a user that training did not see gets the most popular items, with scores of 0");
        answerer->Answer(batch, 0, batch, [&](const std::string& json) { context.WriteRow(json); });
      });
  answerer->Finish();
  return {{{"samples", samples}}};
}

// Answers rows one at a time. Encoded rows keep no texts, so it reads those itself if it needs any.
class NearestRows {
 public:
  NearestRows(const schema::NearestRequest& request, std::shared_ptr<QueryAnswerer> answerer)
      : answerer_(std::move(answerer)), columns_(answerer_->fields().columns) {
    if (answerer_->fields().empty()) return;
    const ModelState& model = *answerer_->embedder()->model();
    // The tower's columns say what a row means if it is not an object.
    std::vector<const Encoder*> encoders;
    for (const Node* input : InputsOf(model.graph, answerer_->query_tower()))
      encoders.push_back(input->encoder);
    encoders.push_back(&columns_);
    DataFiles files = model.Files(request.input(), "input");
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
    answerer_->Answer(answerer_->embedder()->inputs(), sample, kept,
                      [&](std::string json) { answer = std::move(json); });
    return answer;
  }

 private:
  std::shared_ptr<QueryAnswerer> answerer_;
  PlainColumns columns_;
  std::optional<RowFiles> rows_;
};

std::optional<RowJob> StartNearest(const schema::NearestRequest& request, RequestContext& context) {
  const auto answerer = AnswererOf(request, context, Asker::kClient);
  if (request.input().rows().empty()) return std::nullopt;

  // Reranking is not batched with other requests, which have to wait for it.
  constexpr int64_t kMostReranked = 1000;
  const int64_t pairs = int64_t{answerer->depth()} * request.input().rows_size();
  Require(request.reranking().rerank().empty() ||
              pairs <= std::max<int64_t>(kMostReranked, request.reranking().rerank_top()),
          "a request may have at most {} candidates reranked, got {} queries with {} each",
          kMostReranked, request.input().rows_size(), answerer->depth());
  // The job keeps what it leaves out, and a kept column is at most its row, so each row pays for
  // its share of those.
  const size_t shared_bytes =
      request.exclude().ByteSizeLong() + request.keep().size() * request.input().ByteSizeLong();
  int64_t kept_names = 0;  // Each answer has them, even if its row does not.
  for (const std::string& name : request.keep()) kept_names += std::ssize(JsonString(name));
  const int64_t bytes = answerer->BytesOfMatches() + kept_names +
                        static_cast<int64_t>(shared_bytes) / request.input().rows_size();
  return RowJob{.runner = answerer->embedder(),
                .rows = ToVector(request.input().rows()),
                .truncate = TruncateOf(request.long_texts()),
                .bytes_of_answer = [bytes](const EncodedRow&) { return bytes; },
                .answer_row = std::bind_front(&NearestRows::AnswerNext,
                                              std::make_shared<NearestRows>(request, answerer))};
}

REGISTER_COMMAND(nearest, RunNearest, StartNearest);

}  // namespace
}  // namespace paddle_lite
