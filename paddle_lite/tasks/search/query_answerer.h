#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/tasks/request_context.h"
#include "paddle_lite/tasks/rerank/reranker.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {

// Who makes the request. A server's client may not start long work.
enum class Asker : uint8_t { kOwner, kClient };

// Null if the request asks for none.
std::shared_ptr<Reranker> OpenRerankerOf(const schema::Reranking& request,
                                         const RequestContext& context, const RunOptions& run);

// Sorts a store's reranked hits by a mix of their logits and of the scores that the search gave
// them, and returns those mixes. A cross-encoder alone can do worse than a hybrid search.
std::vector<float> MixWithSearch(std::vector<RankedText>& ranked, std::span<const float> scores);

// Answers the queries of one `nearest` request, once its embedder has run on them. A subclass does
// the search. It keeps no reference to the request.
class QueryAnswerer {
 public:
  static std::shared_ptr<QueryAnswerer> OfIndex(const schema::NearestRequest& request,
                                                const RequestContext& context, Asker asker);
  static std::shared_ptr<QueryAnswerer> OfStore(const schema::NearestRequest& request,
                                                const RequestContext& context, Asker asker);
  virtual ~QueryAnswerer() = default;

  const std::shared_ptr<RowPredictor>& embedder() const { return embedder_; }
  int query_tower() const { return query_tower_; }
  // What it reads of each query besides the embedding.
  const KeptFields& fields() const { return kept_.fields(); }
  // How many candidates are searched for, of which a reranker keeps the best.
  int depth() const { return depth_; }
  // About the most bytes of JSON in a query's matches.
  virtual int64_t BytesOfMatches() = 0;

  // Calls `write` with the JSON for each sample of `kept`, which has their fields. They are those
  // of the embedder's last batch, which was `inputs`, from `first` on.
  void Answer(const Batch& inputs, int64_t first, const Batch& kept,
              const std::function<void(std::string)>& write);
  // Call it after the last query.
  virtual void Finish() const {}

 protected:
  // `reranker` may be null.
  QueryAnswerer(const schema::NearestRequest& request, std::shared_ptr<RowPredictor> embedder,
                int query_tower, std::shared_ptr<Reranker> reranker, bool reads_text);

  // The arguments are those of Answer.
  virtual void StartBatch(const Batch& /*inputs*/, int64_t /*first*/, const Batch& /*kept*/) {}
  // Goes on to a sample of the embedder's batch, and returns its number of matches. `text` is empty
  // unless it `reads_text`.
  virtual size_t Find(int64_t sample, std::string_view text) = 0;
  // These are about a match of that query.
  virtual float ScoreOf(size_t match) const = 0;
  virtual std::string TextToRerank(size_t match) const = 0;
  // It gives the scores of the reranked matches, which it may reorder.
  virtual std::vector<float> ScoresAfterReranking(std::vector<RankedText>& ranked) const;
  // It is written by hand, which is far quicker than through its message.
  virtual void AppendMembers(size_t match, std::string& json) const = 0;

  KeptColumns kept_;
  size_t k_;

 private:
  std::string JsonOfMatches(int64_t sample, std::string_view text);

  std::shared_ptr<RowPredictor> embedder_;
  int query_tower_;
  std::shared_ptr<Reranker> reranker_;
  int depth_;
  std::optional<size_t> text_field_;  // Where a query's text is among its kept fields.
  std::string truncated_name_ = "truncated";
};

}  // namespace paddle_lite
