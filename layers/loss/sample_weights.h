#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// A loss's optional third input: a weight for each row. The loss is then the weighted mean. The
// weights count as constants, so their gradient is zero.
class SampleWeights {
 public:
  // Checks that there are two inputs, or three.
  void Setup(LayerSetup& setup) {
    is_present_ = setup.input_count() == kInput + 1;
    if (!is_present_) return setup.ExpectInputs(kInput);
    const ArgumentType& weights = setup.FloatInput(kInput);
    RequireOption(weights.width() == 1 && weights.sequence == setup.Input(0).sequence, "input[2]",
                  "expected one weight for each {}, but {}",
                  setup.Input(0).sequence ? "step" : "sample", setup.DescribeInput(kInput));
  }

  bool is_present() const { return is_present_; }
  // One column. It is absent if there are no weights.
  Matrix values(const ForwardContext& context) const {
    return is_present_ ? context.input(kInput) : Matrix();
  }

  // Multiplies each row by its weight, in place. `rows` may be absent.
  void Apply(const ForwardContext& context, const Matrix& rows) const {
    if (is_present_ && rows) context.Run(op::Multiply{rows, values(context), rows});
  }

  void Backward(const BackwardContext& context) const {
    if (!is_present_) return;
    const Destination dweights = context.ClaimInputGradient(kInput);
    if (dweights && !dweights.adds()) context.Run(op::Fill{0, dweights});
  }

 private:
  static constexpr int kInput = 2;

  bool is_present_ = false;
};

}  // namespace paddle_lite
