// sampled_softmax: loss = cross_entropy(x weight^T + bias, label), an fc and a
// softmax_cross_entropy in one. Training reads and updates only the rows of the batch's labels and
// of some classes that are sampled at random. Testing computes the full softmax.
//
// x: any shape, of `inputs` values.  label: one id.  weight: [classes, inputs].  bias: [classes].

#include "layers/layer.h"
#include "layers/loss/candidate_softmax.h"

namespace paddle_lite {
namespace {

class SampledSoftmaxLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.owns_output_weights = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    const ArgumentType& input = setup.FloatInput(0);
    const ArgumentType& labels = setup.IdInput(1);
    RequireOption(labels.width() == 1 && labels.sequence == input.sequence, "",
                  "expected one label for each sample or step: {}, {}", setup.DescribeInput(0),
                  setup.DescribeInput(1));
    const int64_t drawn =
        PositiveOption("sampled_softmax.samples", setup.config().sampled_softmax().samples());
    classes_ = *labels.ids;
    softmax_.Setup(setup, {.drawn = drawn,
                           .ids = classes_,
                           .mask_repeats = true,
                           .correct_frequency = true,
                           .only_in_training = true});

    const int64_t width = input.width();
    const TableUse use{.ids_input = 1, .extra_ids = drawn, .whole_batch = true};
    const auto add_for_candidates = [&](int64_t cols, DType dtype) {
      return setup.AddBuffer({.lifetime = Lifetime::kForBackward,
                              .cols = cols,
                              .dtype = dtype,
                              .extra_rows = drawn,
                              .whole_batch = true});
    };
    weight_ = setup.AddParameter({.name = "weight",
                                  .shape = {classes_.count, width},
                                  .initializer = InitByFanIn(width),
                                  .table = use});
    setup.parameter(weight_).use = WeightUse::kQuantizable;
    if (setup.TakeBias()) {
      bias_ = setup.AddParameter({.name = "bias",
                                  .shape = {classes_.count},
                                  .initializer = InitByFanIn(width),
                                  .table = use});
      biases_ = add_for_candidates(1, DType::kFloat32);
    }
    ids_ = add_for_candidates(1, DType::kInt32);
    rows_ = add_for_candidates(width, DType::kFloat32);
    all_labels_ = setup.AddBuffer(
        {.lifetime = Lifetime::kForBackward, .dtype = DType::kInt32, .whole_batch = true});
    all_logits_ = setup.AddScores(classes_.count);
    setup.SetLoss(LossKind::kClasses, input.FloatsOf({}));
    setup.KeepInputs();
  }

  void Forward(const ForwardContext& context) const override {
    context.buffer(all_logits_) ? ForwardOverAll(context) : ForwardOverSample(context);
    context.Run(op::SumLosses{.losses = context.output(), .totals = context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dlogits = softmax_.Backward(
        context, context.ranks().Gathered(context.input(1), context.buffer(all_labels_)));
    const Matrix rows = context.buffer(rows_);
    if (const Destination dx = context.ClaimInputGradient(0))
      context.Run(op::Gemm{.a = dlogits, .b = rows, .c = dx});
    // The candidates' rows are no longer needed, so their buffer now holds their gradient.
    context.Run(op::Gemm{.a = dlogits, .transpose_a = true, .b = context.input(0), .c = rows});
    Scatter(context, rows, weight_);
    if (const Matrix biases = context.buffer(biases_)) {
      context.Run(op::EpilogueBackward{.dy = dlogits, .dbias = biases.InRowsOf(biases.size())});
      Scatter(context, biases, bias_);
    }
  }

 private:
  Bags Candidates(const LayerContext& context) const {
    return {.ids = context.buffer(ids_), .first_id = classes_.first};
  }

  void ForwardOverAll(const ForwardContext& context) const {
    const Matrix logits = context.buffer(all_logits_);
    context.Run(op::Gemm{.a = context.input(0),
                         .b = context.parameter(weight_),
                         .transpose_b = true,
                         .c = logits,
                         .epilogue = {.bias = context.parameter(bias_)}});
    context.Run(op::SoftmaxCrossEntropy{.logits = logits,
                                        .labels = context.input(1),
                                        .first_id = classes_.first,
                                        .losses = context.output()});
  }

  void ForwardOverSample(const ForwardContext& context) const {
    const Matrix biases = context.buffer(biases_);
    const Matrix labels = context.ranks().AllGather(context.input(1), context.buffer(all_labels_));
    context.Run(op::DrawCandidates{context.random(), classes_, labels, context.buffer(ids_)});
    context.Run(op::Lookup{context.parameter(weight_), Candidates(context), context.buffer(rows_)});
    if (biases)
      context.Run(op::Lookup{context.parameter(bias_).InRowsOf(1), Candidates(context), biases});
    softmax_.Forward(context, context.input(0), context.buffer(rows_), context.buffer(ids_),
                     biases.InRowsOf(biases.size()));
  }

  void Scatter(const BackwardContext& context, const Matrix& gradient,
               ParameterId parameter) const {
    const auto [dtable, mode] = context.ClaimTableGradient(parameter);
    if (dtable.values)
      context.Run(op::LookupBackward{
          .bags = Candidates(context), .dy = gradient, .dtable = dtable, .mode = mode});
  }

  IdRange classes_;
  CandidateSoftmax softmax_;
  ParameterId weight_{};
  ParameterId bias_ = ParameterId::kAbsent;
  BufferId all_labels_{};
  BufferId ids_{};
  BufferId rows_{};
  BufferId biases_ = BufferId::kAbsent;
  BufferId all_logits_{};
};

REGISTER_LAYER(
    sampled_softmax, SampledSoftmaxLayer,
    "Classification loss for very many classes. To predict, add an fc that shares its parameters.",
    R"(
layer { name: "x" type: "data" data { shape: 4 } }
layer { name: "label" type: "data" data { vocab_size: 20 } }
layer { name: "loss" type: "sampled_softmax" input: ["x", "label"] sampled_softmax { samples: 6 } }
)");

}  // namespace
}  // namespace paddle_lite
