#include <fmt/ranges.h>
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/rerank/reranker.h"
#include "proto/requests/rerank.pb.h"

namespace paddle_lite {
namespace {

// Writes a RerankAnswer.Output by hand, which is far quicker than through its message.
struct RankFormat {
  std::string JsonOf(const RankedText& rank, std::string_view text) const {
    return fmt::format(R"({{"index":{},"score":{}{}{}}})", rank.index,
                       JsonNumber(gives_logits ? rank.logit : rank.Probability()),
                       gives_texts ? R"(,"text":)" + JsonString(text) : "",
                       rank.is_truncated ? R"(,"truncated":true)" : "");
  }

  bool gives_logits;
  bool gives_texts;
};

std::shared_ptr<Reranker> RerankerFor(const schema::RerankRequest& request,
                                      const RequestContext& context) {
  if (request.has_input() &&
      (request.has_query() || !request.texts().empty() || request.return_text()))
    throw RequestError(RequestError::Kind::kInvalid, "input",
                       "with an input of pairs, rerank takes no query, texts or return_text");
  if (!request.has_input() && (!request.has_query() || request.texts().empty()))
    throw RequestError(RequestError::Kind::kMissing, request.has_query() ? "texts" : "query",
                       "rerank needs a query and texts, or an input with pairs of them");
  return context.Kept<Reranker>(
      "", [&] { return std::make_shared<Reranker>(context.GetModel(), "the model"); });
}

CommandResult RunRerank(const schema::RerankRequest& request, RequestContext& context) {
  const std::shared_ptr<Reranker> reranker = RerankerFor(request, context);
  const RankFormat format{request.raw_scores(), request.return_text()};
  size_t samples = 0;
  const auto write = [&](const RankedText& rank, std::string_view text) {
    Require(!rank.is_truncated || !request.has_truncate() || request.truncate(),
            "input {} has more tokens than the model reads, and truncate is false", rank.index);
    context.WriteRow(format.JsonOf(rank, text));
    ++samples;
  };
  if (request.has_input()) {
    DataFiles files = reranker->model()->Files(request.input(), "input");
    files.options.keeps_blank_rows = true;
    const int batch_size = BatchSize(reranker->model()->graph.config(), 0);
    reranker->PredictFiles(files, {}, batch_size, [&](const Batch& batch) {
      for (int64_t i = 0; i < batch.samples; ++i) write(reranker->ResultOf(i, samples), "");
    });
  } else {
    const std::vector<std::string_view> texts(request.texts().begin(), request.texts().end());
    for (const RankedText& rank : reranker->Rank(request.query(), texts))
      write(rank, texts[rank.index]);
  }
  return {{{"samples", samples}}};
}

std::optional<RowJob> StartRerank(const schema::RerankRequest& request, RequestContext& context) {
  constexpr int64_t kBytesOfRank = 240;  // An answer's names and numbers, which are copied twice.
  constexpr int64_t kMostBytesOfQueries = 16 << 20;
  const std::shared_ptr<Reranker> reranker = RerankerFor(request, context);
  if (!request.input().files().empty()) return std::nullopt;
  // Each row has the query again, which could make a small request huge.
  if (std::ssize(request.query()) * request.texts_size() > kMostBytesOfQueries) {
    throw RequestError(RequestError::Kind::kTooManyItems, "texts",
                       fmt::format("the query's bytes times the number of texts may be at most {}",
                                   kMostBytesOfQueries));
  }
  const RankFormat format{request.raw_scores(), request.return_text()};
  RowJob job{.runner = reranker, .rows = ToVector(request.input().rows())};
  if (request.has_truncate()) job.truncate = request.truncate();
  const std::vector<InputColumn>& columns = reranker->columns();
  // The job keeps a copy of the texts, and the answer is put together from pieces.
  int64_t bytes = 0;
  for (const std::string& text : request.texts()) {
    job.rows.push_back(
        DumpJson(OrderedJson{{columns[0].name, request.query()}, {columns[1].name, text}}));
    if (format.gives_texts) bytes += std::ssize(text) + 3 * std::ssize(JsonString(text));
  }
  job.bytes_of_answer = [each = bytes / std::ssize(job.rows)](const EncodedRow&) {
    return each + kBytesOfRank;
  };
  const auto ranked = std::make_shared<std::vector<RankedText>>();
  job.answer_row = [reranker, ranked](int64_t sample) {
    ranked->push_back(reranker->ResultOf(sample, ranked->size()));
    return std::string();
  };
  job.finish = [ranked, format, sorts = !request.has_input(),
                texts =
                    format.gives_texts ? ToVector(request.texts()) : std::vector<std::string>()] {
    if (sorts) SortByLogit(*ranked);
    std::vector<std::string> outputs;
    for (const RankedText& rank : *ranked)
      outputs.push_back(format.JsonOf(rank, texts.empty() ? "" : texts[rank.index]));
    return fmt::format(R"({{"outputs":[{}]}})", fmt::join(outputs, ","));
  };
  return job;
}

REGISTER_COMMAND(rerank, RunRerank, StartRerank);

}  // namespace

}  // namespace paddle_lite
