// in_batch_softmax: the contrastive loss with in-batch negatives (InfoNCE),
// loss = cross_entropy(scale * queries items^T, arange(batch size)).
//
// queries, items: [size].  The optional third input is the item's id (see CandidateSoftmax), or
// else the vector of a hard negative, which joins the items as a negative of every query.

#include "layers/layer.h"
#include "layers/loss/candidate_softmax.h"

namespace paddle_lite {
namespace {

class InBatchSoftmaxLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.compares_towers = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(setup.input_count() > 2 ? 3 : 2);
    has_ids_ = setup.input_count() > 2 && setup.Input(2).ids;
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
    if (setup.input_count() > 2 && !has_ids_) {
      RequireOption(queries == setup.FloatInput(2), "input[2]",
                    "expected the items' ids, or hard negatives of the items' size, but {}",
                    setup.DescribeInput(2));
      options.for_each_query = 2;
      candidates_ = setup.AddBuffer({.cols = 2 * queries.width(), .whole_batch = true});
    }
    softmax_.Setup(setup, options);
    all_items_ = setup.AddBuffer({.cols = queries.width(), .whole_batch = true});
    setup.SetLoss(LossKind::kTowers, {});
    setup.KeepInputs();
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix items =
        has_negatives() ? GatherWithNegatives(context)
                        : context.ranks().AllGather(context.input(1), context.buffer(all_items_));
    const Matrix ids =
        has_ids_ ? context.ranks().AllGather(context.input(2), context.buffer(all_ids_)) : Matrix();
    softmax_.Forward(context, context.input(0), items, ids, {});
    context.Run(op::SumLosses{.losses = context.output(), .totals = context.loss_totals()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dlogits = softmax_.Backward(
        context,
        has_ids_ ? context.ranks().Gathered(context.input(2), context.buffer(all_ids_)) : Matrix());
    const Matrix items =
        has_negatives() ? Candidates(context)
                        : context.ranks().Gathered(context.input(1), context.buffer(all_items_));
    if (const Destination dqueries = context.ClaimInputGradient(0))
      context.Run(op::Gemm{.a = dlogits, .b = items, .c = dqueries});
    if (has_negatives()) return BackwardWithNegatives(context, dlogits);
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
  bool has_negatives() const { return candidates_ != BufferId::kAbsent; }

  // The whole batch's items, and then its hard negatives.
  Matrix Candidates(const LayerContext& context) const {
    return context.buffer(candidates_).InRowsOf(context.buffer(candidates_).cols() / 2);
  }

  Matrix GatherWithNegatives(const ForwardContext& context) const {
    for (const int input : {1, 2}) {
      const Matrix all =
          context.ranks().AllGather(context.input(input), context.buffer(all_items_));
      context.Run(op::Copy{all, Candidates(context).Rows((input - 1) * all.rows(), all.rows())});
    }
    return Candidates(context);
  }

  // The candidates are no longer needed, so their buffer holds their gradient.
  void BackwardWithNegatives(const BackwardContext& context, const Matrix& dlogits) const {
    const Matrix dcandidates = Candidates(context);
    context.Run(
        op::Gemm{.a = dlogits, .transpose_a = true, .b = context.input(0), .c = dcandidates});
    context.ranks().AllReduceGradient(dcandidates);
    for (const int input : {1, 2}) {
      const int64_t first = (input - 1) * dcandidates.rows() / 2 + context.ranks().place().first;
      if (const Destination dinput = context.ClaimInputGradient(input))
        context.Run(op::Copy{dcandidates.Rows(first, dinput.rows()), dinput});
    }
  }

  bool has_ids_ = false;
  CandidateSoftmax softmax_;
  BufferId all_items_{};
  BufferId all_ids_{};
  BufferId candidates_ = BufferId::kAbsent;  // Only with hard negatives.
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
