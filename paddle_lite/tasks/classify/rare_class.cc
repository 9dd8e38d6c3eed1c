#include "paddle_lite/tasks/classify/rare_class.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/score_counts.h"

namespace paddle_lite {

namespace {

// Gives nothing if the samples have only one class.
std::optional<double> ChooseDecisionThreshold(const Calibration& calibration) {
  const Network network = calibration.model.network();
  const int loss = network.graph.losses()[0];
  const int column = network.graph.node(network.graph.node(loss).target()).column;
  ScoreCounts counts;
  double positives = 0;
  double samples = 0;
  calibration.run_on_validation([&](const Executor& executor, const Batch& batch) {
    const std::vector<float> logits = network.backend.Download(executor.Scores(loss));
    for (int64_t i = 0; i < batch.samples; ++i, ++samples) {
      const double probability = ProbabilityOfSecond(std::span(logits).subspan(2 * i, 2));
      const double label = batch.columns[column].ids[i] == 1 ? 1 : 0;
      positives += label;
      // The model's own probability steadies the choice where a few labels would sway it.
      counts.Add(static_cast<float>(probability), (label + probability) / 2);
    }
  });
  counts.SumOverRanks(calibration.ranks);
  calibration.ranks.SumEach({&positives, &samples});
  const std::vector<ScoreCounts::Cut> curve = counts.PrecisionRecallCurve();
  if (curve.empty() || positives == 0 || positives == samples) return std::nullopt;
  const auto best = std::ranges::max_element(curve, {}, [](const ScoreCounts::Cut& cut) {
    return cut.recall == 0 ? 0 : cut.precision * cut.recall / (cut.precision + cut.recall);
  });
  const double halfway = (best->score + (best + 1 == curve.end() ? 0.0 : best[1].score)) / 2;
  // A model that has found nothing would get its best F1 by flagging every sample.
  return std::min(std::max(halfway, 2 * positives / samples), 0.5);
}

}  // namespace

bool HasTooFewRareSamples(const Graph& graph, BatchSource& source, int batch_size) {
  constexpr int64_t kEnoughSamples = 25;
  constexpr int64_t kSamplesForEachRare = 5;
  const Node& target = graph.node(graph.node(graph.losses()[0]).target());
  if (!target.is_data() || target.type().sequence || target.type().width() != 1) return false;
  std::map<int32_t, int64_t> counts;
  const int64_t samples = ForEachBatch(source, batch_size, [&](const Batch& batch, int64_t) {
    for (const int32_t id : batch.columns[target.column].ids) ++counts[id];
    for (const float value : batch.columns[target.column].floats) ++counts[value > 0.5F ? 1 : 0];
  });
  int64_t rare = samples;
  for (const auto& [id, count] : counts) rare = std::min(rare, samples - count);
  return rare < kEnoughSamples && rare * kSamplesForEachRare < samples;
}

void SetDecisionThreshold(const Calibration& calibration) {
  Graph& graph = calibration.model.graph;
  const TrainerConfig& config = graph.config().proto();
  if (!config.has_decision_threshold()) return;
  if (FindDecidedLabel(graph) != nullptr) {
    if (config.decision_threshold().has_probability()) {
      graph.set_decision_threshold(config.decision_threshold().probability());
    } else if (calibration.run_on_validation) {
      graph.set_decision_threshold(ChooseDecisionThreshold(calibration));
    }
  }
  if (graph.decision_threshold()) return;
  NoticeOf(calibration.model.options)(
      "decision_threshold needs a label with two classes, and a `probability` or a validation "
      "split with both of them; the answer is the likeliest class");
}

void ReportDecisionThreshold(std::optional<double> threshold, Report& report) {
  if (threshold)
    report.Add("threshold", *threshold, fmt::format("decision threshold {:.4f}\n", *threshold));
}

}  // namespace paddle_lite
