// softmax_cross_entropy: loss = mean(logsumexp(logits) - logits[label]), like nn.CrossEntropyLoss,
// with its class weights and label smoothing.
//
// logits: [..., classes].  label: [...], ids.

#include "layers/layer.h"
#include "layers/loss/sample_weights.h"

namespace paddle_lite {
namespace {

class SoftmaxCrossEntropyLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.compares_with_target = LossKind::kClasses,
                                               .skips_ignored_ids = true,
                                               .takes_sample_weights = true};

  void Setup(LayerSetup& setup) override {
    weights_.Setup(setup);
    RequireOption(!setup.Input(0).ids, "input[0]",
                  "expected the logits first and the label second, but {}", setup.DescribeInput(0));
    const ArgumentType& logits = setup.Input(0);
    const ArgumentType& labels = setup.IdInput(1);
    classes_ = logits.last_axis();
    first_id_ = labels.ids->first;
    RequireOption(labels.ids->count == classes_, "",
                  "expected a logit for each of the {} classes: {}, {}", labels.ids->count,
                  setup.DescribeInput(0), setup.DescribeInput(1));
    RequireOption(logits.sequence == labels.sequence && logits.width() == labels.width() * classes_,
                  "", "expected one label for each row of logits: {}, {}", setup.DescribeInput(0),
                  setup.DescribeInput(1));

    const SoftmaxCrossEntropyConfig& config = setup.config().softmax_cross_entropy();
    smoothing_ = config.label_smoothing();
    CheckedOption("softmax_cross_entropy.label_smoothing", smoothing_,
                  smoothing_ >= 0 && smoothing_ <= 1, "0 to 1");
    if (config.class_weights_size() > 0)
      AddClassWeights(setup, {config.class_weights().begin(), config.class_weights().end()});
    if (config.class_weights_size() > 0 || labels.may_be_ignored || weights_.is_present())
      row_weights_ = setup.AddBuffer({Lifetime::kForward, labels.width()});
    derivatives_ = setup.AddBuffer({Lifetime::kForBackward, logits.width()});
    setup.SetLoss(LossKind::kClasses, labels.FloatsOf(labels.shape));
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix losses = context.output().InRowsOf(1);
    const Matrix row_weights = context.buffer(row_weights_).InRowsOf(1);
    context.Run(op::SoftmaxCrossEntropy{.logits = context.input(0).InRowsOf(classes_),
                                        .labels = context.input(1).InRowsOf(1),
                                        .first_id = first_id_,
                                        .class_weights = context.parameter(class_weights_),
                                        .label_smoothing = smoothing_,
                                        .losses = losses,
                                        .row_weights = row_weights,
                                        .slopes = context.buffer(derivatives_).InRowsOf(classes_)});
    if (const auto& [corrections, products] = context.label_corrections(); corrections) {
      context.Run(op::RowDot{corrections, context.input(0).InRowsOf(classes_), products});
      context.Run(op::Add{losses, products, losses});
      if (const Matrix slopes = context.buffer(derivatives_).InRowsOf(classes_))
        context.Run(op::Add{slopes, corrections, slopes});
    }
    for (const Matrix& rows :
         {context.output(), context.buffer(row_weights_), context.buffer(derivatives_)})
      weights_.Apply(context, rows);
    context.Run(op::SumLosses{losses, row_weights, context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    if (const Destination dlogits = context.ClaimInputGradient(0)) {
      context.Run(op::LossBackward{context.buffer(derivatives_), context.loss_totals(),
                                   context.loss_weight(), dlogits});
    }
    weights_.Backward(context);
  }

 private:
  void AddClassWeights(LayerSetup& setup, const std::vector<float>& weights) {
    constexpr std::string_view kOption = "softmax_cross_entropy.class_weights";
    RequireOption(std::ssize(weights) == classes_, kOption,
                  "expected a weight for each of the {} classes, got {}", classes_, weights.size());
    for (const float weight : weights) NonNegativeOption(kOption, weight);
    class_weights_ = setup.AddConstant("class_weights", {classes_}, InitValues(weights));
  }

  SampleWeights weights_;
  int64_t classes_ = 0;
  int32_t first_id_ = 0;
  float smoothing_ = 0;
  ParameterId class_weights_ = ParameterId::kAbsent;
  BufferId row_weights_ = BufferId::kAbsent;
  BufferId derivatives_{};
};

REGISTER_LAYER(softmax_cross_entropy, SoftmaxCrossEntropyLayer,
               "Classification loss, from logits and a label id.", R"(
layer { name: "logits" type: "data" data { shape: 3 } }
layer { name: "label" type: "data" data { vocab_size: 3 } }
layer {
  name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"]
  softmax_cross_entropy { class_weights: [1, 2, 0.5] label_smoothing: 0.1 }
}
)");

}  // namespace
}  // namespace paddle_lite
