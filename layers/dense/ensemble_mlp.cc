// ensemble_mlp: an ensemble of MLPs that share their weights, as in BatchEnsemble and TabM. A
// member differs from the others only by the scales that it puts on the input of each linear layer:
//
//   x = relu(linears[i](x * scales[i][member])), with no relu after the last.
//
// In training, each row goes through one member, so a step costs what one MLP's does. Otherwise the
// output is the mean over all members.
//
// The inputs are flattened and joined.  scales[i]: [members, inputs of linears[i]].  y: [size].

#include <algorithm>
#include <array>
#include <vector>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

Initializer InitAroundOne() {
  return [](const InitContext& init) {
    InitNormal(0.5)(init);
    std::vector<float> values = init.backend.Download(init.value);
    for (float& value : values) value += 1;
    init.backend.Upload(values, init.value);
  };
}

class EnsembleMlpLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    constexpr int kMaxHiddenLayers = 16;
    constexpr int kMaxMembers = 256;
    const EnsembleMlpConfig& config = setup.config().ensemble_mlp();
    members_ = CheckedOption("ensemble_mlp.members", config.members(),
                             config.members() > 0 && config.members() <= kMaxMembers,
                             fmt::format("from 1 to {}", kMaxMembers));
    dropout_ =
        CheckedOption("ensemble_mlp.dropout", config.dropout(),
                      config.dropout() >= 0 && config.dropout() < 1, "at least 0 and below 1");
    RequireOption(config.hidden_size() > 0 && config.hidden_size() <= kMaxHiddenLayers,
                  "ensemble_mlp.hidden",
                  "expected the sizes of 1 to {} hidden layers, such as `ensemble_mlp {{ hidden: "
                  "[256, 256] }}`",
                  kMaxHiddenLayers);
    int64_t width = SetupInputs(setup);
    int64_t widest = width;
    for (const int64_t size : config.hidden()) {
      AddStage(setup, width, PositiveOption("ensemble_mlp.hidden", size));
      stages_.back().output = setup.AddBuffer({Lifetime::kKept, size});
      width = size;
      widest = std::max(widest, width);
    }
    const int64_t size = setup.TakeSize();
    AddStage(setup, width, size);
    setup.SetOutput(setup.Input(0).FloatsOf({size}));
    setup.DeclareOutputScales({stages_.back().weight, stages_.back().bias});
    member_share_ = setup.AddConstant("member_share", {size}, InitConstant(1.0F / members_));
    for (BufferId& gradient : gradients_) gradient = setup.AddBuffer({Lifetime::kBackward, widest});
    is_trained_ = setup.AddBuffer({.lifetime = Lifetime::kForBackward, .rows = 1});
  }

  void Forward(const ForwardContext& context) const override {
    context.buffer(is_trained_) ? ForwardInTurns(context) : ForwardAllMembers(context);
  }

  void Backward(const BackwardContext& context) const override {
    Matrix dy = context.output_gradient();
    for (size_t i = stages_.size(); i-- > 0;) {
      const Stage& stage = stages_[i];
      if (!IsLast(i)) Drop(context, i, dy);
      // A value that was dropped has no gradient left, so the output after dropout serves the ReLU.
      context.Run(op::EpilogueBackward{IsLast(i) ? Activation::kNone : Activation::kRelu,
                                       context.buffer(stage.output), dy,
                                       context.ClaimGradient(stage.bias)});
      const Matrix scaled = context.buffer(stage.scaled);
      if (const Destination dweight = context.ClaimGradient(stage.weight))
        context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = scaled, .c = dweight});
      const Matrix dscaled = context.buffer(gradients_[i % 2]).Columns(0, scaled.cols());
      context.Run(op::Gemm{.a = dy, .b = context.parameter(stage.weight), .c = dscaled});
      ScaleBackward(context, i, dscaled);
      dy = dscaled;
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    std::vector<onnx::Value> inputs(input_widths_.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = context.FlatInput(static_cast<int>(i));
    // From the first product with the scales on, x is [samples, members, width].
    onnx::Value x = w.Op("Unsqueeze", {w.Op("Concat", inputs, {{"axis", 1}}), w.Ints({1})});
    for (size_t i = 0; i < stages_.size(); ++i) {
      x = w.Op("Mul", {x, context.parameter(stages_[i].scales)});
      x = w.Op("MatMul", {x, w.Transpose(context.parameter(stages_[i].weight), {1, 0})});
      x = w.Op("Add", {x, context.parameter(stages_[i].bias)});
      if (!IsLast(i)) x = w.Op("Relu", {x});
    }
    return w.Op("ReduceMean", {x}, {{"axes", Shape{1}}, {"keepdims", 0}});
  }

 private:
  // One linear layer, with the scales before it.
  struct Stage {
    ParameterId scales{};
    ParameterId weight{};
    ParameterId bias{};
    BufferId scaled{};
    BufferId output = BufferId::kAbsent;  // The last stage writes the layer's output.
  };

  // Returns the width of all the inputs together.
  int64_t SetupInputs(LayerSetup& setup) {
    setup.ExpectAtLeastInputs(1);
    int64_t width = 0;
    for (int i = 0; i < setup.input_count(); ++i) {
      RequireOption(!setup.FloatInput(i).sequence, fmt::format("input[{}]", i),
                    "expected one vector for each sample, but {}; pool it first",
                    setup.DescribeInput(i));
      width += input_widths_.emplace_back(setup.Input(i).width());
    }
    setup.KeepInputs();
    return width;
  }

  void AddStage(LayerSetup& setup, int64_t inputs, int64_t outputs) {
    const size_t i = stages_.size();
    // Random scales make the members differ from the start.
    const Initializer scales = i == 0 ? InitNormal(1) : InitAroundOne();
    const Initializer initializer = InitByFanIn(inputs);
    stages_.push_back(
        {.scales = setup.AddParameter({fmt::format("scales.{}", i), {members_, inputs}, scales}),
         .weight = setup.AddParameter({.name = fmt::format("linears.{}.weight", i),
                                       .shape = {outputs, inputs},
                                       .initializer = initializer,
                                       .use = WeightUse::kPackable}),
         .bias = setup.AddParameter({fmt::format("linears.{}.bias", i), {outputs}, initializer}),
         .scaled = setup.AddBuffer({Lifetime::kKept, inputs})});
  }

  bool IsLast(size_t stage) const { return stage + 1 == stages_.size(); }

  static op::MemberTurns TurnsOf(const LayerContext& context) {
    return {context.random().step, context.random().first_row};
  }

  // Calls body(input's index, input, its first column) for each part of a stage's input. A later
  // stage has one part, which is the output of the stage before it.
  template <typename Context, typename Body>
  void ForEachPart(const Context& context, size_t stage, const Body& body) const {
    if (stage > 0) return body(0, context.buffer(stages_[stage - 1].output), 0);
    int64_t first = 0;
    for (int i = 0; i < context.input_count(); first += input_widths_[i++])
      body(i, context.input(i), first);
  }

  void ProjectToHidden(const ForwardContext& context, const Stage& stage) const {
    context.Project(context.buffer(stage.scaled), stage.weight, context.buffer(stage.output),
                    {.bias = context.parameter(stage.bias), .activation = Activation::kRelu});
  }

  // The random stream gives Backward the mask of Forward.
  void Drop(const LayerContext& context, size_t stage, const Matrix& values) const {
    RandomStream random = context.random();
    random.key += stage;
    if (dropout_ > 0) context.Run(op::Dropout{random, dropout_, values, values});
  }

  void ForwardInTurns(const ForwardContext& context) const {
    for (size_t i = 0; i < stages_.size(); ++i) {
      const Stage& stage = stages_[i];
      ForEachPart(context, i, [&](int, const Matrix& x, int64_t first) {
        context.Run(op::ScaleByMember{TurnsOf(context), x,
                                      context.parameter(stage.scales).Columns(first, x.cols()),
                                      context.buffer(stage.scaled).Columns(first, x.cols())});
      });
      if (IsLast(i))
        return context.Project(context.buffer(stage.scaled), stage.weight, context.output(),
                               {.bias = context.parameter(stage.bias)});
      ProjectToHidden(context, stage);
      Drop(context, i, context.buffer(stage.output));
    }
  }

  void ForwardAllMembers(const ForwardContext& context) const {
    const Stage& last = stages_.back();
    const op::Epilogue to_mean{context.parameter(member_share_), context.parameter(last.bias)};
    for (int member = 0; member < members_; ++member) {
      for (size_t i = 0; i < stages_.size(); ++i) {
        const Matrix scales = context.parameter(stages_[i].scales).Rows(member, 1);
        ForEachPart(context, i, [&](int, const Matrix& x, int64_t first) {
          context.Run(op::Multiply{x, scales.Columns(first, x.cols()),
                                   context.buffer(stages_[i].scaled).Columns(first, x.cols())});
        });
        if (!IsLast(i)) ProjectToHidden(context, stages_[i]);
      }
      context.Project(context.buffer(last.scaled), last.weight,
                      {context.output(), member == 0 ? WriteMode::kOverwrite : WriteMode::kAdd},
                      member + 1 == members_ ? to_mean : op::Epilogue());
    }
  }

  // Writes the gradient of a stage's scales, and that of its input: to the layer's inputs for the
  // first stage, and otherwise in place.
  void ScaleBackward(const BackwardContext& context, size_t stage, const Matrix& dscaled) const {
    const Matrix scales = context.parameter(stages_[stage].scales);
    const Destination dscales = context.ClaimGradient(stages_[stage].scales);
    ForEachPart(context, stage, [&](int input, const Matrix& x, int64_t first) {
      const Matrix dy = dscaled.Columns(first, x.cols());
      if (dscales) {
        context.Run(op::ScaleByMemberBackward{
            TurnsOf(context), x, dy, {dscales.Columns(first, x.cols()), dscales.mode()}});
      }
      if (const Destination dx = stage > 0 ? Destination(dy) : context.ClaimInputGradient(input))
        context.Run(op::ScaleByMember{TurnsOf(context), dy, scales.Columns(first, x.cols()), dx});
    });
  }

  int members_ = 0;
  float dropout_ = 0;
  std::vector<int64_t> input_widths_;
  std::vector<Stage> stages_;
  ParameterId member_share_{};
  std::array<BufferId, 2> gradients_{};  // The stages use them in turn.
  BufferId is_trained_{};  // It holds nothing, and is present only if Backward will run.
};

REGISTER_LAYER(ensemble_mlp, EnsembleMlpLayer,
               "An ensemble of MLPs with shared weights (TabM), which trains as fast as one.", R"(
layer { name: "a" type: "data" data { shape: [2, 2] } }
layer { name: "b" type: "data" data { shape: 3 } }
layer {
  name: "y" type: "ensemble_mlp" input: ["a", "b"] size: 2
  ensemble_mlp { hidden: [5, 4] members: 4 dropout: 0.1 }
}
)");

}  // namespace
}  // namespace paddle_lite
