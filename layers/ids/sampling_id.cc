// sampling_id: samples an index along the last axis, like torch.multinomial, after applying
// `temperature`, `top_k` and `top_p`.
//
// x: [..., choices], non-negative weights.  y: [...], ids from 0 to choices - 1.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class SamplingIdLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.samples_ids = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const SamplingIdConfig& config = setup.config().sampling_id();
    options_ = {config.temperature(), config.top_k(), config.top_p()};
    const auto [temperature, top_k, top_p] = options_;
    NonNegativeOption("sampling_id.temperature", temperature);
    NonNegativeOption("sampling_id.top_k", top_k);
    CheckedOption("sampling_id.top_p", top_p, top_p > 0 && top_p <= 1, "above 0 and at most 1");

    ArgumentType output = setup.FloatInput(0);
    choices_ = output.last_axis();
    RequireOption(choices_ <= INT32_MAX, "input", "too many ids to choose from: {}",
                  setup.DescribeInput(0));
    output.ids = {0, static_cast<int32_t>(choices_)};
    if (!output.shape.empty()) output.shape.pop_back();
    setup.SetOutput(output);
  }

  void Forward(const ForwardContext& context) const override {
    RandomStream random = context.random();
    random.first_row *= context.output().cols();
    context.Run(op::SampleIds{.random = random,
                              .options = options_,
                              .weights = context.input(0).InRowsOf(choices_),
                              .ids = context.output().InRowsOf(1)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& /*context*/) const override {
    Fail(
        "ONNX cannot reproduce this layer's random sampling; export the layers up to its input "
        "(--layers)");
  }

 private:
  SamplingOptions options_;
  int64_t choices_ = 0;
};

REGISTER_LAYER(sampling_id, SamplingIdLayer,
               "Draws an id in proportion to the weights along the last axis.", R"(
layer { name: "logits" type: "data" data { shape: 6 } }
layer { name: "probabilities" type: "softmax" input: "logits" }
layer { name: "id" type: "sampling_id" input: "probabilities" sampling_id { top_k: 4 } }
)");

}  // namespace
}  // namespace paddle_lite
