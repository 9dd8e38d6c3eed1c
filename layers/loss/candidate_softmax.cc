#include "layers/loss/candidate_softmax.h"

namespace paddle_lite {

void CandidateSoftmax::Setup(LayerSetup& setup, const Options& options) {
  options_ = options;
  if (options.correct_frequency) {
    counts_ = setup.AddParameter({.name = "counts",
                                  .shape = {int64_t{options.ids->count} + 1},
                                  .initializer = InitConstant(0),
                                  .statistic = true});
  }
  const Lifetime scratch = options.only_in_training ? Lifetime::kForBackward : Lifetime::kForward;
  logits_ = setup.AddBuffer({.lifetime = scratch, .cols = options.drawn, .col_for_each_row = true});
  labels_ = setup.AddBuffer({.lifetime = scratch, .dtype = DType::kInt32});
  derivatives_ = setup.AddBuffer(
      {.lifetime = Lifetime::kForBackward, .cols = options.drawn, .col_for_each_row = true});
}

void CandidateSoftmax::Forward(const ForwardContext& context, const Matrix& queries,
                               const Matrix& candidates, const Matrix& ids,
                               const Matrix& bias) const {
  const Matrix logits = context.buffer(logits_);
  context.Run(op::Gemm{.a = queries, .b = candidates, .transpose_b = true, .c = logits});
  context.Run(op::AdjustCandidates{.logits = logits,
                                   .scale = options_.scale,
                                   .bias = bias,
                                   .ids = ids,
                                   .range = options_.ids.value_or(IdRange()),
                                   .mask_repeats = options_.mask_repeats,
                                   .counts = context.parameter(counts_),
                                   .labels = context.buffer(labels_),
                                   .first_row = context.ranks().place().first,
                                   .other_rows = context.ranks().place().others});
  context.Run(op::SoftmaxCrossEntropy{.logits = logits,
                                      .labels = context.buffer(labels_),
                                      .losses = context.output(),
                                      .slopes = context.buffer(derivatives_)});
}

Matrix CandidateSoftmax::Backward(const BackwardContext& context, const Matrix& ids) const {
  if (options_.correct_frequency && context.updates_statistics())
    context.Run(op::CountIds{ids, *options_.ids, context.parameter(counts_)});
  const Matrix dlogits = context.buffer(derivatives_);
  context.Run(op::LossBackward{dlogits, context.loss_totals(),
                               options_.scale * context.loss_weight(), dlogits});
  return dlogits;
}

}  // namespace paddle_lite
