#include "layers/layer.h"

namespace paddle_lite {
namespace {

static_assert(static_cast<int>(StepPooling::kMean) == SequencePoolConfig::MEAN &&
              static_cast<int>(StepPooling::kSum) == SequencePoolConfig::SUM &&
              static_cast<int>(StepPooling::kMax) == SequencePoolConfig::MAX &&
              static_cast<int>(StepPooling::kFirst) == SequencePoolConfig::FIRST &&
              static_cast<int>(StepPooling::kLast) == SequencePoolConfig::LAST);

class SequencePoolLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    pooling_ = static_cast<StepPooling>(setup.config().sequence_pool().type());
    setup.SetOutput({input.shape});
    setup.DeclareReach({.later_steps = true});
    if (pooling_ == StepPooling::kMax)
      winners_ = setup.AddBuffer({.cols = input.width(), .dtype = DType::kInt32});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::PoolSteps{context.sequences(0), pooling_, context.input(0), context.output(),
                              context.buffer(winners_)});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::PoolStepsBackward{context.sequences(0), pooling_, context.buffer(winners_),
                                      context.output_gradient(), context.ClaimInputGradient(0)});
  }

 private:
  StepPooling pooling_ = StepPooling::kMean;
  BufferId winners_ = BufferId::kAbsent;
};

REGISTER_LAYER(
    sequence_pool, SequencePoolLayer,
    "One vector for a whole sequence: its steps' mean, sum or maximum, or the first or last.", R"(
layer { name: "x" type: "data" data { shape: 3 sequence: true } }
layer { name: "mean" type: "sequence_pool" input: "x" }
layer { name: "largest" type: "sequence_pool" input: "x" sequence_pool { type: MAX } }
)");

}  // namespace
}  // namespace paddle_lite
