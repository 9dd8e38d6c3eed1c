#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// The rows of `matrix`, or of its transpose.
std::vector<Vector> Lines(const Matrix& matrix, bool transpose) {
  std::vector<Vector> lines(transpose ? matrix.cols() : matrix.rows());
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int64_t col = 0; col < matrix.cols(); ++col) {
      lines[transpose ? col : row].push_back(At(matrix, row, col));
    }
  }
  return lines;
}

class ReferenceLinear final : public op::LinearKernels {
 public:
  void Run(const op::Gemm& op) override {
    const std::vector<Vector> a_rows = Lines(op.a, op.transpose_a);
    const std::vector<Vector> b_columns = Lines(op.b, !op.transpose_b);
    PutEach(Matrix(op.c), [&](int64_t row, int64_t col) {
      const double sum = Dot(a_rows[row], b_columns[col]) + (op.c.adds() ? At(op.c, row, col) : 0);
      const double value =
          sum * AtOr(1, op.epilogue.scales, 0, col) + AtOr(0, op.epilogue.bias, 0, col);
      Put(op.epilogue.preactivation, row, col, value);
      return Activated(op.epilogue.activation, value);
    });
  }

  void Run(const op::EpilogueBackward& op) override {
    if (op.activation != Activation::kNone) {
      PutEach(op.dy, [&](int64_t row, int64_t col) {
        return ActivationGradient(op.activation, At(op.kept, row, col), At(op.dy, row, col));
      });
    }
    PutEach(op.dbias, [&](int64_t, int64_t col) {
      return SumOf(op.dy.rows(), [&](int64_t row) { return At(op.dy, row, col); });
    });
  }

  void Run(const op::RowDot& op) override {
    PutEach(op.y, [&](int64_t row, int64_t) { return Dot(RowOf(op.a, row), RowOf(op.b, row)); });
  }
};

}  // namespace

std::unique_ptr<op::LinearKernels> MakeLinearKernels() {
  return std::make_unique<ReferenceLinear>();
}

}  // namespace paddle_lite::reference
