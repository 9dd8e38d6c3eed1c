#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// Softmax cross-entropy of queries against candidates, where the right answer for query i is
// candidate i. The candidates are the batch's own items (in-batch negatives), followed by any hard
// negatives or any that were sampled at random. If ranks share a batch, each has its own queries
// and all the candidates.
//
// A popular item appears in many batches, so it serves as a negative far more often than it would
// in a softmax over all items. The logQ correction (Yi et al., 2019) undoes that, by subtracting
// the log of the item's expected count from its logit. The counts are gathered in training, and
// saved with the model.
class CandidateSoftmax {
 public:
  struct Options {
    float scale = 1;
    int64_t drawn = 0;           // The number of candidates that are sampled at random.
    std::optional<IdRange> ids;  // The next two options need these.
    bool mask_repeats = false;   // Whether to mask other copies of a query's own item.
    bool correct_frequency = false;
    int64_t for_each_query = 1;     // The number of candidates that each query brings.
    bool only_in_training = false;  // Whether Forward is called only when Backward will be.
  };

  void Setup(LayerSetup& setup, const Options& options) {
    options_ = options;
    if (options.correct_frequency) {
      counts_ = setup.AddParameter({.name = "counts",
                                    .shape = {int64_t{options.ids->count} + 1},
                                    .initializer = InitConstant(0),
                                    .statistic = true});
    }
    const Lifetime scratch = options.only_in_training ? Lifetime::kForBackward : Lifetime::kForward;
    logits_ = setup.AddBuffer(
        {.lifetime = scratch, .cols = options.drawn, .cols_for_each_row = options.for_each_query});
    labels_ = setup.AddBuffer({.lifetime = scratch, .dtype = DType::kInt32});
    derivatives_ = setup.AddBuffer({.lifetime = Lifetime::kForBackward,
                                    .cols = options.drawn,
                                    .cols_for_each_row = options.for_each_query});
  }

  // `ids` and `bias` may be absent.
  void Forward(const ForwardContext& context, const Matrix& queries, const Matrix& candidates,
               const Matrix& ids, const Matrix& bias) const {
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

  // Adds the batch's `ids` to the counts, and returns the gradient of queries * candidates^T.
  Matrix Backward(const BackwardContext& context, const Matrix& ids) const {
    if (options_.correct_frequency && context.updates_statistics())
      context.Run(op::CountIds{ids, *options_.ids, context.parameter(counts_)});
    const Matrix dlogits = context.buffer(derivatives_);
    context.Run(op::LossBackward{dlogits, context.loss_totals(),
                                 options_.scale * context.loss_weight(), dlogits});
    return dlogits;
  }

 private:
  Options options_;
  ParameterId counts_ = ParameterId::kAbsent;
  BufferId logits_{};
  BufferId labels_{};
  BufferId derivatives_{};
};

}  // namespace paddle_lite
