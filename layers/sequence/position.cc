#include <cmath>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

// As in Vaswani et al.: a sine and a cosine side by side, for each of many wavelengths.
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
    RequireOption(config.has_max_length(), "position",
                  "expected the most steps that a sequence may have, such as `position {{ "
                  "max_length: 256 }}`");
    const int64_t longest = CheckedOption("position.max_length", config.max_length(),
                                          config.max_length() > 0, "above 0");
    const float deviation = config.init_std();
    CheckedOption("position.init_std", deviation, deviation >= 0 && std::isfinite(deviation),
                  "at least 0");
    RequireOption(!config.sinusoidal() || !config.has_init_std(), "position.init_std",
                  "sinusoids are not learned, so init_std does not apply");
    setup.SetOutput(input);
    setup.DeclareReach({.most_steps = longest});
    table_ = setup.AddParameter(
        {.name = "weight",
         .shape = {longest, input.width()},
         .initializer = config.sinusoidal() ? InitSinusoids : InitNormal(deviation),
         .constant = config.sinusoidal()});
  }

  void Forward(const ForwardContext& context) const override {
    const Sequences sequences = context.sequences(0);
    const Matrix table = context.parameter(table_);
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
    if (const Destination dtable = context.ClaimGradient(table_))
      context.Run(op::SumByPosition{context.sequences(0), dy, dtable});
    if (const Destination dx = context.ClaimInputGradient(0)) context.Run(op::Copy{dy, dx});
  }

 private:
  ParameterId table_{};
};

REGISTER_LAYER(position, PositionLayer, "Adds to each step a vector for its place in the sequence.",
               R"(
layer { name: "x" type: "data" data { shape: 4 sequence: true } }
layer { name: "y" type: "position" input: "x" position { max_length: 32 } }
)");

}  // namespace
}  // namespace paddle_lite
