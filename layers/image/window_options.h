#pragma once

#include <array>
#include <string>

#include "layers/layer.h"

namespace paddle_lite {

using Sides = std::array<int64_t, 2>;  // Down, and across.

// The layer's one input, which has to be [channels, height, width].
const ArgumentType& ImageInput(LayerSetup& setup);

// An option that is one number for both sides, or one for each. `option` is such as "conv.stride".
Sides ReadSides(const std::string& option, const google::protobuf::RepeatedField<int32_t>& values,
                int32_t least, Sides absent);

struct WindowOptions {
  Sides kernel;
  Sides stride;
  Sides padding;
  Sides dilation = {1, 1};
};

// Checks that the window fits the input, and declares an output with this many channels.
op::Window SlideOverInput(LayerSetup& setup, const WindowOptions& options, int64_t channels);

}  // namespace paddle_lite
