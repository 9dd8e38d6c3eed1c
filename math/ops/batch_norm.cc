#include "math/ops/batch_norm.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckChannelSums(const OperandCheck& check, const Matrix& sums, int64_t channels) {
  check.Is("sums", sums, kChannelSumRows, channels, DType::kFloat64);
}

void CheckNormalization(const OperandCheck& check, const Normalization& norm, int64_t channels) {
  check.Is("moments", norm.moments, 2, channels);
  check.Is("gain", norm.gain, 1, channels);
  check.IsAbsentOr("bias", norm.bias, 1, channels);
}

}  // namespace

void SumChannels::Check(Device device) const {
  const OperandCheck check("SumChannels", device);
  check.Holds("x", x);
  CheckChannelSums(check, sums, x.cols());
}

void ChannelMoments::Check(Device device) const {
  const OperandCheck check("ChannelMoments", device);
  check.Is("moments", moments, 2, moments.cols());
  if (sums) return CheckChannelSums(check, sums, moments.cols());
  check.Is("running_mean", running_mean, 1, moments.cols());
  check.IsLike("running_variance", running_variance, running_mean);
}

void UpdateRunningMoments::Check(Device device) const {
  const OperandCheck check("UpdateRunningMoments", device);
  CheckChannelSums(check, sums, sums.cols());
  check.Is("running_mean", running_mean, 1, sums.cols());
  check.IsLike("running_variance", running_variance, running_mean);
}

void BatchNorm::Check(Device device) const {
  const OperandCheck check("BatchNorm", device);
  check.Holds("x", x);
  CheckNormalization(check, norm, x.cols());
  check.IsLike("y", y, x);
}

void FoldBatchNorm::Check(Device device) const {
  const OperandCheck check("FoldBatchNorm", device);
  check.Is("folded", folded, 2, folded.cols());
  check.IsAbsentOr("scales", scales, 1, folded.cols());
  check.IsAbsentOr("bias", bias, 1, folded.cols());
  CheckNormalization(check, norm, folded.cols());
}

void SumBatchNormGradients::Check(Device device) const {
  const OperandCheck check("SumBatchNormGradients", device);
  check.Holds("x", x);
  CheckNormalization(check, norm, x.cols());
  check.IsLike("dy", dy, x);
  CheckChannelSums(check, sums, x.cols());
  check.IsAbsentOrLike("dgain", dgain, norm.gain);
  check.IsAbsentOrLike("dbias", dbias, norm.gain);
}

void BatchNormBackward::Check(Device device) const {
  const OperandCheck check("BatchNormBackward", device);
  check.Holds("x", x);
  CheckNormalization(check, norm, x.cols());
  check.IsLike("dy", dy, x);
  if (sums) CheckChannelSums(check, sums, x.cols());
  check.IsLike("dx", dx, x);
}

}  // namespace paddle_lite::op
