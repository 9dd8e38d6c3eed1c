// Batch normalisation. The matrices have one column per channel (NHWC, for images).
//
// Forward and backward each take two operations: one sums over the rows, and one applies the sums.
// Ranks that share a batch can all-reduce the sums in between, as SyncBatchNorm does.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "math/activation.h"
#include "math/matrix.h"
#include "math/ops/inverse_std.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

// The rows of a `sums` matrix, which is float64: the number of terms, and then two sums.
enum ChannelSumRow : uint8_t { kTermCount, kFirstSum, kSecondSum, kChannelSumRows };

// The sum in `row` divided by the number of terms, or 0 if there are no terms.
PADDLE_LITE_HOST_DEVICE inline double MeanOfSum(const Matrix& sums, ChannelSumRow row,
                                                int64_t channel) {
  return sums.Row<double>(row)[channel] / fmax(sums.Row<double>(kTermCount)[channel], 1.0);
}

PADDLE_LITE_HOST_DEVICE inline double VarianceOfSums(const Matrix& sums, int64_t channel) {
  const double mean = MeanOfSum(sums, kFirstSum, channel);
  const double variance = MeanOfSum(sums, kSecondSum, channel) - mean * mean;
  return variance < 0 ? 0 : variance;
}

inline void CheckChannelSums(const OperandCheck& check, const Matrix& sums, int64_t channels) {
  check.Is("sums", sums, kChannelSumRows, channels, DType::kFloat64);
}

// Computes each channel's sum of x and sum of x^2.
struct SumChannels {
  Matrix x;
  Matrix sums;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckChannelSums(check, sums, x.cols());
  }
};

// Computes the mean and inverse standard deviation that each channel is normalised with: from the
// batch's sums if they are present, or else from the running statistics.
struct ChannelMoments {
  Matrix sums;  // Optional; from SumChannels.
  Matrix running_mean;
  Matrix running_variance;
  float epsilon = 0;
  Matrix moments;  // Two rows: the mean, and EncodeInverseStd(variance + epsilon).

  PADDLE_LITE_HOST_DEVICE void RunChannel(int64_t c) const {
    const double mean = sums ? MeanOfSum(sums, kFirstSum, c) : running_mean.Row(0)[c];
    const double variance = sums ? VarianceOfSums(sums, c) : running_variance.Row(0)[c];
    moments.Row(0)[c] = static_cast<float>(mean);
    moments.Row(1)[c] = EncodeInverseStd(variance + epsilon);
  }

  void Check(const OperandCheck& check) const {
    check.Is("moments", moments, 2, moments.cols());
    if (sums) return CheckChannelSums(check, sums, moments.cols());
    check.Is("running_mean", running_mean, 1, moments.cols());
    check.IsLike("running_variance", running_variance, running_mean);
  }
};

// Moves the running statistics toward the batch's mean and unbiased variance. A channel is left
// unchanged if the batch has fewer than two values, or if its variance is not a finite float: an
// infinite running statistic would never recover.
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
    if (!(unbiased <= FLT_MAX)) return;
    mean = static_cast<float>(mean + momentum * (MeanOfSum(sums, kFirstSum, c) - mean));
    variance = static_cast<float>(variance + momentum * (unbiased - variance));
  }

  void Check(const OperandCheck& check) const {
    CheckChannelSums(check, sums, sums.cols());
    check.Is("running_mean", running_mean, 1, sums.cols());
    check.IsLike("running_variance", running_variance, running_mean);
  }
};

// The parameters of y = activation((x - mean) / sqrt(variance + epsilon) * gain + bias).
struct Normalization {
  Matrix moments;  // From ChannelMoments.
  Matrix gain;     // One row.
  Matrix bias;     // Optional; one row.
  Activation activation = Activation::kNone;

  void Check(const OperandCheck& check, int64_t channels) const {
    check.Is("moments", moments, 2, channels);
    check.Is("gain", gain, 1, channels);
    check.IsAbsentOr("bias", bias, 1, channels);
  }
};

struct BatchNorm {
  Matrix x;
  Normalization norm;
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    norm.Check(check, x.cols());
    check.IsLike("y", y, x);
  }
};

// Folds batch normalisation into the previous layer: computes the single scale and bias that equal
// applying `scales` and `bias` and then `norm`, without its activation. The moments must come from
// the running statistics.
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

  void Check(const OperandCheck& check) const {
    check.Is("folded", folded, 2, folded.cols());
    check.IsAbsentOr("scales", scales, 1, folded.cols());
    check.IsAbsentOr("bias", bias, 1, folded.cols());
    norm.Check(check, folded.cols());
  }
};

// Backpropagates dy through the activation, in place. Then computes each channel's sum of dy and
// sum of dy times the standardised x.
struct SumBatchNormGradients {
  Matrix x;
  Normalization norm;
  Matrix dy;
  Matrix sums;
  Destination dgain;  // Optional.
  Destination dbias;  // Optional.

  // Copies a channel's finished sums to dgain and dbias.
  PADDLE_LITE_HOST_DEVICE void FinishChannel(int64_t c) const {
    const auto write = [&](const Destination& to, ChannelSumRow row) {
      if (!to) return;
      to.Row(0)[c] = static_cast<float>(sums.Row<double>(row)[c]) + (to.adds() ? to.Row(0)[c] : 0);
    };
    write(dbias, kFirstSum);
    write(dgain, kSecondSum);
  }

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    norm.Check(check, x.cols());
    check.IsLike("dy", dy, x);
    CheckChannelSums(check, sums, x.cols());
    check.IsAbsentOrLike("dgain", dgain, norm.gain);
    check.IsAbsentOrLike("dbias", dbias, norm.gain);
  }
};

struct BatchNormBackward {
  Matrix x;
  Normalization norm;
  Matrix dy;    // As SumBatchNormGradients left it.
  Matrix sums;  // From SumBatchNormGradients. Absent if the running statistics were used.
  Destination dx;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    norm.Check(check, x.cols());
    check.IsLike("dy", dy, x);
    if (sums) CheckChannelSums(check, sums, x.cols());
    check.IsLike("dx", dx, x);
  }
};

using BatchNormKernels = KernelFamily<SumChannels, ChannelMoments, UpdateRunningMoments, BatchNorm,
                                      FoldBatchNorm, SumBatchNormGradients, BatchNormBackward>;

}  // namespace paddle_lite::op
