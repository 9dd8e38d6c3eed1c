// triplet_loss: loss = mean(max(|anchor - positive| - |anchor - negative| + margin, 0)), like
// nn.TripletMarginLoss. The three inputs have any one shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class TripletLossLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(3);
    const ArgumentType& input = setup.CommonInput();
    margin_ = NonNegativeOption("triplet_loss.margin", setup.config().triplet_loss().margin());
    width_ = input.width();
    derivatives_ = setup.AddBuffer({Lifetime::kForBackward, 3 * width_});
    setup.SetLoss(LossKind::kOther, input.FloatsOf({}));
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::TripletLoss{.anchors = context.input(0),
                                .positives = context.input(1),
                                .negatives = context.input(2),
                                .margin = margin_,
                                .losses = context.output(),
                                .slopes = context.buffer(derivatives_)});
    context.Run(op::SumLosses{.losses = context.output(), .totals = context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    for (const int i : {0, 1, 2}) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::LossBackward{context.buffer(derivatives_).Columns(i * width_, width_),
                                     context.loss_totals(), context.loss_weight(), dx});
      }
    }
  }

 private:
  float margin_ = 0;
  int64_t width_ = 0;
  BufferId derivatives_{};
};

REGISTER_LAYER(triplet_loss, TripletLossLayer,
               "The loss that puts an anchor nearer its positive than its negative, by a margin.",
               R"(
layer { name: "anchor" type: "data" data { shape: 4 } }
layer { name: "positive" type: "data" data { shape: 4 } }
layer { name: "negative" type: "data" data { shape: 4 } }
layer { name: "loss" type: "triplet_loss" input: ["anchor", "positive", "negative"] }
)");

}  // namespace
}  // namespace paddle_lite
