// identity: y is x, without a copy. An expanded block or repeat ends with one, which gives its
// result the name that the config wrote.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class IdentityLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.Input(0));
  }

  bool PassesThrough(bool /*training*/) const override { return true; }
  void Forward(const ForwardContext& /*context*/) const override {}
};

REGISTER_LAYER(identity, IdentityLayer, "Gives its input under another name, without a copy.", R"(
layer { name: "x" type: "data" data { shape: 3 } }
layer { name: "y" type: "identity" input: "x" }
)");

}  // namespace
}  // namespace paddle_lite
