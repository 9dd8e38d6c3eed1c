#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// Softmax cross-entropy of queries against candidates, where the right answer for query i is
// candidate i. The candidates are the batch's own items (in-batch negatives), followed by any that
// were sampled at random. If ranks share a batch, each has its own queries and all the candidates.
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
    bool only_in_training = false;  // Whether Forward is called only when Backward will be.
  };

  void Setup(LayerSetup& setup, const Options& options);

  // `ids` and `bias` may be absent.
  void Forward(const ForwardContext& context, const Matrix& queries, const Matrix& candidates,
               const Matrix& ids, const Matrix& bias) const;

  // Adds the batch's `ids` to the counts, and returns the gradient of queries * candidates^T.
  Matrix Backward(const BackwardContext& context, const Matrix& ids) const;

 private:
  Options options_;
  ParameterId counts_ = ParameterId::kAbsent;
  BufferId logits_{};
  BufferId labels_{};
  BufferId derivatives_{};
};

}  // namespace paddle_lite
