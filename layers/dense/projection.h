#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// y = x weight^T + bias, as one part of a layer.
struct Projection {
  ParameterId weight{};
  ParameterId bias = ParameterId::kAbsent;

  void Forward(const LayerContext& context, const Matrix& x, const Matrix& y) const {
    context.Run(op::Gemm{.a = x,
                         .b = context.parameter(weight),
                         .transpose_b = true,
                         .c = y,
                         .epilogue = {.bias = context.parameter(bias)}});
  }

  // Writes the parameters' gradients, and `dx` if it is present.
  void Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                const Destination& dx) const {
    context.Run(op::EpilogueBackward{.dy = dy, .dbias = context.ClaimGradient(bias)});
    if (const Destination dweight = context.ClaimGradient(weight)) {
      context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = x, .c = dweight});
    }
    if (dx) context.Run(op::Gemm{.a = dy, .b = context.parameter(weight), .c = dx});
  }
};

}  // namespace paddle_lite
