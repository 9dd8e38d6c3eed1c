#pragma once

#include <string>
#include <vector>

#include "paddle_lite/types/request.h"

namespace paddle_lite {

struct LayerTypeInfo {
  std::string type;
  std::string help;
  std::vector<OptionInfo> options;
  std::string example;
};

struct GradientCheck {
  std::string name;  // The name of a parameter or a data layer.
  double error = 0;  // The largest error, relative to the gradient's largest element.
  bool passed = false;
};

}  // namespace paddle_lite
