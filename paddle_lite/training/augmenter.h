#pragma once

#include <cstdint>
#include <vector>

#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Data augmentation: random horizontal flips and padded crops of training images, as their data
// layers ask.
class Augmenter {
 public:
  Augmenter(const Network& network, const Plan& plan);

  bool has_work() const { return !columns_.empty(); }
  // Returns an augmented copy, which is valid until the next call. The random numbers depend only
  // on the seed, `step` and each sample's index.
  const Batch& Apply(const Batch& batch, int64_t step);

 private:
  struct ImageColumn {
    int column;
    ImageFormat format;
    bool flips;
    int64_t padding;
    uint64_t random_key;

    void Augment(int64_t step, int64_t sample, const float* from, float* to) const;
  };

  std::vector<ImageColumn> columns_;
  Batch augmented_;
};

}  // namespace paddle_lite
