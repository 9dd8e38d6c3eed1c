// What the layers that slide a window over an image have in common.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "layers/layer.h"

namespace paddle_lite {

using Sides = std::array<int64_t, 2>;  // Height, then width.

// Requires one input of shape [channels, height, width], and asks for it in NHWC layout.
const ArgumentType& ImageInput(LayerSetup& setup);

// Reads an option such as "conv.stride", which is one number or [height, width].
Sides ReadSides(const std::string& option, const google::protobuf::RepeatedField<int32_t>& values,
                int32_t minimum, Sides default_value);

struct WindowOptions {
  Sides kernel;
  Sides stride;
  Sides padding;
  Sides dilation = {1, 1};
};

// Checks that the window fits the input, and declares an output with this many channels.
op::Window SlideOverInput(LayerSetup& setup, const WindowOptions& options, int64_t channels);

// The `kernel_shape`, `strides` and `pads` of an ONNX convolution or pooling operator.
std::vector<onnx::Attribute> WindowAttributes(const op::Window& window);

}  // namespace paddle_lite
