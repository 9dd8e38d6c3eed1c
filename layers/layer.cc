#include "layers/layer.h"

namespace paddle_lite {

onnx::Value Layer::ExportOnnx(const onnx::ExportContext& /*context*/) const {
  Fail(
      "this layer type has no ONNX form; override Layer::ExportOnnx in its class, or export the "
      "layers before it (--layers)");
}

bool RegisterLayer(const char* type, const LayerEntry& entry) {
  // Release 0.1 had no traits, and took a type of such a name for a loss with a target. The configs
  // and models of plugins that were written for it rely on that.
  LayerEntry completed = entry;
  if (entry.traits.compares_with_target == LossKind::kNone &&
      std::string_view(type).ends_with("_cross_entropy")) {
    completed.traits.compares_with_target = LossKind::kOther;
  }
  return LayerRegistry::Get().Add(type, completed);
}

LayerTraits TraitsOf(const LayerConfig& layer) {
  const LayerEntry* entry = LayerRegistry::Get().FindOrNull(layer.type());
  return entry == nullptr ? LayerTraits() : entry->traits;
}

}  // namespace paddle_lite
