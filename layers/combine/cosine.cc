#include <array>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class CosineLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    const ArgumentType& input = setup.CommonInput();
    setup.SetOutput(input.FloatsOf({1}));
    for (const int i : {0, 1}) {
      units_[i] = setup.AddBuffer({Lifetime::kKept, input.width()});
      norms_[i] = setup.AddBuffer({Lifetime::kKept});
    }
    dunit_ = setup.AddBuffer({Lifetime::kBackward, input.width()});
  }

  void Forward(const ForwardContext& context) const override {
    for (const int i : {0, 1}) {
      context.Run(op::L2Normalize{.x = context.input(i),
                                  .epsilon = kLeastNorm * kLeastNorm,
                                  .y = context.buffer(units_[i]),
                                  .norms = context.buffer(norms_[i])});
    }
    context.Run(op::RowDot{context.buffer(units_[0]), context.buffer(units_[1]), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dunit = context.buffer(dunit_);
    for (const int i : {0, 1}) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Multiply{context.buffer(units_[1 - i]), context.output_gradient(), dunit});
        context.Run(op::L2NormalizeBackward{context.buffer(units_[i]), context.buffer(norms_[i]),
                                            dunit, dx});
      }
    }
  }

 private:
  static constexpr float kLeastNorm = 1e-8F;  // PyTorch's eps.

  std::array<BufferId, 2> units_{};
  std::array<BufferId, 2> norms_{};
  BufferId dunit_{};
};

REGISTER_LAYER(cosine, CosineLayer,
               "The cosine of the angle between two inputs, for each sample or step.", R"(
layer { name: "a" type: "data" data { shape: 5 } }
layer { name: "b" type: "data" data { shape: 5 } }
layer { name: "y" type: "cosine" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
