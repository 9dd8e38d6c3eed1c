// cosine: y = sum(a * b) / (max(|a|, eps) * max(|b|, eps)), like F.cosine_similarity.
// a and b have any one shape, and y is [1].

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
      normalized_[i] = setup.AddBuffer({Lifetime::kKept, input.width()});
      norms_[i] = setup.AddBuffer({Lifetime::kKept});
    }
    dnormalized_ = setup.AddBuffer({Lifetime::kBackward, input.width()});
  }

  void Forward(const ForwardContext& context) const override {
    for (const int i : {0, 1}) {
      context.Run(op::L2Normalize{.x = context.input(i),
                                  .epsilon = kMinNorm * kMinNorm,
                                  .y = context.buffer(normalized_[i]),
                                  .norms = context.buffer(norms_[i])});
    }
    context.Run(op::RowDot{context.buffer(normalized_[0]), context.buffer(normalized_[1]),
                           context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dnormalized = context.buffer(dnormalized_);
    for (const int i : {0, 1}) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Multiply{context.buffer(normalized_[1 - i]), context.output_gradient(),
                                 dnormalized});
        context.Run(op::L2NormalizeBackward{context.buffer(normalized_[i]),
                                            context.buffer(norms_[i]), dnormalized, dx});
      }
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    const auto normalize = [&](int input) {
      return onnx::DivideByNorm(context.writer(), context.FlatInput(input), 1, kMinNorm * kMinNorm);
    };
    const onnx::Value first = normalize(0);
    return onnx::DotOfRows(context.writer(), first, normalize(1));
  }

 private:
  static constexpr float kMinNorm = 1e-8F;  // PyTorch's eps.

  std::array<BufferId, 2> normalized_{};
  std::array<BufferId, 2> norms_{};
  BufferId dnormalized_{};
};

REGISTER_LAYER(cosine, CosineLayer,
               "The cosine of the angle between two inputs, for each sample or step.", R"(
layer { name: "a" type: "data" data { shape: 5 } }
layer { name: "b" type: "data" data { shape: 5 } }
layer { name: "y" type: "cosine" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
