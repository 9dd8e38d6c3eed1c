#include <cfloat>
#include <cmath>

#include "paddle_lite/onnx/layer_export.h"

namespace paddle_lite::onnx {
namespace {

// A stack of LSTMs or GRUs. A generator's has the inputs `<layer>.h` and, for an LSTM, `<layer>.c`,
// and gives them back as `<layer>.next_h` and `<layer>.next_c`.
class RecurrentExport {
 public:
  explicit RecurrentExport(const LayerExport& layer)
      : layer_(layer),
        w_(layer.writer()),
        is_lstm_(layer.config().type() == "lstm"),
        config_(is_lstm_ ? layer.config().lstm() : layer.config().gru()),
        sides_(config_.bidirectional() ? 2 : 1),
        size_(layer.node().type().width() / sides_),
        gate_order_(is_lstm_ ? Shape{0, 3, 1, 2} : Shape{1, 0, 2}) {}

  Value Write() {
    const std::vector<Axis> state_axes = {config_.layers(), "samples", size_};
    if (layer_.generates() && sides_ == 1) states_.push_back({"h"});
    if (!states_.empty() && is_lstm_) states_.push_back({"c"});
    for (State& state : states_)
      state.first = w_.Input(layer_.node().name() + "." + state.name, Type::kFloat, state_axes);

    const Steps& steps = layer_.steps();
    // Runtimes differ on a length of 0. The step that this adds is dropped again.
    const Value lengths = w_.Cast(w_.Op("Max", {steps.lengths(), w_.Int(1)}), Type::kInt32);
    Value x = w_.Transpose(steps.Pad(layer_.FlatInput()), {1, 0, 2});
    for (int level = 0; level < config_.layers(); ++level) x = WriteLevel(level, x, lengths);

    for (const State& state : states_) {
      const Value has_steps = w_.Op("Greater", {w_.Reshape(steps.lengths(), {-1, 1}), w_.Int(0)});
      const Value last = w_.Op("Concat", state.last, {{"axis", 0}});
      w_.Output(layer_.node().name() + ".next_" + state.name,
                w_.Op("Where", {has_steps, last, state.first}), Type::kFloat, state_axes);
    }
    return steps.Unpad(w_.Transpose(x, {1, 0, 2}));
  }

 private:
  struct State {
    std::string name;
    Value first;
    std::vector<Value> last;  // Of each level.
  };

  // Both x and the result are [longest, samples, width].
  Value WriteLevel(int level, const Value& x, const Value& lengths) {
    std::vector<Value> inputs = {
        x, Joined(level, {"weight_ih"}), Joined(level, {"weight_hh"}),
        layer_.config().bias() ? Joined(level, {"bias_ih", "bias_hh"}) : "", lengths};
    for (const State& state : states_)
      inputs.push_back(w_.Op("Gather", {state.first, w_.Ints({level})}));
    std::vector<Attribute> attributes = {{"hidden_size", size_},
                                         {"direction", sides_ == 2 ? "bidirectional" : "forward"}};
    if (!is_lstm_) attributes.push_back({"linear_before_reset", 1});
    const std::vector<Value> outputs = w_.OpWithOutputs(
        1 + static_cast<int>(states_.size()), is_lstm_ ? "LSTM" : "GRU", inputs, attributes);
    for (size_t i = 0; i < states_.size(); ++i) states_[i].last.push_back(outputs[1 + i]);
    return w_.Reshape(w_.Transpose(outputs[0], {0, 2, 1, 3}), {0, 0, sides_ * size_});
  }

  // One weight, or both biases, of each direction, with the gates in ONNX's order.
  Value Joined(int level, const std::vector<std::string>& parameters) const {
    std::vector<float> joined;
    for (int side = 0; side < sides_; ++side) {
      for (const std::string& parameter : parameters) {
        const std::vector<float> values =
            layer_.ValuesOf(fmt::format("{}_l{}{}", parameter, level, side == 0 ? "" : "_reverse"));
        const int64_t part = std::ssize(values) / std::ssize(gate_order_);
        for (const int64_t gate : gate_order_)
          joined.insert(joined.end(), values.begin() + gate * part,
                        values.begin() + (gate + 1) * part);
      }
    }
    const int64_t rows = std::ssize(gate_order_) * size_;
    const int64_t each = std::ssize(joined) / sides_;
    return w_.Floats(
        parameters.size() == 2 ? Shape{sides_, each} : Shape{sides_, rows, each / rows}, joined);
  }

