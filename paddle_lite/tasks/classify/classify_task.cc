// Classification: of one class among several, of two classes, or of many labels at once.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "paddle_lite/data/name_key.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/tasks/classify/class_metrics.h"
#include "paddle_lite/tasks/classify/class_scorecard.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/familiarity.h"
#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/classify/score_counts.h"
#include "paddle_lite/tasks/classify/temperature.h"
#include "paddle_lite/tasks/classify/zero_shot.h"
#include "paddle_lite/tasks/regress/number_decoder.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// For a target of numbers from 0 to 1, whose classes have no names.
class SigmoidDecoder : public NumberDecoder {
 public:
  using NumberDecoder::NumberDecoder;

  void Decode(RowPredictor& /*predictor*/, const Batch& /*inputs*/, DecodedValues& values,
              Output& /*output*/) override {
    values.column.doubles.clear();
    for (float& value : values.column.floats)
      value = static_cast<float>(values.column.doubles.emplace_back(Logistic(value)));
  }

  onnx::Value ExportOnnx(onnx::GraphWriter& writer, const onnx::Value& raw) const override {
    return writer.Op("Sigmoid", {raw});
  }
};

// Whether nearly all samples have one class, and so few have another that their loss says more
// about luck than about the model. An untrained model then often has the best.
bool HasTooFewRareSamples(const Graph& graph, BatchSource& source, int batch_size) {
  constexpr int64_t kEnoughSamples = 25;
  constexpr int64_t kSamplesForEachRare = 5;
  const Node& target = graph.node(graph.node(graph.losses()[0]).target());
  if (!HasOneClass(target)) return false;
  std::map<int32_t, int64_t> counts;
  const int64_t samples = ForEachBatch(source, batch_size, [&](const Batch& batch, int64_t) {
    for (const int32_t id : batch.columns[target.column].ids) ++counts[id];
    for (const float value : batch.columns[target.column].floats) ++counts[value > 0.5F ? 1 : 0];
  });
  int64_t rare = samples;
  for (const auto& [id, count] : counts) rare = std::min(rare, samples - count);
  return rare < kEnoughSamples && rare * kSamplesForEachRare < samples;
}

// The threshold with the best F1 on the validation split. It is nothing if the samples have only
// one class.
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

// Gives the model the probability from which the second class is the answer, if its config has a
// decision_threshold: that block's own, or one that is chosen. Returns whether it has one.
bool SetDecisionThreshold(const Calibration& calibration) {
  Graph& graph = calibration.model.graph;
  const TrainerConfig& config = graph.config().proto();
  if (!config.has_decision_threshold()) return graph.decision_threshold().has_value();
  std::vector<double>& of_folds = calibration.findings["decision thresholds"];
  if (FindDecidedLabel(graph) != nullptr) {
    if (config.decision_threshold().has_probability()) {
      graph.set_decision_threshold(config.decision_threshold().probability());
    } else if (calibration.run_on_validation) {
      graph.set_decision_threshold(ChooseDecisionThreshold(calibration));
      if (const auto threshold = graph.decision_threshold()) of_folds.push_back(*threshold);
    } else if (!of_folds.empty()) {
      graph.set_decision_threshold(std::reduce(of_folds.begin(), of_folds.end()) /
                                   static_cast<double>(of_folds.size()));
    }
  }
  if (graph.decision_threshold()) return true;
  NoticeOf(calibration.model.options)(
      "decision_threshold needs a label with two classes, and a `probability` or a validation "
      "split with both of them; the answer is the likeliest class");
  return false;
}

// A published classifier reads the column "label". This one reads the column that the files have.
SharedModel WithTargetColumn(const TestFit& fit) {
  const Graph& graph = fit.model->graph;
  const Node& target = graph.node(graph.node(graph.losses()[0]).target());
  const std::optional<ColumnRef> column = FindColumnOfClasses(fit);
  if (!target.config->data().has_label() || !column) return nullptr;
  TrainerConfig config = graph.config().proto();
  LabelConfig& label =
      *config.mutable_model()->mutable_layer(target.config_index)->mutable_data()->mutable_label();
  label.clear_column();
  label.clear_position();
  column->position > 0 ? label.set_position(column->position) : label.set_column(column->name);
  NamedTensors classes;
  target.encoder->Save(target.name() + ".", classes);
  const auto model = DeriveModel(*fit.model, std::move(config), {classes.begin(), classes.end()});
  model->graph.set_decision_threshold(graph.decision_threshold());
  model->weights_owner = fit.model;  // Its encoder may view the names of the classes.
  return model;
}

// The share of the rows whose class is not the commonest one.
double MinorityShare(const ColumnProfile& target) {
  std::map<std::string, double> counts;
  double commonest = 0;
  for (const std::string& cell : target.sample)
    commonest = std::max(commonest, ++counts[NameKey(cell)]);
  return 1 - commonest / static_cast<double>(target.sample.size());
}

class ClassifyTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    const LossKind kind = loss.spec.loss;
    return kind == LossKind::kClasses || kind == LossKind::kBinary ? Claim::kByLoss : Claim::kNone;
  }

  // Null unless the output is the logits that the loss compares with a column, or their
  // probabilities.
  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    using Link = LabelDecoder::Link;
    const LossKind kind = request.loss.spec.loss;
    const Node& output = request.model.graph.node(request.output);
    const bool is_probabilities =
        output.traits.gives_probabilities_for == kind && request.IsScored(output.inputs[0]);
    const Node* target = request.FindTarget();
    if (target == nullptr || (!is_probabilities && !request.IsScored(request.output)))
      return nullptr;
    Link link = kind == LossKind::kClasses ? Link::kSoftmax : Link::kSigmoid;
    if (is_probabilities) link = Link::kNone;
    if (request.options.reject > 0 && target->encoder->has_names() &&
        &request.loss == &request.model.graph.node(request.model.graph.losses()[0]))
      return MakeRejectingDecoder(request, *target, link);
    if (target->encoder->has_names()) return std::make_unique<LabelDecoder>(request, *target, link);
    if (link == Link::kSigmoid) return std::make_unique<SigmoidDecoder>(request, *target);
    return std::make_unique<NumberDecoder>(request, *target);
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

  std::vector<int> NodesToEvaluate(const Graph& graph, const Node& loss) const override {
    return &loss == &graph.node(graph.losses()[0]) ? FeatureNodes(graph) : std::vector<int>();
  }

  SharedModel FitToTest(const TestFit& fit) const override {
    const SharedModel zero_shot = AsZeroShotClassifier(fit);
    return zero_shot || fit.model->graph.losses().empty() ? zero_shot : WithTargetColumn(fit);
  }

  std::unique_ptr<Scorecard> MakeScorecard(const Graph& graph, const Node& loss) const override {
    const Node& target = graph.node(loss.target());
    return HasOneClass(target) ? MakeClassScorecard(graph, target) : nullptr;
  }

  int LeastPasses(const Graph& graph, BatchSource& held_out, int batch_size,
                  int64_t steps_in_pass) const override {
    constexpr int64_t kLeastSteps = 800;
    constexpr int64_t kLeastPasses = 5;
    if (!HasTooFewRareSamples(graph, held_out, batch_size)) return 0;
    return static_cast<int>(std::max(DivideRoundingUp(kLeastSteps, steps_in_pass), kLeastPasses));
  }

  bool Calibrate(const Calibration& calibration) const override {
    bool has_changed = false;
    if (calibration.calibrates_probabilities) {
      has_changed = ScaleTemperature(calibration);
      LearnFamiliarity(calibration);
    }
    return SetDecisionThreshold(calibration) || has_changed;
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
