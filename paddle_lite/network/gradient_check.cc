#include "paddle_lite/network/gradient_check.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <map>

#include "math/philox.h"
#include "paddle_lite/network/random_batch.h"

namespace paddle_lite {
namespace {

constexpr std::array kCheckedLengths = {3, 0, 1, 5, 2};
constexpr int64_t kElementsChecked = 48;  // In each tensor.
constexpr double kGradientTolerance = 2e-3;

// Scales start at 1 and biases at 0. At those values, a Backward that ignored them would still
// pass.
void PerturbVectors(const Network& network) {
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    const Matrix& value = network.weights[i];
    if (!network.graph.parameters()[i].trainable || std::min(value.rows(), value.cols()) > 1)
      continue;
    const OwnedMatrix noise = network.backend.NewMatrix(value.rows(), value.cols());
    network.backend.Run(op::FillUniform{network.seed + i, 0.3F, noise.matrix});
    network.backend.Run(op::Add{value, noise.matrix, value});
    network.backend.Wait();
  }
}

// The objective is the sum of the losses, plus a random weighting of every other target.
class GradientChecker {
 public:
  explicit GradientChecker(const Network& network)
      : network_(network), goal_(WholeGraphGoal(network.graph)), executor_(network, goal_) {
    executor_.Feed(RandomBatch(network.graph, kCheckedLengths, network.seed), 0);
    executor_.Forward();
    for (const int target : goal_.targets) {
      const Matrix gradient = executor_.Gradient(target);
      if (!gradient || weightings_.contains(executor_.plan().nodes[target].storage)) continue;
      network.backend.Run(op::FillUniform{network.seed + target, 1, gradient});
      weightings_[executor_.plan().nodes[target].storage] = network.backend.Download(gradient);
    }
    executor_.Backward();
    for (const int input : network.graph.inputs()) {  // The next Forward reuses this memory.
      if (const Matrix gradient = executor_.Gradient(input)) {
        input_gradients_[input] = network.backend.Download(gradient);
      }
    }
  }

  std::vector<GradientCheck> Run() {
    std::vector<GradientCheck> checks;
    checks.reserve(input_gradients_.size() + executor_.plan().trained.size());
    for (const auto& [input, gradient] : input_gradients_) {
      checks.push_back(
          Check(network_.graph.node(input).name(), executor_.Value(input).value, gradient, kNoRow));
    }
    for (const int parameter : executor_.plan().trained) {
      const GraphParameter& described = network_.graph.parameters()[parameter];
      checks.push_back(Check(described.name, network_.weights[parameter],
                             DownloadGradient(network_, executor_, parameter),
                             described.padding_row.value_or(kNoRow)));
    }
    return checks;
  }

 private:
  struct Objective {
    double value = 0;
    double squares = 0;  // The sum of its squared terms, for estimating the float32 rounding error.

    void Add(double term) {
      value += term;
      squares += term * term;
    }
  };

  Objective Evaluate() {
    executor_.Forward();
    Objective objective;
    for (const int loss : network_.graph.losses()) {
      const auto totals = network_.backend.Download<double>(executor_.LossTotals(loss));
      if (totals[1] != 0)
        objective.Add(network_.graph.node(loss).config->loss_weight() * totals[0] / totals[1]);
    }
    for (const auto& [node, weighting] : weightings_) {
      const std::vector<float> values = network_.backend.Download(executor_.Value(node).value);
      for (size_t i = 0; i < values.size(); ++i) objective.Add(double{values[i]} * weighting[i]);
    }
    return objective;
  }

  // How far the analytic `slope` lies outside the left and right finite differences, minus the
  // rounding error. Unlike a central difference, these enclose the true slope at a kink (ReLU) too.
  double Excess(const Matrix& element, double slope, float step, const Objective& middle) {
    const float original = network_.backend.Download(element)[0];
    const auto measure = [&](float moved) {
      network_.backend.Upload(std::vector{moved}, element);
      return (Evaluate().value - middle.value) / (moved - original);
    };
    step *= std::max(1.0F, std::abs(original));
    const auto [low, high] = std::minmax({measure(original - step), measure(original + step)});
    network_.backend.Upload(std::vector{original}, element);
    const double rounding = 4 * FLT_EPSILON * std::sqrt(middle.squares) / step;
    const double excess = std::max(low - slope, slope - high) - rounding;
    return std::isnan(excess) ? INFINITY : std::max(excess, 0.0);
  }

  GradientCheck Check(const std::string& name, const Matrix& value,
                      const std::vector<float>& gradient, int32_t padding_row) {
    // A large table's gradient is nearly all zeros, so half of the checked elements are chosen
    // among the nonzero ones.
    std::vector<int64_t> nonzero;
    double largest = FLT_MIN;
    for (int64_t at = 0; at < value.size(); ++at) {
      if (gradient[at] != 0) nonzero.push_back(at);
      largest = std::max<double>(largest, std::abs(gradient[at]));
    }
    const Objective middle = Evaluate();
    double worst = 0;
    for (int64_t i = 0; i < std::min(value.size(), kElementsChecked); ++i) {
      int64_t at = i;
      if (value.size() > kElementsChecked) {
        const uint64_t draw = Draw64(network_.seed, i, 0);
        at = i % 2 == 0 && !nonzero.empty() ? nonzero[Below(nonzero.size(), draw)]
                                            : Below(value.size(), draw);
      }
      if (at / value.cols() == padding_row) continue;  // The padding row never gets a gradient.
      const Matrix element = value.Rows(at / value.cols(), 1).Columns(at % value.cols(), 1);
      double error = Excess(element, gradient[at], 1e-2F, middle) / largest;
      // A smaller step is noisier, but is less likely to cross a kink.
      if (error > kGradientTolerance)
        error = std::min(error, Excess(element, gradient[at], 1e-3F, middle) / largest);
      worst = std::max(worst, error);
    }
    return {name, worst, worst <= kGradientTolerance};
  }

  Network network_;
  Goal goal_;
  Executor executor_;
  std::map<int, std::vector<float>> weightings_;
  std::map<int, std::vector<float>> input_gradients_;
};

}  // namespace

Goal WholeGraphGoal(const Graph& graph) {
  std::vector<bool> is_supplied(graph.nodes().size(), false);
  for (const Node& node : graph.nodes()) {
    for (const int input : node.inputs) is_supplied[input] = is_supplied[input] || !node.type().ids;
  }
  Goal goal{.training = true, .backward = true, .input_gradients = true};
  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    if (!is_supplied[index] && !graph.node(index).type().ids) goal.targets.push_back(index);
  }
  return goal;
}

std::vector<float> DownloadGradient(const Network& network, const Executor& executor,
                                    int parameter) {
  const GradientSlot& slot = executor.ParameterGradient(parameter);
  if (slot.dense) return network.backend.Download(slot.dense);
  const OwnedMatrix dense = NewMatrixLike(network.graph.parameters()[parameter], network.backend);
  network.backend.Run(
      op::ScatterRows{slot.sparse, dense.matrix.InRowsOf(slot.sparse.values.cols())});
  return network.backend.Download(dense.matrix);
}

std::vector<GradientCheck> CheckGradients(const Graph& graph, Backend& backend, uint64_t seed) {
  Weights weights(graph, backend);
  weights.Initialize(graph, backend, seed);
  const Network network{graph, weights, backend, seed};
  PerturbVectors(network);
  return GradientChecker(network).Run();
}

}  // namespace paddle_lite
