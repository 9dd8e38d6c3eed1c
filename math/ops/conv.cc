#include "math/ops/conv.h"

namespace paddle_lite::op {
namespace {

void CheckConvInputs(const OperandCheck& check, const ConvShape& shape, const Matrix& x,
                     const Matrix& weight, const Matrix& scales) {
  shape.window.Check(check);
  check.That(shape.groups > 0 && shape.in_channels > 0 && shape.out_channels > 0 &&
                 shape.in_channels % shape.groups == 0 && shape.out_channels % shape.groups == 0,
             "the groups should divide the channels");
  CheckImages(check, "x", x, x.rows(), shape.window.pixels() * shape.in_channels);
  check.Is("weight", weight, shape.out_channels, shape.fan_in());
  check.IsAbsentOr("scales", scales, 1, shape.out_channels);
}

}  // namespace

void Conv::Check(Device device) const {
  const OperandCheck check("Conv", device);
  CheckConvInputs(check, shape, x, weight, epilogue.scales);
  CheckImages(check, "y", y, x.rows(), shape.window.outputs() * shape.out_channels);
  check.IsAbsentOr("bias", epilogue.bias, 1, shape.out_channels);
  if (epilogue.preactivation)
    CheckImages(check, "preactivation", epilogue.preactivation, y.rows(), y.cols());
}

void ConvBackward::Check(Device device) const {
  const OperandCheck check("ConvBackward", device);
  CheckConvInputs(check, shape, x, weight, scales);
  CheckImages(check, "dy", dy, x.rows(), shape.window.outputs() * shape.out_channels);
  if (activation != Activation::kNone) CheckImages(check, "kept", kept, dy.rows(), dy.cols());
  if (dx) CheckImages(check, "dx", dx, x.rows(), x.cols());
  check.IsAbsentOrLike("dweight", dweight, weight);
  check.IsAbsentOr("dbias", dbias, 1, shape.out_channels);
}

}  // namespace paddle_lite::op