  const LayerExport& layer_;
  GraphWriter& w_;
  bool is_lstm_;
  const RecurrentConfig& config_;
  int64_t sides_;
  int64_t size_;
  Shape gate_order_;  // Ours are PyTorch's: i f g o, and r z n. ONNX has i o f g, and z r n.
  std::vector<State> states_;
};

Value ExportRecurrent(const LayerExport& layer) { return RecurrentExport(layer).Write(); }

Value ExportAttention(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Steps& steps = layer.steps();
  const int64_t heads = layer.config().attention().heads();
  const int64_t head_size = layer.input_type().width() / heads;
  const Value projected = steps.Pad(Project(w, layer.FlatInput(), layer.Parameter("in_proj_weight"),
                                            layer.Parameter("in_proj_bias")));
  const Value parts = w.Reshape(projected, {0, 0, 3, heads, head_size});
  const auto part = [&](int index, const Shape& order) {
    return w.Transpose(w.Op("Gather", {parts, w.Int(index)}, {{"axis", 2}}), order);
  };
  const Value products = w.Op("MatMul", {part(0, {0, 2, 1, 3}), part(1, {0, 2, 3, 1})});
  const Value scores = w.Op("Div", {products, w.Float(std::sqrt(static_cast<float>(head_size)))});
  Value visible = w.Op("Unsqueeze", {steps.present(), w.Ints({1, 2})});
  if (layer.config().attention().causal()) {
    const Value is_past = w.Op("LessOrEqual", {steps.times(), w.Reshape(steps.times(), {-1, 1})});
    visible = w.Op("And", {visible, is_past});
  }
  const Value shares = w.Op("Softmax", {w.Op("Where", {visible, scores, w.Float(-FLT_MAX)})});
  const Value mixed = w.Transpose(w.Op("MatMul", {shares, part(2, {0, 2, 1, 3})}), {0, 2, 1, 3});
  const Value flat = layer.AsOutput(steps.Unpad(mixed));
  const Value weight = layer.Parameter("out_proj.weight");
  return Project(w, flat, weight, layer.Parameter("out_proj.bias"));
}

Value ExportPosition(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Value vectors = w.Op("Gather", {layer.Parameter("weight"), layer.steps().Positions()});
  return w.Op("Add", {layer.input(), layer.AsOutput(vectors)});
}

Value ExportSequenceConv(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const SequenceConvConfig& config = layer.config().sequence_conv();
  const int64_t span = int64_t{config.kernel() - 1} * config.dilation();
  const int64_t before = config.causal() ? span : span / 2;
  std::vector<Value> inputs = {w.Transpose(layer.steps().Pad(layer.FlatInput()), {0, 2, 1}),
                               layer.Weight()};
  if (layer.config().bias()) inputs.push_back(layer.Parameter("bias"));
  const Value y =
      w.Op("Conv", inputs,
           {{"dilations", Shape{config.dilation()}}, {"pads", Shape{before, span - before}}});
  return layer.steps().Unpad(w.Transpose(y, {0, 2, 1}));
}

Value ExportSequencePool(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Steps& steps = layer.steps();
  const SequencePoolConfig::Type type = layer.config().sequence_pool().type();
  Value counted = steps.present();
  if (type == SequencePoolConfig::FIRST || type == SequencePoolConfig::LAST) {
    const Value time = type == SequencePoolConfig::FIRST
                           ? w.Int(0)
                           : w.Op("Sub", {w.Reshape(steps.lengths(), {-1, 1}), w.Int(1)});
    counted = w.Op("And", {counted, w.Op("Equal", {steps.times(), time})});
  }
  const Reduction reduction = type == SequencePoolConfig::MEAN  ? Reduction::kMean
                              : type == SequencePoolConfig::MAX ? Reduction::kMax
                                                                : Reduction::kSum;
  return layer.AsOutput(Reduce(w, reduction, steps.Pad(layer.FlatInput()), counted));
}

}  // namespace

Exporters SequenceExporters() {
  return {{"lstm", ExportRecurrent},
          {"gru", ExportRecurrent},
          {"attention", ExportAttention},
          {"position", ExportPosition},
          {"sequence_conv", ExportSequenceConv},
          {"sequence_pool", ExportSequencePool}};
}

}  // namespace paddle_lite::onnx
