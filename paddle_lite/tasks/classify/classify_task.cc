// Classification: of one class among several, of two classes, or of many labels at once.

#include "paddle_lite/tasks/classify/class_scores.h"
#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/classify/rare_class.h"
#include "paddle_lite/tasks/drafting/column_roles.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class ClassifyTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    const LossKind kind = loss.spec.loss;
    return kind == LossKind::kClasses || kind == LossKind::kBinary ? Claim::kByLoss : Claim::kNone;
  }

  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    return MakeClassDecoder(request);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeClassMetrics(network, loss);
  }

  MetricTraits TraitsOf(std::string_view metric) const override {
    static constexpr DataNeed kBothClasses{"both classes", "only one class", "samples of both"};
    if (metric == "auc" || metric == "average_precision") return {.need = &kBothClasses};
    return {.is_lower_better = metric == "perplexity"};
  }

  std::unique_ptr<Scorecard> MakeScorecard(const Graph& graph, const Node& loss) const override {
    const Node& target = graph.node(loss.target());
    const bool has_one_class =
        target.is_data() && !target.type().sequence && target.type().width() == 1;
    return has_one_class ? MakeClassScorecard(graph, loss) : nullptr;
  }

  int LeastPasses(const Graph& graph, BatchSource& held_out, int batch_size,
                  int64_t steps_in_pass) const override {
    constexpr int64_t kLeastSteps = 800;
    constexpr int64_t kLeastPasses = 5;
    if (!HasTooFewRareSamples(graph, held_out, batch_size)) return 0;
    return static_cast<int>(std::max(DivideRoundingUp(kLeastSteps, steps_in_pass), kLeastPasses));
  }

  bool Calibrate(const Calibration& calibration) const override {
    SetDecisionThreshold(calibration);
    return calibration.model.graph.decision_threshold().has_value();
  }

  void ReportCalibration(const Graph& graph, Report& report) const override {
    ReportDecisionThreshold(graph.decision_threshold(), report);
  }

  std::optional<TargetDraft> DraftTarget(const ColumnProfile& column,
                                         const ColumnChoice& choice) const override {
    constexpr double kMostShareForThreshold = 0.1;
    if (choice.kind != ColumnKind::kCategory) return std::nullopt;
    TargetDraft draft{fmt::format("classification, into {} classes,", choice.distinct), "label",
                      "logits", "softmax_cross_entropy", MinorityShare(column)};
    if (choice.distinct == 2 && draft.minority_share <= kMostShareForThreshold) {
      draft.settings =
          "# The rare class is the answer from a probability that is chosen on "
          "validation.\ndecision_threshold {}\n";
    }
    return draft;
  }
};

REGISTER_TASK(classify, ClassifyTask);

}  // namespace
}  // namespace paddle_lite
