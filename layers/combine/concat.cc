// concat: y = torch.cat(inputs, axis). The inputs' shapes may differ only along that axis.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class ConcatLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectAtLeastInputs(2);
    const int axis = setup.ResolveAxis("concat.axis", setup.config().concat().axis()) - 1;
    RequireOption(axis >= 0, "concat.axis", "cannot join along the batch, which is axis 0");
    axis_ = axis + 1;
    ArgumentType output = setup.FloatInput(0);
    int64_t joined = 0;
    for (int i = 0; i < setup.input_count(); ++i) {
      const ArgumentType& input = setup.FloatInput(i);
      if (input.shape.size() == output.shape.size()) output.shape[axis] = input.shape[axis];
      RequireOption(input == output, "", "inputs may differ only along axis {}: {}, {}", axis + 1,
                    setup.DescribeInput(0), setup.DescribeInput(i));
      joined += input.shape[axis];
      parts_.push_back({cols_, ElementCount(std::span(input.shape).subspan(axis))});
      cols_ += parts_.back().cols;
    }
    output.shape[axis] = joined;
    setup.SetOutput(output);
  }

  void Forward(const ForwardContext& context) const override {
    for (int i = 0; i < context.input_count(); ++i) {
      context.Run(op::Copy{context.input(i).InRowsOf(parts_[i].cols), PartOf(context.output(), i)});
    }
  }

  void Backward(const BackwardContext& context) const override {
    for (int i = 0; i < context.input_count(); ++i) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Copy{PartOf(context.output_gradient(), i), dx.InRowsOf(parts_[i].cols)});
      }
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return context.writer().Op("Concat", context.inputs(), {{"axis", axis_}});
  }

 private:
  // With the output viewed as rows that span the axis and all later axes, each input is a range of
  // columns.
  struct Part {
    int64_t first;
    int64_t cols;
  };

  Matrix PartOf(const Matrix& whole, int input) const {
    return whole.InRowsOf(cols_).Columns(parts_[input].first, parts_[input].cols);
  }

  std::vector<Part> parts_;
  int64_t cols_ = 0;
  int64_t axis_ = 0;  // The batch is axis 0.
};

REGISTER_LAYER(concat, ConcatLayer, "Joins two or more inputs along one axis.", R"(
layer { name: "a" type: "data" data { shape: [2, 3] } }
layer { name: "b" type: "data" data { shape: [2, 4] } }
layer { name: "y" type: "concat" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
