// Convolutions of images, which lie as window.h says.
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
  int64_t groups = 1;  // Each takes its share of the inputs' channels to its share of the outputs'.

  PADDLE_LITE_HOST_DEVICE int64_t group_inputs() const { return in_channels / groups; }
  PADDLE_LITE_HOST_DEVICE int64_t group_outputs() const { return out_channels / groups; }
  // How many weights one output channel has.
  PADDLE_LITE_HOST_DEVICE int64_t fan_in() const { return group_inputs() * window.taps(); }
};

// PyTorch's conv2d, with zeros for padding.
struct Conv {
  ConvShape shape;
  Matrix x;
  Matrix weight;  // As in PyTorch: a row for each output channel, of [group_inputs, down, across].
  Matrix y;
  Epilogue epilogue;  // Its scales and bias go by channel, and its preactivation is like y.

  void Check(Device device) const;
};

// Back through a Conv's epilogue and on to its operands. Each of the three results is optional.
struct ConvBackward {
  ConvShape shape;
  Matrix x;
  Matrix weight;
  Matrix scales;  // Optional.
  Activation activation = Activation::kNone;
  Matrix kept;  // As in EpilogueBackward.
  Matrix dy;    // It may be overwritten.
  Destination dx;
  Destination dweight;  // Of the weight with its scales multiplied in.
  Destination dbias;

  void Check(Device device) const;
};

using ConvKernels = KernelFamily<Conv, ConvBackward>;

}  // namespace paddle_lite::op
