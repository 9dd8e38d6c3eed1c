#include "layers/parameter.h"

#include <cmath>

namespace paddle_lite {

Initializer InitConstant(float value) {
  return [value](const InitContext& init) { init.backend.Run(op::Fill{value, init.value}); };
}

Initializer InitValues(std::vector<float> values) {
  return [values = std::move(values)](const InitContext& init) {
    init.backend.Upload(values, init.value);
  };
}

Initializer InitNormal(float deviation) {
  return [deviation](const InitContext& init) {
    init.backend.Run(
        op::FillNormal{init.random_key, deviation, init.value, init.first_row, init.row_step});
  };
}

Initializer InitUniform(float bound) {
  return [bound](const InitContext& init) {
    init.backend.Run(op::FillUniform{init.random_key, bound, init.value});
  };
}

Initializer InitByFanIn(int64_t fan_in) {
  return InitUniform(1 / std::sqrt(static_cast<float>(fan_in)));
}

}  // namespace paddle_lite
