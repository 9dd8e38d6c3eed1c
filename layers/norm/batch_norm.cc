// batch_norm: y = activation((x - mean) / sqrt(variance + epsilon) * weight + bias) for each
// channel, like nn.BatchNorm1d and nn.BatchNorm2d. Training uses the mean and variance of the batch
// (of all ranks, like nn.SyncBatchNorm), and prediction the running ones. It computes in NHWC
// layout.
//
// x, y: [channels, ...].  weight, bias, running_mean, running_var: [channels].

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class BatchNormLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.FloatInput(0);
    const BatchNormConfig& config = setup.config().batch_norm();
    epsilon_ =
        CheckedOption("batch_norm.epsilon", config.epsilon(), config.epsilon() > 0, "above 0");
    momentum_ = config.momentum();
    CheckedOption("batch_norm.momentum", momentum_, momentum_ >= 0 && momentum_ <= 1, "0 to 1");
    channels_ = input.shape.empty() ? 1 : input.shape[0];
    activation_ = setup.TakeActivation();
    setup.SetOutput(input);
    setup.DeclareMemoryFormat(MemoryFormat::kChannelsLast);
    setup.DeclareFolding(Folding::kJoinsPrevious);
    setup.KeepInput(0);

    gain_ = setup.AddParameter({"weight", {channels_}, InitConstant(1)});
    bias_ = setup.AddBias({"bias", {channels_}, InitConstant(0)});
    const auto add_statistic = [&](const char* name, float initial) {
      return setup.AddParameter({.name = name,
                                 .shape = {channels_},
                                 .initializer = InitConstant(initial),
                                 .statistic = true});
    };
    running_mean_ = add_statistic("running_mean", 0);
    running_variance_ = add_statistic("running_var", 1);
    sums_ = setup.AddBuffer({Lifetime::kKept, channels_, op::kChannelSumRows, DType::kFloat64});
    gradient_sums_ =
        setup.AddBuffer({Lifetime::kBackward, channels_, op::kChannelSumRows, DType::kFloat64});
    mean_and_rstd_ = setup.AddBuffer({Lifetime::kKept, channels_, 2});
    folded_ = setup.AddBuffer({Lifetime::kForward, channels_, 2});
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix x = context.input(0).InRowsOf(channels_);
    if (const Matrix sums = BatchSums(context)) {
      context.Run(op::SumChannels{x, sums});
      context.ranks().AllReduce(sums);
    }
    ComputeMeanAndRstd(context);
    context.Run(op::BatchNorm{x, Norm(context), context.output().InRowsOf(channels_)});
  }

  op::Epilogue FoldInto(const ForwardContext& context,
                        const op::Epilogue& previous) const override {
    const Matrix folded = context.buffer(folded_);
    ComputeMeanAndRstd(context);
    context.Run(op::FoldBatchNorm{previous.scales, previous.bias, Norm(context), folded});
    return {.scales = folded.Rows(0, 1), .bias = folded.Rows(1, 1), .activation = activation_};
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix sums = BatchSums(context);
    if (sums && context.updates_statistics()) {
      context.Run(op::UpdateRunningMoments{sums, momentum_, context.parameter(running_mean_),
                                           context.parameter(running_variance_)});
    }
    const Matrix x = context.input(0).InRowsOf(channels_);
    const Matrix dy = context.output_gradient().InRowsOf(channels_);
    context.Run(op::SumBatchNormGradients{.x = x,
                                          .norm = Norm(context),
                                          .dy = dy,
                                          .sums = context.buffer(gradient_sums_),
                                          .dgain = context.ClaimGradient(gain_),
                                          .dbias = context.ClaimGradient(bias_)});
    if (const Destination dx = context.ClaimInputGradient(0)) {
      if (sums) context.ranks().AllReduceGradient(context.buffer(gradient_sums_));
      context.Run(op::BatchNormBackward{x, Norm(context), dy,
                                        sums ? context.buffer(gradient_sums_) : Matrix(),
                                        dx.InRowsOf(channels_)});
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const bool is_scalar = context.input_type(0).shape.empty();  // ONNX needs a channel axis.
    const onnx::Value bias = bias_ == ParameterId::kAbsent
                                 ? w.Floats({channels_}, std::vector<float>(channels_, 0))
                                 : context.parameter(bias_);
    onnx::Value y =
        w.Op("BatchNormalization",
             {is_scalar ? context.FlatInput(0) : context.input(0), context.parameter(gain_), bias,
              context.parameter(running_mean_), context.parameter(running_variance_)},
             {{"epsilon", epsilon_}});
    return is_scalar ? context.ReshapeToOutput(y) : y;
  }

 private:
  // The sums that give the batch's statistics. They are absent when the running ones are used.
  Matrix BatchSums(const LayerContext& context) const {
    return context.IsBeingTrained(gain_) ? context.buffer(sums_) : Matrix();
  }

  void ComputeMeanAndRstd(const ForwardContext& context) const {
    context.Run(op::ChannelMoments{.sums = BatchSums(context),
                                   .running_mean = context.parameter(running_mean_),
                                   .running_variance = context.parameter(running_variance_),
                                   .epsilon = epsilon_,
                                   .moments = context.buffer(mean_and_rstd_)});
  }

  op::Normalization Norm(const LayerContext& context) const {
    return {context.buffer(mean_and_rstd_), context.parameter(gain_), context.parameter(bias_),
            activation_};
  }

  float epsilon_ = 0;
  float momentum_ = 0;
  int64_t channels_ = 0;
  Activation activation_ = Activation::kNone;
  ParameterId gain_{};
  ParameterId bias_ = ParameterId::kAbsent;
  ParameterId running_mean_{};
  ParameterId running_variance_{};
  BufferId sums_{};
  BufferId gradient_sums_{};
  BufferId mean_and_rstd_{};
  BufferId folded_{};
};

REGISTER_LAYER(batch_norm, BatchNormLayer,
               "Normalises each channel over the batch, then scales and shifts it.", R"(
layer { name: "x" type: "data" data { shape: [2, 3, 2] } }
layer { name: "h" type: "conv" input: "x" size: 3 bias: false conv { kernel: 2 } }
layer { name: "y" type: "batch_norm" input: "h" activation: "tanh" }
)");

}  // namespace
}  // namespace paddle_lite
