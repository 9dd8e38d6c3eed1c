// column_embedding: y[c] = x[c] weight[c]^T + bias[c], a linear layer of its own for each column c
// of a table. On a `binned` data layer, this is the piecewise-linear embedding of Gorishniy et al.
//
// x: [columns, inputs].  weight: [columns, size, inputs].  bias, y: [columns, size].

#include <cmath>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

// A `binned` layer's first inputs are a number's value and its rank. The weights of its bins start
// at zero, so that an embedding starts smooth and bends only as far as the data asks.
Initializer InitFirstInputs(int64_t inputs, float bound) {
  constexpr int64_t kSmoothInputs = 2;
  return [=](const InitContext& init) {
    InitUniform(bound)(init);
    if (inputs <= kSmoothInputs) return;
    init.backend.Run(
        op::Fill{0, init.value.InRowsOf(inputs).Columns(kSmoothInputs, inputs - kSmoothInputs)});
  };
}

class ColumnEmbeddingLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.FloatInput(0);
    RequireOption(input.shape.size() == 2, "input",
                  "expected a row of values for each column, as a `binned` block gives, but {}",
                  setup.DescribeInput(0));
    columns_ = input.shape[0];
    inputs_ = input.shape[1];
    size_ = setup.TakeSize();
    setup.SetOutput(input.FloatsOf({columns_, size_}));
    setup.KeepInput(0);
    const float bound = 2 / std::sqrt(static_cast<float>(size_));
    weight_ =
        setup.AddParameter({"weight", {columns_, size_, inputs_}, InitFirstInputs(inputs_, bound)});
    bias_ = setup.AddBias({"bias", {columns_, size_}, InitUniform(bound)});
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix bias = context.parameter(bias_);
    for (int64_t column = 0; column < columns_; ++column) {
      context.Run(op::Gemm{.a = InputOf(context.input(0), column),
                           .b = WeightOf(context.parameter(weight_), column),
                           .transpose_b = true,
                           .c = OutputOf(context.output(), column),
                           .epilogue = {.bias = bias ? bias.Rows(column, 1) : bias},
                           .constant_b = !context.IsBeingTrained(weight_)});
    }
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix& dy = context.output_gradient();
    context.Run(
        op::EpilogueBackward{.dy = dy, .dbias = context.ClaimGradient(bias_).InRowsOf(dy.cols())});
    const Destination dweight = context.ClaimGradient(weight_);
    const Destination dx = context.ClaimInputGradient(0);
    for (int64_t column = 0; dweight && column < columns_; ++column) {
      context.Run(op::Gemm{.a = OutputOf(dy, column),
                           .transpose_a = true,
                           .b = InputOf(context.input(0), column),
                           .c = {WeightOf(dweight, column), dweight.mode()}});
    }
    for (int64_t column = 0; dx && column < columns_; ++column) {
      context.Run(op::Gemm{.a = OutputOf(dy, column),
                           .b = WeightOf(context.parameter(weight_), column),
                           .c = {InputOf(dx, column), dx.mode()}});
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value by_column =
        w.Op("MatMul", {context.parameter(weight_), w.Transpose(context.input(0), {1, 2, 0})});
    const onnx::Value y = w.Transpose(by_column, {2, 0, 1});
    return bias_ == ParameterId::kAbsent ? y : w.Op("Add", {y, context.parameter(bias_)});
  }

 private:
  Matrix InputOf(const Matrix& x, int64_t column) const {
    return x.Columns(column * inputs_, inputs_);
  }
  Matrix OutputOf(const Matrix& y, int64_t column) const {
    return y.Columns(column * size_, size_);
  }
  Matrix WeightOf(const Matrix& weight, int64_t column) const {
    return weight.Rows(column, 1).InRowsOf(inputs_);
  }

  int64_t columns_ = 0;
  int64_t inputs_ = 0;
  int64_t size_ = 0;
  ParameterId weight_{};
  ParameterId bias_ = ParameterId::kAbsent;
};

REGISTER_LAYER(column_embedding, ColumnEmbeddingLayer,
               "Embeds each number of a table, with a linear layer of its own.", R"(
layer { name: "x" type: "data" data { shape: [3, 5] } }
layer { name: "y" type: "column_embedding" input: "x" size: 4 }
)");

}  // namespace
}  // namespace paddle_lite
