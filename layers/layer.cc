#include "layers/layer.h"

namespace paddle_lite {

bool RegisterLayer(const char* type, const LayerEntry& entry) {
  return LayerRegistry::Get().Add(type, entry);
}

}  // namespace paddle_lite
