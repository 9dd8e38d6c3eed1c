// All that the author of a layer includes. docs/adding-a-layer.md walks through one.
#pragma once

#include <memory>
#include <string_view>

#include "layers/context.h"
#include "layers/registry.h"
#include "layers/setup.h"
#include "layers/traits.h"

namespace paddle_lite {

// A layer owns no memory and names no device: it declares what it needs once, and then calls
// Matrix operations on what its contexts give it. So many threads can run one layer at once.
class Layer {
 public:
  // A subclass hides this with its own if it is, for example, a loss that has a target.
  static constexpr LayerTraits kLayerTraits = {};

  virtual ~Layer() = default;

  // Checks the config and the inputs, and declares the output, the parameters and the buffers.
  virtual void Setup(LayerSetup& setup) = 0;

  virtual void Forward(const ForwardContext& context) const = 0;

  // Writes each gradient that is wanted. It is called only if one is, and the output is floats.
  virtual void Backward(const BackwardContext& /*context*/) const {}

  // Whether the output is just the input's values. The two then share memory, and nothing is run.
  virtual bool PassesThrough(bool /*training*/) const { return false; }

  // For a layer that declares Folding::kJoinsPrevious, and in place of its Forward: the epilogue
  // that does what `previous` does and then what this layer does.
  virtual op::Epilogue FoldInto(const ForwardContext& /*context*/,
                                const op::Epilogue& previous) const {
    return previous;
  }
};

struct LayerEntry {
  std::unique_ptr<Layer> (*create)();
  std::string_view help;     // One line.
  std::string_view example;  // `layer { ... }` blocks. The tests run each, in every way they can.
  LayerTraits traits = {};
};

using LayerRegistry = Registry<LayerEntry>;

// Not inline, so that a plugin built with hidden symbols does not get a registry of its own.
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
