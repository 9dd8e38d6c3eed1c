// position: y[i] = x[i] + weight[i + offset] for step i of each sequence. These are absolute
// position embeddings, either learned or sinusoidal.
//
// x, y: sequences of any one shape, of `size` values.  weight: [max_length + offset, size].

#include <cmath>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

// The encoding of Vaswani et al. (2017): sines in the even columns and cosines in the odd ones.
void InitSinusoids(const InitContext& init) {
  const int64_t cols = init.value.cols();
  std::vector<float> values(init.value.size());
  for (int64_t at = 0; at < std::ssize(values); ++at) {
    const auto [position, col] = std::div(at, cols);
    const double angle =
        static_cast<double>(position) /
        std::pow(1e4, static_cast<double>(col - col % 2) / static_cast<double>(cols));
    values[at] = static_cast<float>(col % 2 == 0 ? std::sin(angle) : std::cos(angle));
  }
  init.backend.Upload(values, init.value);
}

class PositionLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    const PositionConfig& config = setup.config().position();
    RequireOption(
        config.has_max_length(), "position",
        "expected the greatest length of a sequence, such as `position {{ max_length: 256 }}`");
    max_length_ = PositiveOption("position.max_length", config.max_length());
    offset_ = NonNegativeOption("position.offset", config.offset());
    const float deviation = NonNegativeOption("position.init_std", config.init_std());
    RequireOption(!config.sinusoidal() || !config.has_init_std(), "position.init_std",
                  "sinusoids are not learned, so init_std does not apply");
    setup.SetOutput(input);
    setup.DeclareReceptiveField({.max_steps = max_length_, .ragged = true});
    table_ = setup.AddParameter(
        {.name = "weight",
         .shape = {max_length_ + offset_, input.width()},
         .initializer = config.sinusoidal() ? InitSinusoids : InitNormal(deviation),
         .constant = config.sinusoidal()});
  }

  void Forward(const ForwardContext& context) const override {
    const Sequences sequences = context.sequences(0);
    const Matrix table = context.parameter(table_).Rows(offset_, max_length_);
    for (int64_t i = 0; i < sequences.count(); ++i) {
      const int64_t length = sequences.host_offsets[i + 1] - sequences.host_offsets[i];
      Require(length <= table.rows(),
              "sample {}: expected at most {} steps, as max_length says, got {}", i, table.rows(),
              length);
    }
    context.Run(op::AddPositions{sequences, context.input(0), table, context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix& dy = context.output_gradient();
    if (const Destination dtable = context.ClaimGradient(table_)) {
      if (offset_ > 0 && !dtable.adds()) context.Run(op::Fill{0, dtable.Rows(0, offset_)});
      context.Run(op::SumByPosition{
          context.sequences(0), dy, {dtable.Rows(offset_, max_length_), dtable.mode()}});
    }
    if (const Destination dx = context.ClaimInputGradient(0)) context.Run(op::Copy{dy, dx});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value table = context.parameter(table_);
    const onnx::Value vectors =
        context.steps(0).MapGroupsToOne([&](const onnx::PaddedGroup& group) {
          return w.Op("Gather", {table, w.Op("Add", {group.Positions(), w.Int(offset_)})});
        });
    return w.Op("Add", {context.input(0), context.ReshapeToOutput(vectors)});
  }

 private:
  int64_t max_length_ = 0;
  int64_t offset_ = 0;
  ParameterId table_{};
};

REGISTER_LAYER(position, PositionLayer, "Adds a position embedding to each step of a sequence.",
               R"(
layer { name: "x" type: "data" data { shape: 4 sequence: true } }
layer { name: "y" type: "position" input: "x" position { max_length: 32 } }
layer { name: "z" type: "position" input: "x" position { max_length: 32 offset: 2 } }
)");

}  // namespace
}  // namespace paddle_lite
