#pragma once

#include <string>

#include "paddle_lite/types/layer_info.h"

namespace paddle_lite {

// What the registry and the schema's comments say about a layer type.
LayerTypeInfo DescribeLayer(const std::string& type);

}  // namespace paddle_lite
