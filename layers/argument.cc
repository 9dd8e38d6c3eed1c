#include "layers/argument.h"

namespace paddle_lite {

std::string ToString(const ArgumentType& type) {
  const std::string prefix = type.sequence ? "sequence of " : "";
  if (!type.ids) return prefix + ToString(type.shape);
  return prefix + (type.shape.empty() ? "id " : ToString(type.shape) + " ids ") +
         type.ids->ToString();
}

}  // namespace paddle_lite
