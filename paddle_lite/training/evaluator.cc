#include "paddle_lite/training/evaluator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "paddle_lite/batching/unseen_values.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

Goal EvaluationGoal(const Graph& graph, const FrozenFeatures* frozen_features) {
  Goal goal{graph.losses()};
  for (const int loss : graph.losses()) {
    for (const int input : graph.node(loss).inputs) goal.targets.push_back(input);
    for (const int node :
         TaskOf(graph, graph.node(loss)).NodesToEvaluate(graph, graph.node(loss))) {
      if (std::ranges::count(goal.targets, node) == 0) goal.targets.push_back(node);
    }
  }
  return frozen_features == nullptr ? goal : frozen_features->Shorten(goal);
}

// The first loss's metrics have plain names, such as "auc". Those of other losses are prefixed with
// the loss layer's name, as in "clicks/auc".
std::string FullMetricName(const Graph& graph, size_t loss_index, const std::string& name) {
  return loss_index == 0 ? name : graph.node(graph.losses()[loss_index]).name() + "/" + name;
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

MetricTraitsByName Evaluator::Traits() const {
  const Graph& graph = network_.graph;
  MetricTraitsByName traits = {{"loss", {.is_lower_better = true}}};
  const AllMetrics metrics = NewMetrics();
  for (size_t i = 0; i < metrics.size(); ++i) {
    const Task& task = TaskOf(graph, graph.node(graph.losses()[i]));
    for (const auto& [name, value] : metrics[i]->Results())
      traits[FullMetricName(graph, i, name)] = task.TraitsOf(name);
  }
  return traits;
}

std::vector<std::string> Evaluator::DescribeUndefined(const Evaluation& evaluation,
                                                      const std::string& data_name) const {
  if (!std::isfinite(evaluation.loss)) {
    return {fmt::format(
        "{}: the {} loss is not finite, so its metrics may be undefined too and cannot rank "
        "epochs; look for extreme values in the data",
        data_name, evaluation.data)};
  }
  MetricTraitsByName traits;
  std::vector<std::string> notices;
  std::vector<std::string> without_targets;
  for (const auto& [name, value] : evaluation.metrics) {
    if (!std::isnan(value)) continue;
    if (traits.empty()) traits = Traits();
    if (const DataNeed* need = traits.at(name).need) {
      notices.push_back(fmt::format("{}: {} is undefined: it needs {}, and the {} data has {}",
                                    data_name, name, need->wanted, evaluation.data, need->found));
    } else {
      without_targets.push_back(name);
    }
  }
  if (!without_targets.empty()) {
    notices.push_back(
        fmt::format("{}: the {} data has no targets to score, so these are undefined: {}",
                    data_name, evaluation.data, fmt::join(without_targets, ", ")));
  }
  return notices;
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

Evaluation Evaluator::Run(BatchSource& source, int batch_size, const BatchObserver& observer) {
  last_metrics_ = nullptr;
  AllMetrics metrics = NewMetrics();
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
  was_last_run_shared_ =
      ranks_.count() > 1 && std::ranges::all_of(metrics, &Metrics::can_be_summed);
  if (was_last_run_shared_) {
    evaluation.samples = ForOwnBatches(source, batch_size, add);
    std::vector<double> totals = loss_meter_.Totals();
    ranks_.Sum(totals);
    loss_meter_.SetTotals(totals);
    for (const auto& each : metrics) each->SumOverRanks(ranks_);
  } else {
    evaluation.samples = ForEachBatch(source, batch_size, add);
  }
  evaluation.loss = loss_meter_.Mean();
  for (size_t i = 0; i < metrics.size(); ++i) {
    for (const auto& [name, value] : metrics[i]->Results())
      evaluation.metrics.emplace_back(FullMetricName(network_.graph, i, name), value);
  }
  last_metrics_ = std::move(metrics[0]);
  return evaluation;
}

Assessment Evaluator::Assess(Evaluation evaluation, const WritingOptions& writing) {
  if (std::exchange(was_last_run_shared_, false)) last_metrics_->GatherRecords(ranks_);
  std::ranges::move(last_metrics_->Write(writing), std::back_inserter(evaluation.metrics));
  std::optional<Judgement> judgement = last_metrics_->Judge();
  for (const auto& [name, value] : evaluation.metrics) {
    if (judgement && name == judgement->model.metric) judgement->model.exact = value;
  }
  if (judgement && (judgement->model.parts.empty() || !std::isfinite(judgement->model.Value())))
    judgement.reset();
  return {std::move(evaluation), std::move(judgement), std::ssize(last_metrics_->written())};
}

Evaluation Evaluator::Test(const DataFiles& files, int batch_size, KeptFields kept,
                           const BatchObserver& observer) {
  const Graph& graph = network_.graph;
  const Task& task = TaskOfFirstLoss(graph);
  if (exclude_)
    kept.columns.push_back(task.ColumnToExcludeBy(graph, graph.node(graph.losses()[0])));
  if (kept.empty() && AreRows(graph.config(), files)) kept = task.FieldsToEvaluate(graph);
  const auto source = OpenData({.graph = network_.graph,
                                .plan = plan(),
                                .files = files,
                                .once = true,
                                .is_test_data = true,
                                .kept = kept,
                                .backend = &network_.backend});
  Evaluation evaluation = Run(*source, BatchSize(network_.graph.config(), batch_size), observer);
  for (const std::string& problem : DescribeUndefined(evaluation, source->name()))
    files.notice(problem);
  return evaluation;
}

}  // namespace paddle_lite
