#include <cmath>
#include <numbers>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

double Logistic(double x) { return (1 + std::tanh(x / 2)) / 2; }

double ChanceNormalIsBelow(double x) { return (1 + std::erf(x / std::numbers::sqrt2)) / 2; }

class ReferenceElementwise final : public op::ElementwiseKernels {
 public:
  void Run(const op::Fill& op) override {
    PutEach(op.y, [&](int64_t, int64_t) { return op.value; });
  }

  void Run(const op::Copy& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) { return At(op.x, row, col); });
  }

  void Run(const op::Add& op) override {
    PutEach(op.y,
            [&](int64_t row, int64_t col) { return At(op.a, row, col) + At(op.b, row, col); });
  }

  void Run(const op::Multiply& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) {
      return At(op.a, row, col) * At(op.b, row % op.b.rows(), col % op.b.cols());
    });
  }

  void Run(const op::Activate& op) override {
    PutEach(op.y,
            [&](int64_t row, int64_t col) { return Activated(op.activation, At(op.x, row, col)); });
  }

  void Run(const op::ActivateBackward& op) override {
    PutEach(op.dx, [&](int64_t row, int64_t col) {
      return ActivationGradient(op.activation, At(op.kept, row, col), At(op.dy, row, col));
    });
  }

  void Run(const op::ScaleByMember& op) override {
    PutEach(op.y, [&](int64_t row, int64_t col) {
      return At(op.x, row, col) * At(op.scales, Turn(op.turns, row) % op.scales.rows(), col);
    });
  }

  void Run(const op::ScaleByMemberBackward& op) override {
    PutEach(op.dscales, [&](int64_t member, int64_t col) {
      return SumOf(op.x.rows(), [&](int64_t row) {
        const bool is_own = Turn(op.turns, row) % op.dscales.rows() == member;
        return is_own ? At(op.x, row, col) * At(op.dy, row, col) : 0;
      });
    });
  }

 private:
  static int64_t Turn(const op::MemberTurns& turns, int64_t row) {
    return IntegerAt(turns.step) + turns.first_row + row;
  }
};

}  // namespace

double Activated(Activation activation, double x) {
  switch (activation) {
    case Activation::kRelu:
      return x > 0 || std::isnan(x) ? x : 0;
    case Activation::kSigmoid:
      return Logistic(x);
    case Activation::kTanh:
      return std::tanh(x);
    case Activation::kGelu:
      return x * ChanceNormalIsBelow(x);
    case Activation::kSilu:
      return x * Logistic(x);
    case Activation::kGeluTanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::kNone:
      break;
  }
  return x;
}

double ActivationGradient(Activation activation, double kept, double dy) {
  switch (activation) {
    case Activation::kRelu:
      return kept > 0 || std::isnan(kept) ? dy : 0;
    case Activation::kSigmoid:
      return dy * (kept - kept * kept);
    case Activation::kTanh:
      return dy * (1 - kept) * (1 + kept);
    case Activation::kGelu:
      return dy * (ChanceNormalIsBelow(kept) +
                   kept * std::exp(-kept * kept / 2) / std::sqrt(2 * std::numbers::pi));
    case Activation::kSilu:
      return dy * (Logistic(kept) + kept * Logistic(kept) * Logistic(-kept));
    case Activation::kGeluTanh: {
      const double root = std::sqrt(2 / std::numbers::pi);
      const double t = std::tanh(root * (kept + 0.044715 * kept * kept * kept));
      return dy * (1 + t + kept * (1 - t * t) * root * (1 + 3 * 0.044715 * kept * kept)) / 2;
    }
    case Activation::kNone:
      break;
  }
  return dy;
}

std::unique_ptr<op::ElementwiseKernels> MakeElementwiseKernels() {
  return std::make_unique<ReferenceElementwise>();
}

}  // namespace paddle_lite::reference
