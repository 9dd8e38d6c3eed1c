// Regression: estimating numbers, or their quantiles.

#include <algorithm>
#include "paddle_lite/tasks/regress/error_totals.h"
#include "paddle_lite/tasks/regress/number_decoder.h"
#include "paddle_lite/tasks/regress/number_scorecard.h"
#include "paddle_lite/tasks/regress/quantiles.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// RMSE and MAE, in the target's own units and not the standardised ones. With quantiles, they are
// those of the level nearest the median, and coverage is the share of targets between the outer
// two.
class ErrorMetrics : public TargetMetrics {
 public:
  ErrorMetrics(const Network& network, int loss)
      : TargetMetrics(network, loss), levels_(QuantileLevelsOf(network.graph.node(loss))) {}

  void SumOverRanks(const Ranks& ranks) override { totals_.SumOverRanks(ranks); }

  MetricValues Results() override { return totals_.Results(/*has_interval=*/levels_.size() > 1); }

 private:
  void AddValues(std::span<const float> outputs, const Column& targets) override {
    const int64_t width = target().type().width();
    const int64_t levels = std::max<int64_t>(std::ssize(levels_), 1);
    const int64_t median = IndexOfMedian(levels_);
    std::vector<float> estimates(outputs.begin(), outputs.end());
    SortQuantiles(estimates, levels, width);
    for (int64_t at = 0; at < std::ssize(targets.floats); ++at) {
      const auto restore = [&](double value) {
        return target().is_data() ? target().encoder->Restore(value, at % width) : value;
      };
      const auto estimate = [&](int64_t level) {
        return estimates[(at / width * levels + level) * width + at % width];
      };
      const float wanted = targets.floats[at];
      const double error = restore(estimate(median)) - restore(wanted);
      totals_.Add(error, estimate(0) <= wanted && wanted <= estimate(levels - 1));
    }
  }

  std::span<const float> levels_;
  ErrorTotals totals_;
};

class RegressTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    return loss.spec.loss == LossKind::kValues ? Claim::kByLoss : Claim::kNone;
  }

  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    return MakeNumberDecoder(request);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return std::make_unique<ErrorMetrics>(network, loss);
  }

  MetricTraits TraitsOf(std::string_view metric) const override {
    return {.is_lower_better = metric != "coverage"};
  }

  std::unique_ptr<Scorecard> MakeScorecard(const Graph& graph, const Node& loss) const override {
    const Node& target = graph.node(loss.target());
    if (!target.is_data() || target.type().sequence) return nullptr;
    return std::make_unique<NumberScorecard>(graph, loss);
  }

  std::optional<TargetDraft> DraftTarget(const ColumnProfile& /*column*/,
                                         const ColumnChoice& choice) const override {
    if (choice.kind != ColumnKind::kNumber) return std::nullopt;
    return TargetDraft{"regression", "numbers", "estimate", "square_error"};
  }
};

REGISTER_TASK(regress, RegressTask);

}  // namespace
}  // namespace paddle_lite
