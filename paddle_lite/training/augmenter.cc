#include "paddle_lite/training/augmenter.h"

#include "math/philox.h"

namespace paddle_lite {

Augmenter::Augmenter(const Network& network, const Plan& plan) {
  for (const int input : network.graph.inputs()) {
    const Node& node = network.graph.node(input);
    const ImageConfig& image = node.config->data().image();
    if (!plan.nodes[input].needed || (!image.flip() && image.crop_padding() == 0)) continue;
    columns_.push_back({node.column, ImageFormat(node.config->data()), image.flip(),
                        image.crop_padding(), RandomKey(network.seed, "layer " + node.name())});
  }
}

const Batch& Augmenter::Apply(const Batch& batch, int64_t step) {
  augmented_ = batch;
  for (const ImageColumn& images : columns_) {
    const std::vector<float>& from = batch.columns.at(images.column).floats;
    const int64_t size = images.format.size();
    for (int64_t sample = 0; sample < std::ssize(from) / size; ++sample)
      images.Augment(step, batch.place.first + sample, &from[sample * size],
                     &augmented_.columns[images.column].floats[sample * size]);
  }
  return augmented_;
}

void Augmenter::ImageColumn::Augment(int64_t step, int64_t sample, const float* from,
                                     float* to) const {
  const RandomWords draws = DrawWords(random_key, step, sample, 0);
  const auto shift = [this](uint64_t word) {
    return static_cast<int64_t>(Below(2 * padding + 1, word << 32)) - padding;
  };
  const int64_t top = shift(draws.v[0]);
  const int64_t left = shift(draws.v[1]);
  const bool mirrored = flips && draws.v[2] % 2 == 1;
  const int64_t height = format.height();
  const int64_t width = format.width();
  for (int64_t channel = 0; channel < format.channels(); ++channel) {
    const float black = format.Normalized(0, channel);
    for (int64_t row = top; row < top + height; ++row) {
      for (int64_t i = 0; i < width; ++i) {
        const int64_t col = left + (mirrored ? width - 1 - i : i);
        const bool inside = row >= 0 && row < height && col >= 0 && col < width;
        *to++ = inside ? from[(channel * height + row) * width + col] : black;
      }
    }
  }
}

}  // namespace paddle_lite
