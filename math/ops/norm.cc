#include "math/ops/norm.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {
namespace {

void CheckInterleaving(const OperandCheck& check, const Matrix& rows, int64_t interleaved) {
  check.That(interleaved > 0 && rows.cols() % interleaved == 0,
             "the number of interleaved vectors should divide the number of columns");
}

void CheckGains(const OperandCheck& check, const Matrix& v, const Matrix& g, const Matrix& norms) {
  check.Holds("v", v);
  check.Is("g", g, 1, g.cols() == 1 ? 1 : v.rows());
  check.IsLike("norms", norms, g);
}

}  // namespace

void L2Normalize::Check(Device device) const {
  const OperandCheck check("L2Normalize", device);
  check.Holds("x", x, x.dtype() == DType::kFloat16 ? DType::kFloat16 : DType::kFloat32);
  CheckInterleaving(check, x, interleaved);
  check.That(epsilon >= 0, "epsilon should not be negative");
  check.IsLike("y", y, x);
  check.Is("norms", norms, x.rows(), interleaved);
}

void L2NormalizeBackward::Check(Device device) const {
  const OperandCheck check("L2NormalizeBackward", device);
  check.Holds("y", y);
  check.Is("norms", norms, y.rows(), norms.cols());
  CheckInterleaving(check, y, norms.cols());
  check.IsLike("dy", dy, y);
  check.IsLike("dx", dx, y);
}

void Softmax::Check(Device device) const {
  const OperandCheck check("Softmax", device);
  check.Holds("x", x);
  check.IsLike("y", y, x);
}

void SoftmaxBackward::Check(Device device) const {
  const OperandCheck check("SoftmaxBackward", device);
  check.Holds("y", y);
  check.IsLike("dy", dy, y);
  check.IsLike("dx", dx, y);
}

void LayerNorm::Check(Device device) const {
  const OperandCheck check("LayerNorm", device);
  check.Holds("x", x);
  check.That(x.cols() > 0, "a row should not be empty");
  check.Is("gain", gain, 1, x.cols());
  check.IsAbsentOrLike("bias", bias, gain);
  check.IsLike("y", y, x);
  check.Is("moments", moments, x.rows(), 2);
}

void LayerNormBackward::Check(Device device) const {
  const OperandCheck check("LayerNormBackward", device);
  check.Holds("x", x);
  check.Is("gain", gain, 1, x.cols());
  check.Is("moments", moments, x.rows(), 2);
  check.IsLike("dy", dy, x);
  check.IsAbsentOrLike("dx", dx, x);
  check.IsAbsentOrLike("dgain", dgain, gain);
  check.IsAbsentOrLike("dbias", dbias, gain);
}

void WeightNorm::Check(Device device) const {
  const OperandCheck check("WeightNorm", device);
  CheckGains(check, v, g, norms);
  check.Is("scales", scales, 1, v.rows());
}

void WeightNormBackward::Check(Device device) const {
  const OperandCheck check("WeightNormBackward", device);
  CheckGains(check, v, g, norms);
  check.IsLike("dweight", dweight, v);
  check.IsLike("dv", dv, v);
  check.IsLike("dg", dg, g);
}

void Denormalize::Check(Device device) const {
  const OperandCheck check("Denormalize", device);
  check.Holds("x", x);
  check.Is("original", original, x.rows(), original.cols());
  check.That(original.cols() > 0, "a row of original should not be empty");
  check.Is("moments", moments, x.rows(), 2);
  check.IsLike("y", y, x);
}

void DenormalizeBackward::Check(Device device) const {
  const OperandCheck check("DenormalizeBackward", device);
  check.Holds("x", x);
  check.Is("original", original, x.rows(), original.cols());
  check.Is("moments", moments, x.rows(), 2);
  check.IsLike("dy", dy, x);
  check.IsLike("doriginal", doriginal, original);
}

}  // namespace paddle_lite::op
