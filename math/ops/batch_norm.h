// Batch normalisation, of matrices with a column for each channel.
//
// Each direction first sums over the rows and then applies the sums. Sums of parts of a batch add
// up to those of the whole.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/activation.h"
#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite::op {

// The rows of a float64 matrix of sums: how many terms there are, and then two sums of that many.
enum ChannelSumRow : uint8_t { kTermCount, kFirstSum, kSecondSum, kChannelSumRows };

// Sum number `row` over its count, or 0 if there are no terms.
PADDLE_LITE_HOST_DEVICE inline double MeanOfSum(const Matrix& sums, ChannelSumRow row,
                                                int64_t channel) {
  return sums.Row<double>(row)[channel] / fmax(sums.Row<double>(kTermCount)[channel], 1.0);
}

PADDLE_LITE_HOST_DEVICE inline double VarianceOfSums(const Matrix& sums, int64_t channel) {
  const double mean = MeanOfSum(sums, kFirstSum, channel);
  const double variance = MeanOfSum(sums, kSecondSum, channel) - mean * mean;
  return variance < 0 ? 0 : variance;
}

// The sums of x and of its square.
struct SumChannels {
  Matrix x;
  Matrix sums;

  void Check(Device device) const;
};

// What a channel is standardised by: the batch's statistics, or else the running ones.
struct ChannelMoments {
  Matrix sums;  // Optional; from SumChannels.
  Matrix running_mean;
  Matrix running_variance;
  float epsilon = 0;
  Matrix moments;  // Two rows: the mean, and 1 / sqrt(variance + epsilon).

  PADDLE_LITE_HOST_DEVICE void RunChannel(int64_t c) const {
    const double mean = sums ? MeanOfSum(sums, kFirstSum, c) : running_mean.Row(0)[c];
    const double variance = sums ? VarianceOfSums(sums, c) : running_variance.Row(0)[c];
    moments.Row(0)[c] = static_cast<float>(mean);
    moments.Row(1)[c] = static_cast<float>(1 / sqrt(variance + epsilon));
  }

  void Check(Device device) const;
};

// Moves the running statistics toward the batch's mean and unbiased variance. Fewer than two terms
// have no such variance, and change nothing.
struct UpdateRunningMoments {
  Matrix sums;  // From SumChannels.
  float momentum = 0;
  Matrix running_mean;
  Matrix running_variance;

  PADDLE_LITE_HOST_DEVICE void RunChannel(int64_t c) const {
    const double count = sums.Row<double>(kTermCount)[c];
    if (count < 2) return;
    float& mean = running_mean.Row(0)[c];
    float& variance = running_variance.Row(0)[c];
    const double unbiased = VarianceOfSums(sums, c) * count / (count - 1);
    mean = static_cast<float>(mean + momentum * (MeanOfSum(sums, kFirstSum, c) - mean));
    variance = static_cast<float>(variance + momentum * (unbiased - variance));
  }

  void Check(Device device) const;
};

// activation((x - mean) / sqrt(variance + epsilon) * gain + bias)
struct Normalization {
  Matrix moments;  // From ChannelMoments.
  Matrix gain;     // One row.
  Matrix bias;     // Optional; one row.
  Activation activation = Activation::kNone;
};

struct BatchNorm {
  Matrix x;
  Normalization norm;
  Matrix y;

  void Check(Device device) const;
};

// The one scale and bias that do what an epilogue's do and then what `norm` does, its activation
// aside.
struct FoldBatchNorm {
  Matrix scales;  // Optional; one row.
  Matrix bias;    // Optional; one row.
  Normalization norm;
  Matrix folded;  // Two rows: the scales, and the bias.

  PADDLE_LITE_HOST_DEVICE void RunChannel(int64_t c) const {
    const float slope = norm.moments.Row(1)[c] * norm.gain.Row(0)[c];
    const float centred = (bias ? bias.Row(0)[c] : 0) - norm.moments.Row(0)[c];
    folded.Row(0)[c] = (scales ? scales.Row(0)[c] : 1) * slope;
    folded.Row(1)[c] = centred * slope + (norm.bias ? norm.bias.Row(0)[c] : 0);
  }

  void Check(Device device) const;
};

// Takes dy back through the activation, in place. The sums are of that, and of that times the
// standardised x.
struct SumBatchNormGradients {
  Matrix x;
  Normalization norm;
  Matrix dy;
  Matrix sums;
  Destination dgain;  // Optional.
  Destination dbias;  // Optional.

  // Writes the two gradients, once the sums are there.
  PADDLE_LITE_HOST_DEVICE void FinishChannel(int64_t c) const {
    const auto write = [&](const Destination& to, ChannelSumRow row) {
      if (!to) return;
      to.Row(0)[c] = static_cast<float>(sums.Row<double>(row)[c]) + (to.adds() ? to.Row(0)[c] : 0);
    };
    write(dbias, kFirstSum);
    write(dgain, kSecondSum);
  }

  void Check(Device device) const;
};

struct BatchNormBackward {
  Matrix x;
  Normalization norm;
  Matrix dy;    // As SumBatchNormGradients left it.
  Matrix sums;  // From the same. Absent if the moments did not come from x.
  Destination dx;

  void Check(Device device) const;
};

using BatchNormKernels = KernelFamily<SumChannels, ChannelMoments, UpdateRunningMoments, BatchNorm,
                                      FoldBatchNorm, SumBatchNormGradients, BatchNormBackward>;

}  // namespace paddle_lite::op
