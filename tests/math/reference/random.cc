#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "math/philox.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

double UniformAt(uint64_t key, int64_t step, int64_t row, int64_t col) {
  return ToUniform(DrawWords(key, step, row, col / 4).v[col % 4]);
}

void RequireWeights(const Vector& weights, int64_t row) {
  for (int64_t id = 0; id < std::ssize(weights); ++id) {
    if (!std::isfinite(weights[id]) || weights[id] < 0) {
      throw Error(DescribeBadWeight(row, id, static_cast<float>(weights[id])));
    }
  }
  if (std::ranges::max(weights) == 0) throw Error(DescribeZeroWeights(row));
}

// The weights after temperature, top_k and top_p.
Vector Odds(const Vector& weights, const SamplingOptions& options) {
  std::vector<int64_t> ids(weights.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, [&](int64_t a, int64_t b) {
    return weights[a] != weights[b] ? weights[a] > weights[b] : a < b;
  });
  const int64_t top_k = options.temperature == 0 ? 1 : options.top_k;
  if (top_k > 0 && top_k < std::ssize(ids)) ids.resize(top_k);

  Vector odds(weights.size());
  for (const int64_t id : ids) {
    odds[id] = std::pow(weights[id] / weights[ids[0]], 1.0 / options.temperature);
  }
  if (options.top_p >= 1) return odds;
  // A share that equals top_p but for a float's rounding has reached it.
  double missing = std::reduce(odds.begin(), odds.end()) * options.top_p * (1 - 5e-7);
  for (const int64_t id : ids) {
    if (missing <= 0) odds[id] = 0;
    missing -= odds[id];
  }
  return odds;
}

class ReferenceRandom final : public op::RandomKernels {
 public:
  void Run(const op::FillUniform& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) {
      return op.bound * (2 * UniformAt(op.key, 0, row, col) - 1);
    });
  }

  void Run(const op::FillNormal& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) {
      const int64_t pair = col - col % 2;
      row = op.first_row + row * op.row_step;
      const double radius = std::sqrt(-2 * std::log(UniformAt(op.key, 0, row, pair)));
      const double angle = 2 * std::numbers::pi * UniformAt(op.key, 0, row, pair + 1);
      return op.deviation * radius * (col == pair ? std::cos(angle) : std::sin(angle));
    });
  }

  void Run(const op::Dropout& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) {
      const bool drops = UniformAt(op.random.key, IntegerAt(op.random.step),
                                   op.random.first_row + row, col) < op.rate;
      return At(op.x, row, col) * (drops ? 0 : 1 / (1.0 - op.rate));
    });
  }

  void Run(const op::SampleIds& op) override {
    PutEach(op.ids, [&](int64_t row, int64_t) {
      const Vector weights = RowOf(op.weights, row);
      RequireWeights(weights, row);
      Vector bounds = Odds(weights, op.options);
      std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
      const uint64_t draw =
          Draw64(op.random.key, IntegerAt(op.random.step), op.random.first_row + row);
      const double point = std::ldexp(static_cast<double>(draw >> 11), -53) * bounds.back();
      return static_cast<double>(std::ranges::upper_bound(bounds, point) - bounds.begin());
    });
  }
};

}  // namespace

std::unique_ptr<op::RandomKernels> MakeRandomKernels() {
  return std::make_unique<ReferenceRandom>();
}

}  // namespace paddle_lite::reference
