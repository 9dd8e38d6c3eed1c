// Search and recommendation: ranking items for a query.

#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/item_catalog.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/tasks/search/ranking_metrics.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class SearchTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    return TowersOfLoss(graph, loss) ? Claim::kByModel : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* exclude) const override {
    return MakeRankingMetrics(network, loss, exclude);
  }

  std::vector<int> NodesToEvaluate(const Graph& graph, const Node& loss) const override {
    return {TowersOfLoss(graph, loss).value().query};
  }

  ColumnRef ColumnToExcludeBy(const Graph& graph, const Node& loss) const override {
    return Exclusions::UserColumn(graph, TowersOfLoss(graph, loss).value());
  }

  void RecordTrainingData(const ModelState& model, BatchSource* source) const override {
    ItemCatalog::Record(model.graph, source, NoticeOf(model.options));
  }
};

REGISTER_TASK(search, SearchTask);

}  // namespace
}  // namespace paddle_lite
