// Regression: estimating numbers, or their quantiles.

#include "paddle_lite/tasks/regress/number_decoder.h"
#include "paddle_lite/tasks/regress/number_scores.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class RegressTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    return loss.spec.loss == LossKind::kValues ? Claim::kByLoss : Claim::kNone;
  }

  // Null unless the output is what the loss compares with a column of numbers.
  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    const Node* target = request.FindTarget();
    if (target == nullptr || target->encoder->has_names() || !request.IsScored(request.output))
      return nullptr;
    return std::make_unique<NumberDecoder>(request, *target);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return std::make_unique<NumberMetrics>(network, loss);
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
