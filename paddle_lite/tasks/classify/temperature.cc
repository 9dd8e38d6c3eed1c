#include "paddle_lite/tasks/classify/temperature.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/teaching/soft_targets.h"

namespace paddle_lite {
namespace {

// The loss is measured at factors that are evenly spaced in their logarithm, from 1/20 to 20.
// Unlike the best factor, those losses can be added up over ranks and folds.
constexpr int kFactors = 41;
constexpr double kLogStep = 0.15;
constexpr const char* kLossesFinding = "losses by temperature";

double LogOfFactor(double index) { return (index - (kFactors - 1) / 2.0) * kLogStep; }

bool HasProbabilitiesToCalibrate(const Graph& graph) {
  const Node& loss = graph.node(graph.losses()[0]);
  const Node& target = graph.node(loss.target());
  if (!target.is_data() || loss.spec.scores != BufferId::kAbsent) return false;
  const DataLayerConfig& data = target.config->data();
  if (loss.spec.loss == LossKind::kBinary) return data.has_label() || HasOneClass(target);
  return loss.spec.loss == LossKind::kClasses && (data.has_tags() || HasOneClass(target));
}

// The parameters that scale the logits and nothing else. There are none if they are not trained.
std::vector<int> FindParametersOfScale(const Graph& graph) {
  const Node* head = &graph.node(graph.node(graph.losses()[0]).inputs[0]);
  while (!head->inputs.empty() && head->layer->PassesThrough(/*training=*/false))
    head = &graph.node(head->inputs[0]);
  std::vector<int> parameters;
  for (const ParameterId id : head->spec.output_scales) {
    const int parameter = head->parameters[static_cast<int>(id)];
    const auto users = std::ranges::count_if(graph.nodes(), [&](const Node& node) {
      return std::ranges::count(node.parameters, parameter) > 0;
    });
    if (users > 1 || !graph.parameters()[parameter].trainable) return {};
    parameters.push_back(parameter);
  }
  return parameters;
}

struct HeldOutRow {
  std::vector<float> logits;
  double of_target = 0;  // The logit of its class, or the mean under a soft target.
};

// A sigmoid's logit counts as a row of two classes, of which the first has the logit 0.
std::vector<HeldOutRow> SampleHeldOutRows(const Calibration& calibration) {
  constexpr int64_t kMaxLogits = 1 << 20;
  constexpr int64_t kMaxRows = 100'000;
  const Network network = calibration.model.network();
  const int loss = network.graph.losses()[0];
  const Node& target = network.graph.node(network.graph.node(loss).target());
  const std::optional<IdRange>& ids = target.type().ids;
  const int64_t classes = ids ? ids->count : 1;
  Reservoir<HeldOutRow> rows(std::min(kMaxLogits / classes + 1, kMaxRows));
  std::vector<float> soft;
  calibration.run_on_validation([&](const Executor& executor, const Batch& batch) {
    const std::vector<float> logits = network.backend.Download(executor.Scores(loss));
    const Column& column = batch.columns[target.column];
    if (calibration.soft_targets != nullptr) calibration.soft_targets->Fill(batch, soft);
    for (int64_t row = 0; row < std::ssize(logits) / classes; ++row) {
      HeldOutRow* slot = !ids || ids->Contains(column.ids[row]) ? rows.NextSlot() : nullptr;
      if (slot == nullptr) continue;
      const auto own = std::span(logits).subspan(row * classes, classes);
      if (!ids) {
        *slot = {{0, own[0]}, own[0] * (soft.empty() ? column.floats : soft)[row]};
        continue;
      }
      *slot = {{own.begin(), own.end()}, own[column.ids[row] - ids->first]};
      if (!soft.empty())
        slot->of_target = std::inner_product(own.begin(), own.end(), &soft[row * classes], 0.0);
    }
  });
  return std::move(rows.items());
}

// As in Platt's method, the rows count as having one mistake more than they do. Otherwise a few
// rows that are all right would make every probability 1.
std::vector<double> MeasureLosses(const Calibration& calibration) {
  const std::vector<HeldOutRow> rows = SampleHeldOutRows(calibration);
  const double doubt = 1 / (calibration.ranks.Sum(static_cast<double>(rows.size())) + 2);
  std::vector<double> losses(kFactors);
  std::vector<int32_t> top;
  for (const auto& [logits, of_target] : rows) {
    FindTopPositions(logits, std::min<int64_t>(std::ssize(logits), 2), top);
    const double expected = std::lerp(of_target, double{logits[top.back()]}, doubt);
    for (int i = 0; i < kFactors; ++i) {
      const double factor = std::exp(LogOfFactor(i));
      losses[i] += LogSumExp(logits, factor) - factor * expected;
    }
  }
  calibration.ranks.Sum(losses);
  return losses;
}

// `measured` has the losses of one fold after another. A log-normal prior keeps the factor near 1
// where they say little.
double ChooseFactor(std::span<const double> measured) {
  constexpr double kPriorDeviation = 0.7;
  std::array<double, kFactors> losses{};
  for (int i = 0; i < kFactors; ++i) losses[i] = std::pow(LogOfFactor(i) / kPriorDeviation, 2) / 2;
  for (size_t at = 0; at < measured.size(); ++at) losses[at % kFactors] += measured[at];
  // The lowest point of the parabola through the best factor and its neighbours.
  const auto best = std::min_element(losses.begin() + 1, losses.end() - 1);
  const double shift = (best[-1] - best[1]) / (2 * (best[-1] - 2 * best[0] + best[1]));
  return std::exp(
      LogOfFactor(static_cast<double>(best - losses.begin()) + std::clamp(shift, -1.0, 1.0)));
}

}  // namespace

bool HasTemperature(const Graph& graph) {
  return HasProbabilitiesToCalibrate(graph) && !FindParametersOfScale(graph).empty();
}

bool ScaleTemperature(const Calibration& calibration) {
  const Network network = calibration.model.network();
  if (!HasProbabilitiesToCalibrate(network.graph) ||
      (!calibration.run_on_validation && !calibration.findings.contains(kLossesFinding)))
    return false;
  const std::vector<int> parameters = FindParametersOfScale(network.graph);
  if (parameters.empty()) {
    NoticeOf(calibration.model.options)(
        "the probabilities are not calibrated: that needs logits from a trained fc, weight_norm or "
        "ensemble_mlp that has no activation and shares no weights");
    return false;
  }
  if (calibration.run_on_validation)
    calibration.findings[kLossesFinding] = MeasureLosses(calibration);
  const auto factor = static_cast<float>(ChooseFactor(calibration.findings.at(kLossesFinding)));
  if (!std::isfinite(factor)) return false;
  for (const int parameter : parameters) {
    std::vector<float> values = network.backend.Download(network.weights[parameter]);
    for (float& value : values) value *= factor;
    network.backend.Upload(values, network.weights[parameter]);
  }
  return true;
}

}  // namespace paddle_lite
