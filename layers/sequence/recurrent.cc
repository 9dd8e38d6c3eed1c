#include "layers/dense/projection.h"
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
    setup.DeclareReach({.later_steps = config.bidirectional(), .state_cols = 2 * size_ * levels});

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
            .bias = context.parameter(direction.hidden.bias),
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
      // The level below has no more use for its output, so that takes its gradient.
      for (int side = 0; side < std::ssize(level->directions); ++side) {
        const Direction& direction = level->directions[side];
        const Destination dx =
            is_first ? context.ClaimInputGradient(0)
                     : Destination(x, side == 0 ? WriteMode::kOverwrite : WriteMode::kAdd);
        if (dx)
          context.Run(op::Gemm{.a = context.buffer(direction.gates),
                               .b = context.parameter(direction.input.weight),
                               .c = dx});
      }
      dy = x;
    }
  }

 private:
  struct Direction {
    Projection input;
    Projection hidden;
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
    Direction direction;
    direction.input.weight =
        setup.AddParameter({"weight_ih_" + suffix, {gates, inputs}, InitByFanIn(size_)});
    direction.hidden.weight =
        setup.AddParameter({"weight_hh_" + suffix, {gates, size_}, InitByFanIn(size_)});
    if (setup.TakeBias()) {
      direction.input.bias = setup.AddParameter({"bias_ih_" + suffix, {gates}, InitByFanIn(size_)});
      direction.hidden.bias =
          setup.AddParameter({"bias_hh_" + suffix, {gates}, InitByFanIn(size_)});
    }
    direction.gates = setup.AddBuffer({Lifetime::kKept, gates});
    direction.previous = setup.AddBuffer({Lifetime::kForBackward, size_});
    direction.memory = setup.AddBuffer({Lifetime::kForBackward, size_});
    return direction;
  }

  static op::Recurrence RecurrenceOf(const LayerContext& context, const Level& level, int side) {
    const Direction& direction = level.directions[side];
    return {.sequences = context.sequences(0),
            .cell = kCell,
            .reverse = side == 1,
            .weight = context.parameter(direction.hidden.weight),
            .gates = context.buffer(direction.gates),
            .previous = context.buffer(direction.previous),
            .memory = context.buffer(direction.memory)};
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
