#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

double DivideOrZero(double value, double divisor) { return divisor == 0 ? 0 : value / divisor; }

// The dot product of a and b in each row, or in all rows together if there is one group.
Vector GroupDots(const Matrix& a, const Matrix& b, int64_t groups) {
  Vector dots(groups);
  for (int64_t row = 0; row < a.rows(); ++row) {
    dots[row % groups] += Dot(RowOf(a, row), RowOf(b, row));
  }
  return dots;
}

class ReferenceNorm final : public op::NormKernels {
 public:
  void Run(const op::L2Normalize& op) override {
    PutEach(op.norms, [&](int64_t row, int64_t vector) {
      const Vector x = RowOf(op.x, row, vector, op.interleaved);
      const bool clamped = Dot(x, x) < op.epsilon;
      const double norm = std::sqrt(clamped ? op.epsilon : Dot(x, x));
      for (int64_t i = 0; i < std::ssize(x); ++i) {
        Put(op.y, row, i * op.interleaved + vector, DivideOrZero(x[i], norm));
      }
      return clamped ? -norm : norm;
    });
  }

  void Run(const op::L2NormalizeBackward& op) override {
    const int64_t interleaved = op.norms.cols();
    for (int64_t row = 0; row < op.y.rows(); ++row) {
      for (int64_t vector = 0; vector < interleaved; ++vector) {
        const Vector y = RowOf(op.y, row, vector, interleaved);
        const Vector dy = RowOf(op.dy, row, vector, interleaved);
        const double norm = At(op.norms, row, vector);
        const double dot = Dot(y, dy);
        for (int64_t i = 0; i < std::ssize(y); ++i) {
          Put(op.dx, row, i * interleaved + vector,
              norm < 0 ? dy[i] / -norm : DivideOrZero(dy[i] - y[i] * dot, norm));
        }
      }
    }
  }

  void Run(const op::Softmax& op) override {
    for (int64_t row = 0; row < op.x.rows(); ++row) {
      const Vector logs = LogSoftmax(RowOf(op.x, row));
      PutEach(op.y.Rows(row, 1), [&](int64_t, int64_t col) { return std::exp(logs[col]); });
    }
  }

  void Run(const op::SoftmaxBackward& op) override {
    const Vector dots = GroupDots(op.y, op.dy, op.y.rows());
    PutEach(op.dx, [&](int64_t row, int64_t col) {
      return At(op.y, row, col) * (At(op.dy, row, col) - dots[row]);
    });
  }

  void Run(const op::LayerNorm& op) override {
    const auto count = static_cast<double>(op.x.cols());
    for (int64_t row = 0; row < op.x.rows(); ++row) {
      Vector x = RowOf(op.x, row);
      const double mean =
          op.centered ? SumOf(op.x.cols(), [&](int64_t col) { return x[col]; }) / count : 0;
      for (double& value : x) value -= mean;
      const double deviation = std::sqrt(Dot(x, x) / count + op.epsilon);
      Put(op.moments, row, 0, mean);
      Put(op.moments, row, 1, 1 / deviation);
      PutEach(op.y.Rows(row, 1), [&](int64_t, int64_t col) {
        return x[col] / deviation * At(op.gain, 0, col) + AtOr(0, op.bias, 0, col);
      });
    }
  }

  void Run(const op::LayerNormBackward& op) override {
    const int64_t cols = op.x.cols();
    Vector dgain(cols);
    Vector dbias(cols);
    for (int64_t row = 0; row < op.x.rows(); ++row) {
      const double scale = At(op.moments, row, 1);
      Vector z = RowOf(op.x, row);
      Vector dz = RowOf(op.dy, row);
      for (int64_t col = 0; col < cols; ++col) {
        z[col] = (z[col] - At(op.moments, row, 0)) * scale;
        dgain[col] += dz[col] * z[col];
        dbias[col] += dz[col];
        dz[col] *= At(op.gain, 0, col);
      }
      const double sum = op.centered ? SumOf(cols, [&](int64_t col) { return dz[col]; }) : 0;
      const double dot = Dot(z, dz);
      for (int64_t col = 0; col < cols; ++col) {
        Put(op.dx, row, col, scale * (dz[col] - (sum + z[col] * dot) / static_cast<double>(cols)));
      }
    }
    PutEach(op.dgain, [&](int64_t, int64_t col) { return dgain[col]; });
    PutEach(op.dbias, [&](int64_t, int64_t col) { return dbias[col]; });
  }

  void Run(const op::WeightNorm& op) override {
    const Vector squares = GroupDots(op.v, op.v, op.g.cols());
    PutEach(op.norms, [&](int64_t, int64_t gain) { return std::sqrt(squares[gain]); });
    PutEach(op.scales, [&](int64_t, int64_t row) {
      const int64_t gain = row % op.g.cols();
      return DivideOrZero(At(op.g, 0, gain), std::sqrt(squares[gain]));
    });
  }

  // Equation 3 of Salimans and Kingma.
  void Run(const op::WeightNormBackward& op) override {
    const Vector dots = GroupDots(op.dweight, op.v, op.g.cols());
    const auto dg = [&](int64_t, int64_t gain) {
      return DivideOrZero(dots[gain], At(op.norms, 0, gain));
    };
    PutEach(op.dg, dg);
    PutEach(op.dv, [&](int64_t row, int64_t col) {
      const int64_t gain = row % op.g.cols();
      const double g = At(op.g, 0, gain);
      const double norm = At(op.norms, 0, gain);
      return DivideOrZero(g, norm) * At(op.dweight, row, col) -
             DivideOrZero(g * dg(0, gain), norm * norm) * At(op.v, row, col);
    });
  }

  void Run(const op::Denormalize& op) override {
    const int64_t count = op.original.cols();
    for (int64_t row = 0; row < op.x.rows(); ++row) {
      const Vector original = RowOf(op.original, row);
      const double mean = SumOf(count, [&](int64_t col) { return original[col]; }) / count;
      const double squares =
          SumOf(count, [&](int64_t col) { return std::pow(original[col] - mean, 2); });
      const double deviation = std::sqrt(squares / count + op.epsilon);
      Put(op.moments, row, 0, mean);
      Put(op.moments, row, 1, deviation);
      for (int64_t col = 0; col < op.x.cols(); ++col)
        Put(op.y, row, col, At(op.x, row, col) * deviation + mean);
    }
  }

  void Run(const op::DenormalizeBackward& op) override {
    PutEach(op.doriginal, [&](int64_t row, int64_t col) {
      const double normalized =
          (At(op.original, row, col) - At(op.moments, row, 0)) / At(op.moments, row, 1);
      const double sum = SumOf(op.x.cols(), [&](int64_t output) {
        return At(op.dy, row, output) * (1 + At(op.x, row, output) * normalized);
      });
      return sum / static_cast<double>(op.original.cols());
    });
  }
};

}  // namespace

std::unique_ptr<op::NormKernels> MakeNormKernels() { return std::make_unique<ReferenceNorm>(); }

}  // namespace paddle_lite::reference
