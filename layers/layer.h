// The one header that a layer includes. docs/adding-a-layer.md walks through an example.
#pragma once

#include <memory>
#include <string_view>

#include "layers/context.h"
#include "layers/onnx/export_context.h"
#include "layers/onnx/subgraphs.h"
#include "layers/registry.h"
#include "layers/setup.h"
#include "layers/traits.h"

namespace paddle_lite {

// A layer owns no tensors and does not know its device. It declares what it needs in Setup, and
// Forward and Backward run operations on the matrices that their contexts hold. They are const, so
// many threads can run one layer at once.
class Layer {
 public:
  // A subclass hides this with its own if it is, for example, a loss that has a target.
  static constexpr LayerTraits kLayerTraits = {};

  virtual ~Layer() = default;

  // Checks the config and the inputs, and declares the output, the parameters and the buffers.
  virtual void Setup(LayerSetup& setup) = 0;

  virtual void Forward(const ForwardContext& context) const = 0;

  // Writes the gradients of the inputs and parameters that require one. It is called only if there
  // is at least one such gradient, and never for a layer that outputs ids.
  virtual void Backward(const BackwardContext& /*context*/) const {}

  // Adds ONNX nodes that compute the output as in prediction, and returns it. The exporter appends
  // the config's `activation`. The default throws, which is right for a loss.
  virtual onnx::Value ExportOnnx(const onnx::ExportContext& context) const;

  // Whether the layer is the identity, as dropout is outside training. The output is then a view of
  // the input, and neither Forward, Backward nor ExportOnnx is called.
  virtual bool PassesThrough(bool /*training*/) const { return false; }

  // Called in place of Forward when the layer is folded into the matrix product before it (see
  // Folding). Returns an epilogue that applies `previous` and then this layer.
  virtual op::Epilogue FoldInto(const ForwardContext& /*context*/,
                                const op::Epilogue& previous) const {
    return previous;
  }
};

struct LayerEntry {
  std::unique_ptr<Layer> (*create)();
  std::string_view help;     // One line.
  std::string_view example;  // `layer { ... }` blocks, which the tests run on each back end.
  LayerTraits traits = {};
};

using LayerRegistry = Registry<LayerEntry>;

// This is not inline, so that a plugin built with hidden symbols does not get its own registry.
bool RegisterLayer(const char* type, const LayerEntry& entry);

template <typename LayerClass>
std::unique_ptr<Layer> CreateLayer() {
  return std::make_unique<LayerClass>();
}

}  // namespace paddle_lite

#define REGISTER_LAYER(type, LayerClass, help, example)                                           \
  [[maybe_unused]] static const bool paddle_lite_registered_##type = /* NOLINT */                 \
      ::paddle_lite::RegisterLayer(#type, {::paddle_lite::CreateLayer<LayerClass>, help, example, \
                                           LayerClass::kLayerTraits})
