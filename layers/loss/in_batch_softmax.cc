// in_batch_softmax: the contrastive loss with in-batch negatives (InfoNCE),
// loss = cross_entropy(scale * queries items^T, arange(batch size)).
//
// queries, items: [size].  The optional third input is the item's id; see CandidateSoftmax.

#include "layers/layer.h"
#include "layers/loss/candidate_softmax.h"

namespace paddle_lite {
namespace {

class InBatchSoftmaxLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.compares_towers = true};

  void Setup(LayerSetup& setup) override {
    has_ids_ = setup.input_count() > 2;
    setup.ExpectInputs(has_ids_ ? 3 : 2);
    const ArgumentType& queries = setup.FloatInput(0);
    RequireOption(queries == setup.FloatInput(1) && !queries.sequence, "",
                  "expected one vector of the same size from each tower: {}, {}",
                  setup.DescribeInput(0), setup.DescribeInput(1));
    const InBatchSoftmaxConfig& config = setup.config().in_batch_softmax();
    CandidateSoftmax::Options options{config.scale()};
    PositiveOption("in_batch_softmax.scale", options.scale);
    if (has_ids_) {
      const ArgumentType& ids = setup.IdInput(2);
      RequireOption(ids.width() == 1 && !ids.sequence, "input[2]",
                    "expected one id for each item, but {}", setup.DescribeInput(2));
      all_ids_ = setup.AddBuffer({.dtype = DType::kInt32, .whole_batch = true});
      options.ids = ids.ids;
      options.mask_repeats = config.mask_repeats();
      options.correct_frequency = config.correct_frequency();
    } else {
      RequireOption(!(config.has_mask_repeats() && config.mask_repeats()) &&
                        !(config.has_correct_frequency() && config.correct_frequency()),
                    "in_batch_softmax",
                    "mask_repeats and correct_frequency need the items' ids as a third input");
    }
    softmax_.Setup(setup, options);
    all_items_ = setup.AddBuffer({.cols = queries.width(), .whole_batch = true});
    setup.SetLoss(LossKind::kTowers, {});
    setup.KeepInputs();
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix items = context.ranks().AllGather(context.input(1), context.buffer(all_items_));
    const Matrix ids =
        has_ids_ ? context.ranks().AllGather(context.input(2), context.buffer(all_ids_)) : Matrix();
    softmax_.Forward(context, context.input(0), items, ids, {});
    context.Run(op::SumLosses{.losses = context.output(), .totals = context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dlogits = softmax_.Backward(
        context,
        has_ids_ ? context.ranks().Gathered(context.input(2), context.buffer(all_ids_)) : Matrix());
    const Matrix items = context.ranks().Gathered(context.input(1), context.buffer(all_items_));
    if (const Destination dqueries = context.ClaimInputGradient(0))
      context.Run(op::Gemm{.a = dlogits, .b = items, .c = dqueries});
    const Destination ditems = context.ClaimInputGradient(1);
    if (!ditems) return;
    // With several ranks, every rank's queries contribute to the gradient of this rank's items. The
    // gathered items are no longer needed, so their buffer holds the gradient during the
    // all-reduce.
    const Destination dall_items = context.ranks().share_batch() ? Destination(items) : ditems;
    context.Run(
        op::Gemm{.a = dlogits, .transpose_a = true, .b = context.input(0), .c = dall_items});
    if (!context.ranks().share_batch()) return;
    context.ranks().AllReduceGradient(dall_items);
    context.Run(op::Copy{dall_items.Rows(context.ranks().place().first, ditems.rows()), ditems});
  }

 private:
  bool has_ids_ = false;
  CandidateSoftmax softmax_;
  BufferId all_items_{};
  BufferId all_ids_{};
};

REGISTER_LAYER(in_batch_softmax, InBatchSoftmaxLayer,
               "Contrastive loss for two towers, with the batch's other items as negatives.",
               R"(
layer { name: "query" type: "data" data { shape: 4 } }
layer { name: "item" type: "data" data { vocab_size: 6 } }
layer { name: "item_vector" type: "lookup" input: "item" size: 4 }
layer {
  name: "loss" type: "in_batch_softmax" input: ["query", "item_vector", "item"]
  in_batch_softmax { scale: 2 }
}
)");

}  // namespace
}  // namespace paddle_lite
