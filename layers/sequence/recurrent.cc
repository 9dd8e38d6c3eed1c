// lstm, gru: nn.LSTM and nn.GRU over each sequence, from a state of zeros. Below, each gate has its
// own rows of weight_ih and weight_hh, so that a(x, h) stands for W_ia x + b_ia + W_ha h + b_ha.
//
//   lstm:  c' = sigmoid(f(x, h)) * c + sigmoid(i(x, h)) * tanh(g(x, h))
//          h' = sigmoid(o(x, h)) * tanh(c')
//   gru:   n = tanh(W_in x + b_in + sigmoid(r(x, h)) * (W_hn h + b_hn))
//          h' = n + sigmoid(z(x, h)) * (h - n)
//
// x: a sequence of `inputs` values.  y: a sequence of [size], or [2 * size] if `bidirectional`.
// weight_ih_l0: [gates * size, inputs].  weight_hh_l0: [gates * size, size].

#include "layers/dense/linear.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

template <Cell kCell>
class RecurrentLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    const RecurrentConfig& config =
        kCell == Cell::kLstm ? setup.config().lstm() : setup.config().gru();
    const int levels = CheckedOption(setup.config().type() + ".layers", config.layers(),
                                     config.layers() >= 1 && config.layers() <= 8, "1 to 8");
    size_ = setup.TakeSize();
    const int64_t width = ElementCount(Shape{config.bidirectional() ? 2 : 1, size_});
    setup.SetOutput(input.FloatsOf({width}));
    setup.KeepInput(0);
    setup.DeclareReceptiveField(
        {.later_steps = config.bidirectional(), .state_cols = 2 * size_ * levels, .ragged = true});

    for (int number = 0; number < levels; ++number) {
      Level& level = levels_.emplace_back();
      const int64_t inputs = number == 0 ? input.width() : width;
      level.directions.push_back(NewDirection(setup, fmt::format("l{}", number), inputs));
      if (config.bidirectional()) {
        level.directions.push_back(NewDirection(setup, fmt::format("l{}_reverse", number), inputs));
      }
      if (number + 1 < levels) level.output = setup.AddBuffer({Lifetime::kKept, width});
    }
    if (kCell == Cell::kGru)
      dproduct_ = setup.AddBuffer({Lifetime::kBackward, GateCount(kCell) * size_});
  }

  void Forward(const ForwardContext& context) const override {
    Matrix x = context.input(0);
    int64_t state_col = 0;
    for (const Level& level : levels_) {
      const Matrix y = &level == &levels_.back() ? context.output() : context.buffer(level.output);
      for (int side = 0; side < std::ssize(level.directions); ++side) {
        const Direction& direction = level.directions[side];
        direction.input.Forward(context, x, context.buffer(direction.gates));
        context.Run(op::Recur{
            .recurrence = RecurrenceOf(context, level, side),
            .bias = context.parameter(direction.hidden.bias()),
            .y = y.Columns(side * size_, size_),
            .state = context.state() ? context.state().Columns(state_col, 2 * size_) : Matrix()});
      }
      x = y;
      state_col += 2 * size_;
    }
  }

  void Backward(const BackwardContext& context) const override {
    Matrix dy = context.output_gradient();
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      const bool is_first = level + 1 == levels_.rend();
      const Matrix x = is_first ? context.input(0) : context.buffer(level[1].output);
      for (int side = 0; side < std::ssize(level->directions); ++side) {
        const op::RecurBackward backward{RecurrenceOf(context, *level, side),
                                         dy.Columns(side * size_, size_),
                                         context.buffer(dproduct_)};
        context.Run(backward);
        const Direction& direction = level->directions[side];
        const Matrix& dgates = backward.recurrence.gates;
        direction.hidden.Backward(context, backward.recurrence.previous,
                                  backward.dproduct ? backward.dproduct : dgates, {});
        direction.input.Backward(context, x, dgates, {});
      }
      // The output of the level below is no longer needed, so it is overwritten with its gradient.
      for (int side = 0; side < std::ssize(level->directions); ++side) {
        const Direction& direction = level->directions[side];
        const Destination dx =
            is_first ? context.ClaimInputGradient(0)
                     : Destination(x, side == 0 ? WriteMode::kOverwrite : WriteMode::kAdd);
        if (dx)
          context.Run(op::Gemm{.a = context.buffer(direction.gates),
                               .b = context.parameter(direction.input.weight()),
                               .c = dx});
      }
      dy = x;
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    // For generation, the state is the inputs <layer>.h and, in an LSTM, <layer>.c. It comes back
    // as the outputs <layer>.next_h and <layer>.next_c.
    std::vector<std::string> state_names;
    if (context.generates() && levels_[0].directions.size() == 1) state_names.emplace_back("h");
    if (!state_names.empty() && kCell == Cell::kLstm) state_names.emplace_back("c");
    const std::vector<onnx::Axis> state_axes = {std::ssize(levels_), "samples", size_};
    std::vector<onnx::Value> initial(state_names.size());
    for (size_t i = 0; i < initial.size(); ++i)
      initial[i] =
          w.Input(context.layer_name() + "." + state_names[i], onnx::Type::kFloat, state_axes);

    std::vector<std::vector<onnx::Value>> parameters(levels_.size());
    for (size_t i = 0; i < levels_.size(); ++i) parameters[i] = OnnxParameters(context, levels_[i]);
    const onnx::Steps& steps = context.steps(0);
    const std::vector<onnx::Value> results = steps.MapGroups([&](const onnx::PaddedGroup& group) {
      return ExportGroup(context, group, parameters, initial);
    });
    for (size_t i = 0; i < initial.size(); ++i) {
      const onnx::Value has_steps =
          w.Op("Greater", {w.Reshape(steps.lengths(), {-1, 1}), w.Int(0)});
      const onnx::Value next =
          w.Op("Where", {has_steps, w.Transpose(results[1 + i], {1, 0, 2}), initial[i]});
      w.Output(context.layer_name() + ".next_" + state_names[i], next, onnx::Type::kFloat,
               state_axes);
    }
    return results[0];
  }

 private:
  struct Direction {
    Linear input;
    Linear hidden;
    BufferId gates{};
    BufferId previous{};
    BufferId memory{};
  };

  // One of the stacked layers.
  struct Level {
    std::vector<Direction> directions;
    BufferId output = BufferId::kAbsent;
  };

  Direction NewDirection(LayerSetup& setup, const std::string& suffix, int64_t inputs) const {
    const int64_t gates = ElementCount(Shape{GateCount(kCell), size_});
    const auto named = [&](const std::string& prefix, const Shape& shape) {
      return Parameter{prefix + suffix, shape, InitByFanIn(size_)};
    };
    const ParameterId input_weight = setup.AddParameter(named("weight_ih_", {gates, inputs}));
    const ParameterId hidden_weight = setup.AddParameter(named("weight_hh_", {gates, size_}));
    setup.parameter(input_weight).use = WeightUse::kPackable;
    setup.parameter(hidden_weight).use = WeightUse::kQuantizable;
    return {.input = Linear(input_weight, setup.AddBias(named("bias_ih_", {gates}))),
            .hidden = Linear(hidden_weight, setup.AddBias(named("bias_hh_", {gates}))),
            .gates = setup.AddBuffer({Lifetime::kKept, gates}),
            .previous = setup.AddBuffer({Lifetime::kForBackward, size_}),
            .memory = setup.AddBuffer({Lifetime::kForBackward, size_})};
  }

  static op::Recurrence RecurrenceOf(const LayerContext& context, const Level& level, int side) {
    const Direction& direction = level.directions[side];
    return {.sequences = context.sequences(0),
            .cell = kCell,
            .reverse = side == 1,
            .weight = context.parameter(direction.hidden.weight()),
            .gates = context.buffer(direction.gates),
            .previous = context.buffer(direction.previous),
            .memory = context.buffer(direction.memory)};
  }

  // The weights, or both biases, of all of a level's directions, with the gates in ONNX's order.
  onnx::Value StackForOnnx(const onnx::ExportContext& context, const std::vector<ParameterId>& ids,
                           const Shape& shape) const {
    // PyTorch's gates are i f g o, or r z n. ONNX's are i o f g, or z r n.
    const Shape gate_order = kCell == Cell::kLstm ? Shape{0, 3, 1, 2} : Shape{1, 0, 2};
    std::vector<float> stacked;
    for (const ParameterId id : ids) {
      const std::vector<float> values = context.ParameterValues(id);
      const int64_t part = std::ssize(values) / GateCount(kCell);
      for (const int64_t gate : gate_order)
        stacked.insert(stacked.end(), values.begin() + gate * part,
                       values.begin() + (gate + 1) * part);
    }
    return context.writer().Floats(shape, stacked);
  }

  // The inputs W, R and B of ONNX's LSTM or GRU.
  std::vector<onnx::Value> OnnxParameters(const onnx::ExportContext& context,
                                          const Level& level) const {
    std::vector<ParameterId> input_weights;
    std::vector<ParameterId> hidden_weights;
    std::vector<ParameterId> biases;
    for (const Direction& direction : level.directions) {
      input_weights.push_back(direction.input.weight());
      hidden_weights.push_back(direction.hidden.weight());
      biases.insert(biases.end(), {direction.input.bias(), direction.hidden.bias()});
    }
    const int64_t sides = std::ssize(level.directions);
    const int64_t gates = GateCount(kCell) * size_;
    const int64_t inputs =
        &level == &levels_.front() ? context.input_type(0).width() : sides * size_;
    return {
        StackForOnnx(context, input_weights, {sides, gates, inputs}),
        StackForOnnx(context, hidden_weights, {sides, gates, size_}),
        biases[0] == ParameterId::kAbsent ? "" : StackForOnnx(context, biases, {sides, 2 * gates})};
  }

  // Returns the group's packed output, followed by each final state as [samples, layers, size].
  std::vector<onnx::Value> ExportGroup(const onnx::ExportContext& context,
                                       const onnx::PaddedGroup& group,
                                       const std::vector<std::vector<onnx::Value>>& parameters,
                                       const std::vector<onnx::Value>& initial_states) const {
    onnx::GraphWriter& w = context.writer();
    const int64_t sides = std::ssize(levels_[0].directions);
    std::vector<onnx::Attribute> attributes = {
        {"hidden_size", size_}, {"direction", sides == 2 ? "bidirectional" : "forward"}};
    if (kCell == Cell::kGru) attributes.push_back({"linear_before_reset", 1});
    // Runtimes disagree about a length of 0, so an empty sequence gets a step that Unpad drops.
    const onnx::Value lengths =
        w.Cast(w.Op("Max", {group.lengths(), w.Int(1)}), onnx::Type::kInt32);

    onnx::Value x = w.Transpose(group.Pad(context.FlatInput(0)), {1, 0, 2});  // Time comes first.
    std::vector<std::vector<onnx::Value>> final_states(initial_states.size());
    for (int64_t number = 0; number < std::ssize(levels_); ++number) {
      std::vector<onnx::Value> inputs = parameters[number];
      inputs.insert(inputs.begin(), x);
      inputs.push_back(lengths);
      for (const onnx::Value& state : initial_states)
        inputs.push_back(w.Op("Gather", {group.TakeSamples(state, 1), w.Ints({number})}));
      const std::vector<onnx::Value> outputs =
          w.OpWithOutputs(1 + static_cast<int>(initial_states.size()),
                          kCell == Cell::kLstm ? "LSTM" : "GRU", inputs, attributes);
      for (size_t i = 0; i < final_states.size(); ++i) final_states[i].push_back(outputs[1 + i]);
      x = w.Reshape(w.Transpose(outputs[0], {0, 2, 1, 3}), {0, 0, sides * size_});
    }
    std::vector<onnx::Value> results = {group.Unpad(w.Transpose(x, {1, 0, 2}))};
    for (const std::vector<onnx::Value>& state : final_states)
      results.push_back(w.Transpose(w.Op("Concat", state, {{"axis", 0}}), {1, 0, 2}));
    return results;
  }

  int64_t size_ = 0;
  std::vector<Level> levels_;
  BufferId dproduct_ = BufferId::kAbsent;
};

REGISTER_LAYER(lstm, RecurrentLayer<Cell::kLstm>,
               "Long short-term memory over a sequence, in one direction or both.", R"(
layer { name: "x" type: "data" data { shape: 3 sequence: true } }
layer { name: "y" type: "lstm" input: "x" size: 4 lstm { bidirectional: true layers: 2 } }
)");

REGISTER_LAYER(gru, RecurrentLayer<Cell::kGru>,
               "Gated recurrent units over a sequence, in one direction or both.", R"(
layer { name: "x" type: "data" data { shape: 3 sequence: true } }
layer { name: "y" type: "gru" input: "x" size: 4 }
)");

}  // namespace
}  // namespace paddle_lite
