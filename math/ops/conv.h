// 2D convolution of NHWC images. See window.h for the layout.
#pragma once

#include <cstdint>

#include "math/ops/linear.h"
#include "math/ops/operation.h"
#include "math/ops/window.h"

namespace paddle_lite::op {

struct ConvShape {
  Window window;
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;  // As in PyTorch, each group connects only its own input and output channels.

  PADDLE_LITE_HOST_DEVICE int64_t group_inputs() const { return in_channels / groups; }
  PADDLE_LITE_HOST_DEVICE int64_t group_outputs() const { return out_channels / groups; }
  // The number of weights per output channel.
  PADDLE_LITE_HOST_DEVICE int64_t fan_in() const { return group_inputs() * window.taps(); }

  void Check(const OperandCheck& check, const Matrix& x, const Matrix& weight,
             const Matrix& scales) const {
    window.Check(check);
    check.That(groups > 0 && in_channels > 0 && out_channels > 0 && in_channels % groups == 0 &&
                   out_channels % groups == 0,
               "the groups should divide the channels");
    CheckImages(check, "x", x, x.rows(), window.pixels() * in_channels);
    check.Is("weight", weight, out_channels, fan_in());
    check.IsAbsentOr("scales", scales, 1, out_channels);
  }
};

// PyTorch's conv2d, with zero padding.
struct Conv {
  ConvShape shape;
  Matrix x;
  // In PyTorch's layout: one row per output channel, of [group_inputs, height, width].
  Matrix weight;
  Matrix y;
  // Its scales and bias are per channel, and its preactivation is shaped like y.
  Epilogue epilogue;

  void Check(const OperandCheck& check) const {
    shape.Check(check, x, weight, epilogue.scales);
    CheckImages(check, "y", y, x.rows(), shape.window.outputs() * shape.out_channels);
    check.IsAbsentOr("bias", epilogue.bias, 1, shape.out_channels);
    if (epilogue.preactivation)
      CheckImages(check, "preactivation", epilogue.preactivation, y.rows(), y.cols());
  }
};

// The backward pass of Conv, including its epilogue. Each of the three gradients is optional.
struct ConvBackward {
  ConvShape shape;
  Matrix x;
  Matrix weight;
  Matrix scales;  // Optional.
  Activation activation = Activation::kNone;
  Matrix kept;  // As in EpilogueBackward.
  Matrix dy;    // It may be overwritten.
  Destination dx;
  Destination dweight;  // The gradient with respect to weight * scales.
  Destination dbias;

  void Check(const OperandCheck& check) const {
    shape.Check(check, x, weight, scales);
    CheckImages(check, "dy", dy, x.rows(), shape.window.outputs() * shape.out_channels);
    if (activation != Activation::kNone) CheckImages(check, "kept", kept, dy.rows(), dy.cols());
    if (dx) CheckImages(check, "dx", dx, x.rows(), x.cols());
    check.IsAbsentOrLike("dweight", dweight, weight);
    check.IsAbsentOr("dbias", dbias, 1, shape.out_channels);
  }
};

using ConvKernels = KernelFamily<Conv, ConvBackward>;

}  // namespace paddle_lite::op
