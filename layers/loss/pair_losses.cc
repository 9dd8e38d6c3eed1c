// square_error:           loss = mean((x - target)^2), like nn.MSELoss.
// absolute_error:         loss = mean(|x - target|), like nn.L1Loss.
// huber_loss:             like nn.HuberLoss.
// quantile_loss:          loss = mean(max(level (target - x), (1 - level) (x - target))).
// sigmoid_cross_entropy:  loss = mean(softplus(x) - x * target), like nn.BCEWithLogitsLoss.
//
// x and target are floats of any one shape, and the mean is over all their elements. For
// quantile_loss, x holds an estimate of the whole target for each level in turn.

#include <algorithm>
#include <functional>

#include "layers/layer.h"
#include "layers/loss/sample_weights.h"

namespace paddle_lite {
namespace {

template <op::PairLossKind kKind>
class PairLossLayer : public Layer {
 public:
  static constexpr bool kIsRegression = kKind != op::PairLossKind::kSigmoidCrossEntropy;
  static constexpr LayerTraits kLayerTraits = {
      .compares_with_target = kIsRegression ? LossKind::kValues : LossKind::kBinary,
      .takes_sample_weights = true};

  void Setup(LayerSetup& setup) override {
    weights_.Setup(setup);
    RequireOption(!setup.Input(1).ids, "input[1]",
                  "expected targets that are floats, as `shape`, `numbers` and `label {{ multiple: "
                  "true }}` give, but {}; for one class out of several, use softmax_cross_entropy",
                  setup.DescribeInput(1));
    const ArgumentType& input = setup.FloatInput(0);
    if (kKind == op::PairLossKind::kQuantile) {
      SetupLevels(setup);
    } else {
      RequireOption(input == setup.Input(1), "", "inputs differ in shape: {}, {}",
                    setup.DescribeInput(0), setup.DescribeInput(1));
    }
    if (kKind == op::PairLossKind::kHuber) {
      const float delta = PositiveOption("huber_loss.delta", setup.config().huber_loss().delta());
      settings_ = setup.AddConstant("settings", {input.width()}, InitConstant(delta));
    }
    derivatives_ = setup.AddBuffer({Lifetime::kForBackward, input.width()});
    setup.SetLoss(kLayerTraits.compares_with_target, input.FloatsOf({}));
    if (kIsRegression) return;
    setup.KeepInput(0);
    if (weights_.is_present()) setup.KeepInput(2);
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix derivatives = context.buffer(derivatives_);
    context.Run(op::PairLoss{.kind = kKind,
                             .x = context.input(0),
                             .targets = TargetForEachEstimate(context),
                             .losses = context.output(),
                             .slopes = derivatives,
                             .settings = context.parameter(settings_)});
    weights_.Apply(context, context.output());
    weights_.Apply(context, derivatives);
    context.Run(op::SumLosses{context.output(), weights_.values(context), context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix derivatives = context.buffer(derivatives_);
    if (const Destination dx = context.ClaimInputGradient(0))
      context.Run(op::LossBackward{derivatives, context.loss_totals(), context.loss_weight(), dx});
    if (const Destination dtargets = context.ClaimInputGradient(1))
      TargetBackward(context, derivatives, dtargets);
    weights_.Backward(context);
  }

 private:
  void SetupLevels(LayerSetup& setup) {
    constexpr std::string_view kOption = "quantile_loss.levels";
    const auto& levels = setup.config().quantile_loss().levels();
    RequireOption(!levels.empty(), kOption,
                  "expected levels, such as `quantile_loss {{ levels: [0.1, 0.5, 0.9] }}`");
    for (const float level : levels)
      CheckedOption(kOption, level, level > 0 && level < 1, "above 0 and below 1");
    RequireOption(std::ranges::adjacent_find(levels, std::greater_equal()) == levels.end(), kOption,
                  "expected the levels in ascending order");
    const ArgumentType& estimates = setup.Input(0);
    const int64_t width = setup.Input(1).width();
    RequireOption(
        estimates.width() == levels.size() * width && estimates.sequence == setup.Input(1).sequence,
        "", "expected an estimate of the target for each of the {} levels: {}, {}", levels.size(),
        setup.DescribeInput(0), setup.DescribeInput(1));
    const auto fill = [levels, width](const InitContext& init) {
      for (int i = 0; i < levels.size(); ++i)
        init.backend.Run(op::Fill{levels[i], init.value.Columns(i * width, width)});
    };
    settings_ = setup.AddConstant("settings", {estimates.width()}, fill);
    repeated_targets_ = setup.AddBuffer({Lifetime::kForward, estimates.width()});
  }

  Matrix TargetForEachEstimate(const ForwardContext& context) const {
    const Matrix& targets = context.input(1);
    const Matrix repeated = context.buffer(repeated_targets_);
    for (int64_t col = 0; col < repeated.cols(); col += targets.cols())
      context.Run(op::Copy{targets, repeated.Columns(col, targets.cols())});
    return repeated ? repeated : targets;
  }

  // With respect to the target, a regression loss's derivative is minus that with respect to x, and
  // the cross-entropy's is -x. This overwrites `derivatives`.
  void TargetBackward(const BackwardContext& context, const Matrix& derivatives,
                      Destination dtargets) const {
    float factor = -context.loss_weight();
    if (!kIsRegression) {
      factor /= static_cast<float>(derivatives.cols());
      context.Run(op::Copy{context.input(0), derivatives});
      if (weights_.is_present())
        context.Run(op::Multiply{derivatives, context.input(2), derivatives});
    }
    for (int64_t col = 0; col < derivatives.cols(); col += dtargets.cols()) {
      context.Run(op::LossBackward{derivatives.Columns(col, dtargets.cols()), context.loss_totals(),
                                   factor, dtargets});
      dtargets = {dtargets, WriteMode::kAdd};
    }
  }

  SampleWeights weights_;
  ParameterId settings_ = ParameterId::kAbsent;
  BufferId repeated_targets_ = BufferId::kAbsent;
  BufferId derivatives_{};
};

REGISTER_LAYER(square_error, PairLossLayer<op::PairLossKind::kSquareError>,
               "Regression loss: the mean of (value - target)^2.", R"(
layer { name: "value" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "square_error" input: ["value", "target"] }
)");

REGISTER_LAYER(absolute_error, PairLossLayer<op::PairLossKind::kAbsoluteError>,
               "Regression loss for the median: the mean of |value - target|.", R"(
layer { name: "value" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "absolute_error" input: ["value", "target"] }
)");

REGISTER_LAYER(huber_loss, PairLossLayer<op::PairLossKind::kHuber>,
               "Regression loss that is quadratic for small errors and linear for outliers.", R"(
layer { name: "value" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "huber_loss" input: ["value", "target"] huber_loss { delta: 0.5 } }
)");

REGISTER_LAYER(quantile_loss, PairLossLayer<op::PairLossKind::kQuantile>,
               "Regression loss for quantiles and prediction intervals (pinball loss).", R"(
layer { name: "value" type: "data" data { shape: 6 } }
layer { name: "target" type: "data" data { shape: 2 } }
layer {
  name: "loss" type: "quantile_loss" input: ["value", "target"]
  quantile_loss { levels: [0.1, 0.5, 0.9] }
}
)");

REGISTER_LAYER(sigmoid_cross_entropy, PairLossLayer<op::PairLossKind::kSigmoidCrossEntropy>,
               "Binary or multi-label loss, from logits and targets of 0 to 1.", R"(
layer { name: "logits" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "sigmoid_cross_entropy" input: ["logits", "target"] }
)");

}  // namespace
}  // namespace paddle_lite
