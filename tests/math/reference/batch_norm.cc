#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

class ReferenceBatchNorm final : public op::BatchNormKernels {
 public:
  void Run(const op::SumChannels& op) override {
    const auto x = [&](int64_t row, int64_t c) { return At(op.x, row, c); };
    PutSums(op.sums, op.x.rows(), x, x);
  }

  void Run(const op::ChannelMoments& op) override {
    PutEach(op.moments, [&](int64_t row, int64_t c) {
      if (row == 0) return op.sums ? Mean(op.sums, 1, c) : At(op.running_mean, 0, c);
      return 1 / std::sqrt((op.sums ? Variance(op.sums, c) : At(op.running_variance, 0, c)) +
                           op.epsilon);
    });
  }

  void Run(const op::UpdateRunningMoments& op) override {
    for (int64_t c = 0; c < op.sums.cols(); ++c) {
      const double count = At(op.sums, 0, c);
      const double variance = Variance(op.sums, c) * count / (count - 1);
      const auto move = [&](const Matrix& running, double batch) {
        if (count > 1 && variance <= std::numeric_limits<float>::max())
          Put(running, 0, c, (1.0 - op.momentum) * At(running, 0, c) + op.momentum * batch);
      };
      move(op.running_mean, Mean(op.sums, 1, c));
      move(op.running_variance, variance);
    }
  }

  void Run(const op::BatchNorm& op) override {
    PutEach(op.y, [&](int64_t row, int64_t c) {
      return Activated(op.norm.activation, Normalized(op.norm, c, At(op.x, row, c)));
    });
  }

  void Run(const op::FoldBatchNorm& op) override {
    PutEach(op.folded, [&](int64_t row, int64_t c) {
      const auto result = [&](double sum) {
        return Normalized(op.norm, c, sum * AtOr(1, op.scales, 0, c) + AtOr(0, op.bias, 0, c));
      };
      return row == 0 ? result(1) - result(0) : result(0);
    });
  }

  void Run(const op::SumBatchNormGradients& op) override {
    const Activation activation = op.norm.activation;
    PutEach(op.dy, [&](int64_t row, int64_t c) {
      const double input = Normalized(op.norm, c, At(op.x, row, c));
      const double kept = SlopeNeedsInput(activation) ? input : Activated(activation, input);
      return ActivationGradient(activation, kept, At(op.dy, row, c));
    });
    PutSums(
        op.sums, op.x.rows(), [&](int64_t row, int64_t c) { return At(op.dy, row, c); },
        [&](int64_t row, int64_t c) { return Standardized(op.norm, c, At(op.x, row, c)); });
    PutEach(op.dbias, [&](int64_t, int64_t c) { return At(op.sums, 1, c); });
    PutEach(op.dgain, [&](int64_t, int64_t c) { return At(op.sums, 2, c); });
  }

  void Run(const op::BatchNormBackward& op) override {
    PutEach(op.dx, [&](int64_t row, int64_t c) {
      double dy = At(op.dy, row, c);
      if (op.sums)
        dy -=
            Mean(op.sums, 1, c) + Mean(op.sums, 2, c) * Standardized(op.norm, c, At(op.x, row, c));
      return dy * At(op.norm.gain, 0, c) * At(op.norm.moments, 1, c);
    });
  }

 private:
  // The count, the sum of `term`, and that of `term` times `factor`.
  template <typename Term, typename Factor>
  static void PutSums(const Matrix& sums, int64_t rows, const Term& term, const Factor& factor) {
    PutEach(sums, [&](int64_t power, int64_t c) {
      return SumOf(rows, [&](int64_t row) {
        return (power > 0 ? term(row, c) : 1) * (power > 1 ? factor(row, c) : 1);
      });
    });
  }

  static double Mean(const Matrix& sums, int64_t row, int64_t c) {
    return At(sums, 0, c) == 0 ? 0 : At(sums, row, c) / At(sums, 0, c);
  }
  static double Variance(const Matrix& sums, int64_t c) {
    return std::max(Mean(sums, 2, c) - std::pow(Mean(sums, 1, c), 2), 0.0);
  }
  static double Standardized(const op::Normalization& norm, int64_t c, double x) {
    return (x - At(norm.moments, 0, c)) * At(norm.moments, 1, c);
  }
  static double Normalized(const op::Normalization& norm, int64_t c, double x) {
    return Standardized(norm, c, x) * At(norm.gain, 0, c) + AtOr(0, norm.bias, 0, c);
  }
};

}  // namespace

std::unique_ptr<op::BatchNormKernels> MakeBatchNormKernels() {
  return std::make_unique<ReferenceBatchNorm>();
}

}  // namespace paddle_lite::reference
