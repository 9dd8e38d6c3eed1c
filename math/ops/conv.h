// 2D convolution of NHWC images. See window.h for the layout.
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/ops/linear.h"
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

  void Check(Device device) const;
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

  void Check(Device device) const;
};

using ConvKernels = KernelFamily<Conv, ConvBackward>;

}  // namespace paddle_lite::op
