// rotary: rotary position embeddings (RoPE), for the queries and keys of attention. In each head of
// step t, the values i and i + head_size / 2 are a point that is turned by t * frequency[i]
// radians.
//
//   frequency[i] = theta^(-2 i / head_size), before scaling
//
// x, y: sequences of any one shape, whose size is a multiple of head_size.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

// Frequencies are computed in float and in transformers' order, because one unit in the last place
// becomes a visible angle after thousands of steps.
float Llama3Frequency(const RotaryConfig& config, float frequency) {
  const auto factor = static_cast<float>(config.factor());
  const float wavelength = 1 / frequency * static_cast<float>(kFullTurn);
  const float turns = 1 / wavelength * static_cast<float>(config.original_max_length());
  const float unscaled_share =
      (turns - static_cast<float>(config.low_freq_factor())) /
      static_cast<float>(config.high_freq_factor() - config.low_freq_factor());
  const float share = std::clamp(unscaled_share, 0.0F, 1.0F);
  return (1 - share) * frequency / factor + share * frequency;
}

// `period` is the number of steps in which the unscaled pair turns by one radian.
float YarnFrequency(const RotaryConfig& config, int64_t pair, float period) {
  const auto pair_that_turns = [&](double times) {
    return config.head_size() * std::log(config.original_max_length() / (times * kFullTurn)) /
           (2 * std::log(config.theta()));
  };
  double first = pair_that_turns(config.beta_fast());
  double last = pair_that_turns(config.beta_slow());
  first = std::max(config.truncate() ? std::floor(first) : first, 0.0);
  last = std::min(config.truncate() ? std::ceil(last) : last, config.head_size() - 1.0);
  const auto width = static_cast<float>(last == first ? 0.001 : last - first);
  const float unscaled_share =
      1 - std::clamp((static_cast<float>(pair) - static_cast<float>(first)) / width, 0.0F, 1.0F);
  return 1 / (static_cast<float>(config.factor()) * period) * (1 - unscaled_share) +
         1 / period * unscaled_share;
}

float RotaryFrequency(const RotaryConfig& config, int64_t pair) {
  const float exponent = static_cast<float>(2 * pair) / static_cast<float>(config.head_size());
  const auto period = static_cast<float>(std::pow(config.theta(), static_cast<double>(exponent)));
  switch (config.scaling()) {
    case RotaryConfig::LINEAR:
      return 1 / period / static_cast<float>(config.factor());
    case RotaryConfig::LLAMA3:
      return Llama3Frequency(config, 1 / period);
    case RotaryConfig::YARN:
      return YarnFrequency(config, pair, period);
    case RotaryConfig::NONE:
      break;
  }
  return 1 / period;
}

// The options of a scaling that is not chosen are ignored, so that one block can serve every model.
void CheckRotaryScaling(const RotaryConfig& config) {
  const auto check_above = [](const std::string& option, double value, double bound) {
    CheckedOption("rotary." + option, value, value > bound && value < 1e30,
                  fmt::format("above {}", bound));
  };
  check_above("theta", config.theta(), 1);
  if (config.scaling() == RotaryConfig::NONE) return;
  CheckedOption("rotary.factor", config.factor(), config.factor() >= 1 && config.factor() < 1e30,
                "at least 1");
  if (config.scaling() == RotaryConfig::LINEAR) return;
  check_above("original_max_length", config.original_max_length(), 0);
  if (config.scaling() == RotaryConfig::LLAMA3) {
    check_above("low_freq_factor", config.low_freq_factor(), 0);
    check_above("high_freq_factor", config.high_freq_factor(), config.low_freq_factor());
    return;
  }
  check_above("beta_slow", config.beta_slow(), 0);
  check_above("beta_fast", config.beta_fast(), 0);
  if (config.has_attention_factor()) check_above("attention_factor", config.attention_factor(), 0);
}

class RotaryLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    const RotaryConfig& config = setup.config().rotary();
    RequireOption(config.has_head_size(), "rotary",
                  "expected the size of an attention head, such as `rotary {{ head_size: 64 }}`");
    head_size_ = config.head_size();
    RequireOption(head_size_ > 0 && head_size_ % 2 == 0 && input.width() % head_size_ == 0,
                  "rotary.head_size",
                  "head_size should be even and divide the input's size, got {}, and {}",
                  head_size_, setup.DescribeInput(0));
    CheckRotaryScaling(config);
    if (config.scaling() == RotaryConfig::YARN) {
      scale_ =
          static_cast<float>(config.has_attention_factor() ? config.attention_factor()
                                                           : 1 + 0.1 * std::log(config.factor()));
    }
    setup.SetOutput(input);
    setup.DeclareReceptiveField({.ragged = true});
    const auto compute = [config](const InitContext& init) {
      std::vector<float> frequencies(init.value.size());
      for (int64_t pair = 0; pair < std::ssize(frequencies); ++pair)
        frequencies[pair] = RotaryFrequency(config, pair);
      init.backend.Upload(frequencies, init.value);
    };
    frequencies_ = setup.AddConstant("frequencies", {head_size_ / 2}, compute);
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Rotate{.sequences = context.sequences(0),
                           .frequencies = context.parameter(frequencies_),
                           .scale = scale_,
                           .x = context.input(0),
                           .y = context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::Rotate{.sequences = context.sequences(0),
                           .frequencies = context.parameter(frequencies_),
                           .scale = scale_,
                           .inverse = true,
                           .x = context.output_gradient(),
                           .y = context.ClaimInputGradient(0)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value positions =
        context.steps(0).MapGroupsToOne([&](const onnx::PaddedGroup& group) {
          return w.Cast(group.Positions(), onnx::Type::kFloat);
        });
    const onnx::Value angles =
        w.Op("Mul", {w.Reshape(positions, {-1, 1, 1}), context.parameter(frequencies_)});
    const onnx::Value cosine = w.Op("Mul", {w.Op("Cos", {angles}), w.Float(scale_)});
    const onnx::Value sine = w.Op("Mul", {w.Op("Sin", {angles}), w.Float(scale_)});
    const int64_t heads = context.input_type(0).width() / head_size_;
    const std::vector<onnx::Value> halves = w.OpWithOutputs(
        2, "Split", {w.Reshape(context.input(0), {-1, heads, head_size_})}, {{"axis", 2}});
    const onnx::Value first =
        w.Op("Sub", {w.Op("Mul", {halves[0], cosine}), w.Op("Mul", {halves[1], sine})});
    const onnx::Value second =
        w.Op("Add", {w.Op("Mul", {halves[1], cosine}), w.Op("Mul", {halves[0], sine})});
    return context.ReshapeToOutput(w.Op("Concat", {first, second}, {{"axis", 2}}));
  }

 private:
  int64_t head_size_ = 0;
  float scale_ = 1;
  ParameterId frequencies_{};
};

REGISTER_LAYER(rotary, RotaryLayer, "Rotary position embeddings (RoPE), for queries and keys.", R"(
layer { name: "x" type: "data" data { shape: 8 sequence: true } }
layer { name: "y" type: "rotary" input: "x" rotary { head_size: 4 } }
layer { name: "z" type: "rotary" input: "x"
        rotary { head_size: 8 theta: 100 scaling: YARN factor: 4 original_max_length: 32 } }
)");

}  // namespace
}  // namespace paddle_lite
