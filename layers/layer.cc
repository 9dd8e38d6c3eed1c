#include "layers/layer.h"

namespace paddle_lite {

onnx::Value Layer::ExportOnnx(const onnx::ExportContext& /*context*/) const {
  Fail(
      "this layer type has no ONNX form; override Layer::ExportOnnx in its class, or export the "
      "layers before it (--layers)");
}

bool RegisterLayer(const char* type, const LayerEntry& entry) {
  return LayerRegistry::Get().Add(type, entry);
}

LayerTraits TraitsOf(const LayerConfig& layer) {
  const LayerEntry* entry = LayerRegistry::Get().FindOrNull(layer.type());
  return entry == nullptr ? LayerTraits() : entry->traits;
}

}  // namespace paddle_lite
