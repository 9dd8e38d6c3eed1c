// linear_cross_entropy: loss = cross_entropy(x weight^T, label), a language model's head and its
// loss in one. It works on a chunk of rows at a time, so the logits of a whole batch never exist.
//
// x: any shape, of `inputs` values.  label: one id.  weight: [classes, inputs].

#include <algorithm>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class LinearCrossEntropyLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.owns_output_weights = true,
                                               .skips_ignored_ids = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    const ArgumentType& input = setup.FloatInput(0);
    const ArgumentType& labels = setup.IdInput(1);
    RequireOption(labels.width() == 1 && labels.sequence == input.sequence, "",
                  "expected one label for each sample or step: {}, {}", setup.DescribeInput(0),
                  setup.DescribeInput(1));
    classes_ = *labels.ids;
    // Each chunk reads the whole weight, so very few rows would be slow. Very many gain nothing.
    chunk_rows_ = std::clamp<int64_t>(kLogitsInChunk / classes_.count, 32, 256);
    weight_ = setup.AddParameter({.name = "weight",
                                  .shape = {classes_.count, input.width()},
                                  .initializer = InitByFanIn(input.width()),
                                  .use = WeightUse::kPackable});
    forward_chunk_ = setup.AddBuffer({Lifetime::kForward, classes_.count, 2 * chunk_rows_});
    backward_chunk_ = setup.AddBuffer({Lifetime::kBackward, classes_.count, 2 * chunk_rows_});
    row_weights_ = setup.AddBuffer({Lifetime::kForward});
    repeated_losses_ = setup.AddBuffer({Lifetime::kBackward});
    input_slopes_ = setup.AddBuffer({Lifetime::kForBackward, input.width()});
    setup.SetLoss(LossKind::kTokens, input.FloatsOf({}));
    setup.KeepInputs();
  }

  // With a frozen weight, only the input needs a gradient. Computing its slopes here saves Backward
  // from computing the logits again.
  void Forward(const ForwardContext& context) const override {
    const Matrix& x = context.input(0);
    const Matrix row_weights = context.buffer(row_weights_);
    const Matrix input_slopes =
        context.IsBeingTrained(weight_) ? Matrix() : context.buffer(input_slopes_);
    for (int64_t first = 0; first < x.rows(); first += chunk_rows_) {
      const int64_t count = std::min(chunk_rows_, x.rows() - first);
      const Matrix scratch = context.buffer(forward_chunk_);
      const Matrix slopes = input_slopes ? scratch.Rows(chunk_rows_, count) : Matrix();
      ScoreChunk(context, x.Rows(first, count),
                 {.logits = scratch.Rows(0, count),
                  .labels = context.input(1).Rows(first, count),
                  .first_id = classes_.first,
                  .losses = context.output().Rows(first, count),
                  .row_weights = row_weights.Rows(first, count),
                  .slopes = slopes});
      if (!slopes) continue;
      context.Run(op::Gemm{
          .a = slopes, .b = context.parameter(weight_), .c = input_slopes.Rows(first, count)});
    }
    context.Run(op::SumLosses{context.output(), row_weights, context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Destination dx = context.ClaimInputGradient(0);
    if (!context.IsBeingTrained(weight_)) {
      return context.Run(op::LossBackward{context.buffer(input_slopes_), context.loss_totals(),
                                          context.loss_weight(), dx});
    }
    const Matrix& x = context.input(0);
    Destination dweight = context.ClaimGradient(weight_);
    // A batch without rows is one empty chunk, which still writes the weight's gradient.
    for (int64_t first = 0; first == 0 || first < x.rows(); first += chunk_rows_) {
      const int64_t count = std::min(chunk_rows_, x.rows() - first);
      const Matrix scratch = context.buffer(backward_chunk_);
      const Matrix dlogits = scratch.Rows(chunk_rows_, count);
      ScoreChunk(context, x.Rows(first, count),
                 {.logits = scratch.Rows(0, count),
                  .labels = context.input(1).Rows(first, count),
                  .first_id = classes_.first,
                  .losses = context.buffer(repeated_losses_).Rows(first, count),
                  .slopes = dlogits});
      context.Run(op::LossBackward{dlogits, context.loss_totals(), context.loss_weight(), dlogits});
      context.Run(
          op::Gemm{.a = dlogits, .transpose_a = true, .b = x.Rows(first, count), .c = dweight});
      dweight = {dweight, WriteMode::kAdd};
      if (!dx) continue;
      context.Run(op::Gemm{
          .a = dlogits, .b = context.parameter(weight_), .c = {dx.Rows(first, count), dx.mode()}});
    }
  }

 private:
  static constexpr int64_t kLogitsInChunk = 1 << 23;

  // Fills the loss's logits from `x`, and runs it.
  void ScoreChunk(const LayerContext& context, const Matrix& x,
                  const op::SoftmaxCrossEntropy& loss) const {
    context.Project(x, weight_, loss.logits);
    context.Run(loss);
  }

  IdRange classes_;
  int64_t chunk_rows_ = 0;
  ParameterId weight_{};
  // Each of these holds a chunk's logits, and then their slopes.
  BufferId forward_chunk_{};
  BufferId backward_chunk_{};
  BufferId row_weights_{};
  BufferId repeated_losses_{};
  BufferId input_slopes_{};
};

REGISTER_LAYER(linear_cross_entropy, LinearCrossEntropyLayer,
               "A language model's head and loss in one, which never holds a whole batch's logits.",
               R"(
layer { name: "x" type: "data" data { shape: 4 } }
layer { name: "label" type: "data" data { vocab_size: 20 } }
layer { name: "loss" type: "linear_cross_entropy" input: ["x", "label"] }
)");

}  // namespace
}  // namespace paddle_lite
