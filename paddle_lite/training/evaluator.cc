#include "paddle_lite/training/evaluator.h"

#include <algorithm>
#include <optional>

#include "paddle_lite/batching/unknown_classes.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/tasks/tag/tag_metrics.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/undefined_metrics.h"

namespace paddle_lite {
namespace {

Goal EvaluationGoal(const Graph& graph, const FrozenFeatures* frozen_features) {
  Goal goal{graph.losses()};
  for (const int loss : graph.losses()) {
    for (const int input : graph.node(loss).inputs) goal.targets.push_back(input);
    const std::optional<Towers> towers = TowersOfLoss(graph, graph.node(loss));
    if (towers && std::ranges::count(goal.targets, towers->query) == 0)
      goal.targets.push_back(towers->query);
  }
  return frozen_features == nullptr ? goal : frozen_features->Shorten(goal);
}

}  // namespace

Evaluator::Evaluator(const Network& network, FrozenFeatures* frozen_features, const Ranks& ranks,
                     DividedTables* tables)
    : network_(network),
      ranks_(ranks),
      tables_(tables),
      loss_meter_(network),
      frozen_features_(frozen_features),
      executor_(network, EvaluationGoal(network.graph, frozen_features)) {}

Evaluator::AllMetrics Evaluator::NewMetrics() const {
  AllMetrics metrics;
  for (const int loss : network_.graph.losses())
    metrics.push_back(
        TaskOf(network_.graph, network_.graph.node(loss))
            .MakeMetrics(network_, loss, exclude_ && metrics.empty() ? &*exclude_ : nullptr));
  return metrics;
}

// The first loss's metrics have plain names, such as "auc". Those of other losses are prefixed with
// the loss layer's name, as in "clicks/auc".
MetricValues Evaluator::Results(const AllMetrics& metrics) const {
  MetricValues results;
  for (size_t i = 0; i < metrics.size(); ++i) {
    const std::string prefix =
        i == 0 ? "" : network_.graph.node(network_.graph.losses()[i]).name() + "/";
    for (const auto& [name, value] : metrics[i]->Results())
      results.emplace_back(prefix + name, value);
  }
  return results;
}

std::vector<std::string> Evaluator::MetricNames() const {
  std::vector<std::string> names = {"loss"};
  for (const auto& [name, value] : Results(NewMetrics())) names.push_back(name);
  return names;
}

void Evaluator::Forward(const Batch& batch, int64_t step) {
  executor_.Feed(batch, step);
  if (frozen_features_ != nullptr) frozen_features_->Supply(batch, executor_);
  executor_.Forward();
}

// Ranks take whole batches, so a loss that compares a batch's samples is what one process finds.
int64_t Evaluator::ForOwnBatches(BatchSource& source, int batch_size,
                                 const std::function<void(const Batch&, int64_t)>& body) {
  const Deal deal = Deal::Batches(ranks_.rank(), batch_size);
  const auto round_size =
      static_cast<int>(std::min<int64_t>(int64_t{batch_size} * ranks_.count(), INT32_MAX));
  source.StartPass(std::nullopt);
  Batch batch;
  int64_t samples = 0;
  while (const int64_t taken = source.NextDealt(round_size, deal, batch)) {
    const int64_t first = samples + deal.Own(taken).begin;
    if (batch.samples > 0) RunOnBatchAt(source, first, [&] { body(batch, first / batch_size); });
    if (tables_ != nullptr) tables_->ServeUntilAllAreDone();
    samples += taken;
  }
  return samples;
}

Evaluation Evaluator::Run(BatchSource& source, int batch_size, const Observer& observer) {
  const AllMetrics metrics = NewMetrics();
  loss_meter_.Reset();
  const auto add = [&](const Batch& batch, int64_t step) {
    const std::optional<Batch> with_known_tags = IgnoreUnknownTags(network_.graph, batch);
    const Batch& fed = with_known_tags ? *with_known_tags : batch;
    const std::optional<KnownClasses> known = SeparateUnknownClasses(network_.graph, fed);
    Forward(known ? known->all_with_placeholders : fed, step);
    for (const auto& each : metrics) each->Add(executor_, batch);
    if (observer) observer(executor_, batch);
    if (known) {  // A class that the model cannot predict has no loss.
      if (known->known_samples.samples == 0) return;
      Forward(known->known_samples, step);
    }
    loss_meter_.Add(executor_);
  };
  Evaluation evaluation;
  if (ranks_.count() > 1 && std::ranges::all_of(metrics, &Metrics::can_be_summed)) {
    evaluation.samples = ForOwnBatches(source, batch_size, add);
    std::vector<double> totals = loss_meter_.Totals();
    ranks_.Sum(totals);
    loss_meter_.SetTotals(totals);
    for (const auto& each : metrics) each->SumOverRanks(ranks_);
  } else {
    evaluation.samples = ForEachBatch(source, batch_size, add);
  }
  evaluation.loss = loss_meter_.Mean();
  evaluation.metrics = Results(metrics);
  return evaluation;
}

Evaluation Evaluator::Test(const DataFiles& files, int batch_size, KeptFields kept,
                           const Observer& observer) {
  if (exclude_) {
    const Node& loss = network_.graph.node(network_.graph.losses()[0]);
    const std::optional<Towers> towers = TowersOfLoss(network_.graph, loss);
    if (!towers) Fail("{}: only a loss that ranks items can leave some out", loss.place);
    kept.columns.push_back(Exclusions::UserColumn(network_.graph, *towers));
  }
  if (kept.empty() && AreRows(network_.graph.config(), files))
    kept = SentencesToScore(network_.graph);
  const auto source = OpenData({.graph = network_.graph,
                                .plan = plan(),
                                .files = files,
                                .once = true,
                                .is_test_data = true,
                                .kept = kept,
                                .backend = &network_.backend});
  Evaluation evaluation = Run(*source, BatchSize(network_.graph.config(), batch_size), observer);
  for (const std::string& problem : DescribeUndefinedMetrics(evaluation, source->name()))
    files.notice(problem);
  return evaluation;
}

DataFiles ChooseTestFiles(const Model& model, const std::string& data) {
  const ConfigFile& config = model.state().graph.config();
  DataFiles files = model.state().Files(data);
  if (data.empty()) {
    files.paths = SplitPaths(config.proto().test_data().path(), config.origin().parent_path());
    files.options = ReadingOptions(config, DataUse::kTest, model.state().options.data_options);
  }
  Require(!files.empty(),
          "expected data to test on: give --test_data, or a --config that has `test_data {{ path: "
          "\"...\" }}`");
  return files;
}

Evaluation Model::Test(const std::string& data, int batch_size, const std::string& exclude) const {
  const ExecutionContext context(shared_state());
  Evaluator evaluator(context.network());
  if (!exclude.empty()) evaluator.Exclude(state_->Files(exclude));
  return evaluator.Test(ChooseTestFiles(*this, data), batch_size);
}

}  // namespace paddle_lite
