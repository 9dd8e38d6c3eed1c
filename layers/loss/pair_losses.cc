// square_error:           loss = mean((x - target)^2), like nn.MSELoss.
// sigmoid_cross_entropy:  loss = mean(softplus(x) - x * target), like nn.BCEWithLogitsLoss.
//
// x and target are floats of any one shape, and the mean is over all their elements.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

template <op::PairLossKind kKind>
class PairLossLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {
      .compares_with_target =
          kKind == op::PairLossKind::kSquareError ? LossKind::kValues : LossKind::kBinary};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    RequireOption(!setup.Input(1).ids, "input[1]",
                  "expected targets that are floats, as `shape`, `numbers` and `label {{ multiple: "
                  "true }}` give, but {}; for one class out of several, use softmax_cross_entropy",
                  setup.DescribeInput(1));
    const ArgumentType& input = setup.CommonInput();
    derivatives_ = setup.AddBuffer({Lifetime::kForBackward, input.width()});
    setup.SetLoss(kLayerTraits.compares_with_target, input.FloatsOf({}));
    if (!kIsSquare) setup.KeepInput(0);
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::PairLoss{.kind = kKind,
                             .x = context.input(0),
                             .targets = context.input(1),
                             .losses = context.output(),
                             .slopes = context.buffer(derivatives_)});
    context.Run(op::SumLosses{.losses = context.output(), .totals = context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix derivatives = context.buffer(derivatives_);
    const float weight = context.loss_weight();
    if (const Destination dx = context.ClaimInputGradient(0)) {
      context.Run(op::LossBackward{derivatives, context.loss_totals(), weight, dx});
    }
    // With respect to the target, the squared error's derivative is minus that with respect to x,
    // and the cross-entropy's is -x.
    if (const Destination dtargets = context.ClaimInputGradient(1)) {
      context.Run(op::LossBackward{kIsSquare ? derivatives : context.input(0),
                                   context.loss_totals(),
                                   kIsSquare ? -weight : -weight / derivatives.cols(), dtargets});
    }
  }

 private:
  static constexpr bool kIsSquare = kKind == op::PairLossKind::kSquareError;

  BufferId derivatives_{};
};

REGISTER_LAYER(square_error, PairLossLayer<op::PairLossKind::kSquareError>,
               "Regression loss: the mean of (value - target)^2.", R"(
layer { name: "value" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "square_error" input: ["value", "target"] }
)");

REGISTER_LAYER(sigmoid_cross_entropy, PairLossLayer<op::PairLossKind::kSigmoidCrossEntropy>,
               "Binary or multi-label loss, from logits and targets of 0 to 1.", R"(
layer { name: "logits" type: "data" data { shape: 3 } }
layer { name: "target" type: "data" data { shape: 3 } }
layer { name: "loss" type: "sigmoid_cross_entropy" input: ["logits", "target"] }
)");

}  // namespace
}  // namespace paddle_lite
