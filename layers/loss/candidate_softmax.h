#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// The softmax loss of queries over candidates, where query i's right answer is candidate i. The
// candidates are the batch's own items, and after them any that were drawn at random. Where ranks
// share a batch, each has its own queries and all the candidates.
//
// A popular item is in many batches, and so is pushed down as a wrong answer far more often than it
// would be in a softmax over all items. Taking the log of its expected count off its logit undoes
// that (Yi et al., 2019). The counts are gathered in training, and saved with the model.
class CandidateSoftmax {
 public:
  struct Options {
    float scale = 1;
    int64_t drawn = 0;
    std::optional<IdRange> ids;  // Needed by the next two.
    bool mask_repeats = false;
    bool correct_frequency = false;
    bool only_in_training = false;  // Whether Forward is called only when Backward will be.
  };

  void Setup(LayerSetup& setup, const Options& options);

  // `ids` and `bias` may be absent.
  void Forward(const ForwardContext& context, const Matrix& queries, const Matrix& candidates,
               const Matrix& ids, const Matrix& bias) const;

  // Counts the batch's `ids`, and returns the gradient of queries times candidates transposed.
  Matrix Backward(const BackwardContext& context, const Matrix& ids) const;

 private:
  Options options_;
  ParameterId counts_ = ParameterId::kAbsent;
  BufferId logits_{};
  BufferId labels_{};
  BufferId slopes_{};
};

}  // namespace paddle_lite
