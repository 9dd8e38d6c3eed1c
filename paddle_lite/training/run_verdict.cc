// What a run ends with: how its model does on samples that it was not trained on.

#include <algorithm>
#include <cmath>

#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

// The mean of the two, by their numbers of samples.
void PoolEvaluation(const Evaluation& more, Evaluation& pooled) {
  pooled.samples += more.samples;
  const double share = static_cast<double>(more.samples) / static_cast<double>(pooled.samples);
  pooled.loss = std::lerp(pooled.loss, more.loss, share);
  for (auto& [name, value] : pooled.metrics) {
    const auto found = std::ranges::find(more.metrics, name, &MetricValues::value_type::first);
    if (found == more.metrics.end() || std::isnan(found->second)) continue;
    value = std::isnan(value) ? found->second : std::lerp(value, found->second, share);
  }
}

void KeepExactValue(const SampleScores& scores, Evaluation& evaluation) {
  for (auto& [name, value] : evaluation.metrics) {
    if (name == scores.metric) value = scores.Value();
  }
}

std::string DescribeSamples(const TrainedModel& trained, bool has_teacher) {
  const HeldOutScores& held_out = trained.held_out;
  const Evaluation& evaluation = held_out.assessment.evaluation;
  const int64_t judged = held_out.assessment.judged_samples;
  const bool is_test = evaluation.data == "test";
  return fmt::format(
      "{} {} samples{}{}", judged > 0 ? judged : evaluation.samples, is_test ? "test" : "held-out",
      held_out.folds > 0 ? ", by the same training without them" : "",
      has_teacher && !is_test ? ", with the teacher's answers as the truth where they have none"
                              : "");
}

}  // namespace

void HeldOutScores::Pool(const HeldOutScores& other) {
  if (folds == 0) {
    *this = other;
    folds = 1;
    return;
  }
  ++folds;
  for (const auto& [name, values] : other.findings)
    findings[name].insert(findings[name].end(), values.begin(), values.end());
  std::optional<Judgement>& judgement = assessment.judgement;
  const std::optional<Judgement>& more = other.assessment.judgement;
  if (!judgement || !more || !judgement->model.Pool(more->model)) return;
  judgement->trivial.Pool(more->trivial);
  PoolEvaluation(other.assessment.evaluation, assessment.evaluation);
  KeepExactValue(judgement->model, assessment.evaluation);
  if (!start || !other.start || !start->scores.Pool(other.start->scores)) return start.reset();
  PoolEvaluation(other.start->evaluation, start->evaluation);
  KeepExactValue(start->scores, start->evaluation);
}

void ReportVerdict(const TrainedModel& trained, bool has_teacher, Report& report) {
  const std::optional<Judgement>& judgement = trained.held_out.assessment.judgement;
  if (trained.evaluation.data == "train") {
    return report.SetNoVerdict(
        "no samples were held out, and a model does better on those that it was trained on than on "
        "new ones; a verdict takes test data, or a validation_share of enough distinct rows");
  }
  if (!judgement) return;
  Verdict verdict(*judgement, DescribeSamples(trained, has_teacher));
  if (const std::optional<StartingScores>& start = trained.held_out.start) {
    verdict.Compare("starting_model", "the model that it started from", start->scores);
    report.SetRival("starting_model", "starting model", Report(start->evaluation));
  }
  report.SetVerdict(verdict, *judgement);
}

}  // namespace paddle_lite
