// sequence_pool: y is the mean, sum or maximum of a sequence's steps, or its first or last step. An
// empty sequence gives zeros. The first `skip` steps are left out.
//
// x: a sequence of any shape.  y: that shape, once for each sample.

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
  static constexpr LayerTraits kLayerTraits = {.pools_steps = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    pooling_ = static_cast<StepPooling>(setup.config().sequence_pool().type());
    skip_ = NonNegativeOption("sequence_pool.skip", setup.config().sequence_pool().skip());
    setup.SetOutput({input.shape});
    setup.DeclareReceptiveField({.later_steps = true});
    if (pooling_ == StepPooling::kMax)
      argmax_ = setup.AddBuffer({.cols = input.width(), .dtype = DType::kInt32});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::PoolSteps{context.sequences(0), pooling_, context.input(0), context.output(),
                              context.buffer(argmax_), skip_});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::PoolStepsBackward{context.sequences(0), pooling_, context.buffer(argmax_),
                                      context.output_gradient(), context.ClaimInputGradient(0),
                                      skip_});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const Pooling reduction = pooling_ == StepPooling::kMean  ? Pooling::kMean
                              : pooling_ == StepPooling::kMax ? Pooling::kMax
                                                              : Pooling::kSum;
    const onnx::Value x = context.FlatInput(0);
    return context.ReshapeToOutput(
        context.steps(0).MapGroupsToOne([&](const onnx::PaddedGroup& group) {
          const onnx::Value padded = group.Pad(x);
          return onnx::MaskedReduce(w, reduction, padded, OnnxMask(w, group));
        }));
  }

 private:
  // [samples, longest]: true for the steps that are pooled.
  onnx::Value OnnxMask(onnx::GraphWriter& w, const onnx::PaddedGroup& group) const {
    onnx::Value mask = group.mask();
    if (skip_ > 0) mask = w.Op("And", {mask, w.Op("Greater", {group.times(), w.Int(skip_ - 1)})});
    if (pooling_ != StepPooling::kFirst && pooling_ != StepPooling::kLast) return mask;
    const onnx::Value time = pooling_ == StepPooling::kFirst
                                 ? w.Int(skip_)
                                 : w.Op("Sub", {w.Reshape(group.lengths(), {-1, 1}), w.Int(1)});
    return w.Op("And", {mask, w.Op("Equal", {group.times(), time})});
  }

  StepPooling pooling_ = StepPooling::kMean;
  int32_t skip_ = 0;
  BufferId argmax_ = BufferId::kAbsent;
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
