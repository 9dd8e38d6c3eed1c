#include "paddle_lite/network/gradient_check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "layers/layer.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

enum class Slip : uint8_t { kNone, kForgetsGain, kOverwrites, kWritesNothing, kKeepsNothing };

// y = x * gain, with one of the mistakes that an author of a layer might make.
template <Slip kSlip>
class GainLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.SetOutput(setup.FloatInput(0));
    if (kSlip != Slip::kKeepsNothing) setup.KeepInput(0);
    gain_ = setup.AddParameter({"weight", {setup.Input(0).width()}, InitConstant(1)});
    product_ = setup.AddBuffer({Lifetime::kBackward, setup.Input(0).width()});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Multiply{context.input(0), context.parameter(gain_), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    if (kSlip == Slip::kWritesNothing) return;
    const Matrix& dy = context.output_gradient();
    const Destination dx = context.ClaimInputGradient(0);
    if (kSlip == Slip::kForgetsGain) {
      context.Run(op::Copy{dy, dx});
    } else {
      context.Run(op::Multiply{dy, context.parameter(gain_),
                               kSlip == Slip::kOverwrites ? Destination(Matrix(dx)) : dx});
    }
    context.Run(op::Multiply{dy, context.input(0), context.buffer(product_)});
    context.Run(op::EpilogueBackward{.dy = context.buffer(product_),
                                     .dbias = context.ClaimGradient(gain_)});
  }

 private:
  ParameterId gain_{};
  BufferId product_{};
};

// The names of the gradients that fail the check.
template <Slip kSlip>
std::vector<std::string> WrongGradients() {
  const std::string type = fmt::format("gain_with_slip_{}", static_cast<int>(kSlip));
  [[maybe_unused]] static const bool kAdded =
      LayerRegistry::Get().Add(type, {CreateLayer<GainLayer<kSlip>>});
  const Config config = Config::Parse(R"(model {
    layer { name: "x" type: "data" data { shape: 4 } }
    layer { name: "y" type: ")" + type +
                                      R"(" input: "x" }
    layer { name: "z" type: "tanh" input: "x" }
  })");
  std::vector<std::string> wrong;
  for (const GradientCheck& check : CheckGradients(config)) {
    if (!check.passed) wrong.push_back(check.name);
  }
  return wrong;
}

TEST(GradientCheckTest, PassesARightBackward) {
  EXPECT_THAT(WrongGradients<Slip::kNone>(), testing::IsEmpty());
}

TEST(GradientCheckTest, CatchesAForgottenGainThatStartsAtOne) {
  EXPECT_THAT(WrongGradients<Slip::kForgetsGain>(), testing::ElementsAre("x"));
}

TEST(GradientCheckTest, CatchesOverwritingInPlaceOfAdding) {
  EXPECT_THAT(WrongGradients<Slip::kOverwrites>(), testing::ElementsAre("x"));
}

TEST(GradientCheckTest, CatchesAGradientThatIsNotWritten) {
  EXPECT_THAT(ErrorOf(WrongGradients<Slip::kWritesNothing>),
              testing::EndsWith("Backward did not write the gradient of a parameter"));
}

TEST(GradientCheckTest, CatchesReadingWhatWasNotKept) {
  EXPECT_THAT(ErrorOf(WrongGradients<Slip::kKeepsNothing>),
              testing::EndsWith("Backward reads input 0, so Setup should call KeepInput(0)"));
}

}  // namespace
}  // namespace paddle_lite
