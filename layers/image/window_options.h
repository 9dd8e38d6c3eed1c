// What the layers that slide a window over an image have in common.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "layers/layer.h"

namespace paddle_lite {

using Sides = std::array<int64_t, 2>;  // Height, then width.

// Requires one input of shape [channels, height, width], and asks for it in NHWC layout.
inline const ArgumentType& ImageInput(LayerSetup& setup) {
  setup.ExpectInputs(1);
  setup.DeclareMemoryFormat(MemoryFormat::kChannelsLast);
  const ArgumentType& input = setup.FloatInput(0);
  const bool lacks_channel = input.shape.size() == 2;
  RequireOption(
      input.shape.size() == 3, "input[0]",
      "expected images of shape [channels, height, width], but {}{}", setup.DescribeInput(0),
      lacks_channel
          ? fmt::format("; for a single channel, write [1, {}, {}]", input.shape[0], input.shape[1])
          : "");
  return input;
}

// Reads an option such as "conv.stride", which is one number or [height, width].
inline Sides ReadSides(const std::string& option,
                       const google::protobuf::RepeatedField<int32_t>& values, int32_t minimum,
                       Sides default_value) {
  if (values.empty()) return default_value;
  RequireOption(values.size() <= 2, option,
                "expected one number, or [height, width], got {} numbers", values.size());
  for (const int32_t value : values)
    CheckedOption(option, value, value >= minimum, fmt::format("at least {}", minimum));
  return {values[0], values[values.size() - 1]};
}

struct WindowOptions {
  Sides kernel;
  Sides stride;
  Sides padding;
  Sides dilation = {1, 1};
};

// Checks that the window fits the input, and declares an output with this many channels.
inline op::Window SlideOverInput(LayerSetup& setup, const WindowOptions& options,
                                 int64_t channels) {
  const ArgumentType& input = setup.Input(0);
  const auto along = [&](int side) {
    return op::WindowAxis{input.shape[1 + side], options.kernel[side], options.stride[side],
                          options.padding[side], options.dilation[side]};
  };
  const op::Window window{along(0), along(1)};
  const auto padded = [](const op::WindowAxis& axis) { return axis.size + 2 * axis.padding; };
  RequireOption(
      window.down.span() <= padded(window.down) && window.across.span() <= padded(window.across),
      setup.config().type() + ".kernel",
      "the kernel spans {} x {} pixels, but there are only {} x {} with the padding: {}",
      window.down.span(), window.across.span(), padded(window.down), padded(window.across),
      setup.DescribeInput(0));
  setup.SetOutput(input.FloatsOf({channels, window.down.outputs(), window.across.outputs()}));
  return window;
}

// The `kernel_shape`, `strides` and `pads` of an ONNX convolution or pooling operator.
inline std::vector<onnx::Attribute> WindowAttributes(const op::Window& window) {
  const op::WindowAxis& down = window.down;
  const op::WindowAxis& across = window.across;
  return {{"kernel_shape", Shape{down.kernel, across.kernel}},
          {"strides", Shape{down.stride, across.stride}},
          {"pads", Shape{down.padding, across.padding, down.padding, across.padding}}};
}

}  // namespace paddle_lite
