#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// Calls body(output, tap, pixel) for each tap that lies in the image.
template <typename Body>
void ForWindowTaps(const op::Window& window, const Body& body) {
  const auto [down, across] = window;
  for (int64_t output = 0; output < window.outputs(); ++output) {
    for (int64_t tap = 0; tap < window.taps(); ++tap) {
      const int64_t row = output / across.outputs() * down.stride +
                          tap / across.kernel * down.dilation - down.padding;
      const int64_t col = output % across.outputs() * across.stride +
                          tap % across.kernel * across.dilation - across.padding;
      if (row >= 0 && row < down.size && col >= 0 && col < across.size)
        body(output, tap, row * across.size + col);
    }
  }
}

// Calls body(column of x, output channel, column of the weight, column of y) for each product.
template <typename Body>
void ForConvTerms(const op::ConvShape& shape, const Body& body) {
  const int64_t inputs = shape.in_channels / shape.groups;
  const int64_t taps = shape.window.taps();
  ForWindowTaps(shape.window, [&](int64_t output, int64_t tap, int64_t pixel) {
    for (int64_t out = 0; out < shape.out_channels; ++out) {
      const int64_t first =
          pixel * shape.in_channels + out * shape.groups / shape.out_channels * inputs;
      for (int64_t in = 0; in < inputs; ++in)
        body(first + in, out, in * taps + tap, output * shape.out_channels + out);
    }
  });
}

std::vector<Vector> AllRows(const Matrix& matrix) {
  std::vector<Vector> rows(matrix.rows());
  for (int64_t row = 0; row < matrix.rows(); ++row) rows[row] = RowOf(matrix, row);
  return rows;
}

void PutWholeRow(const Destination& matrix, int64_t row, const Vector& values) {
  for (int64_t col = 0; col < std::ssize(values); ++col) Put(matrix, row, col, values[col]);
}

class ReferenceConv final : public op::ConvKernels {
 public:
  void Run(const op::Conv& op) override {
    const std::vector<Vector> weight = AllRows(op.weight);
    for (int64_t image = 0; image < op.x.rows(); ++image) {
      const Vector x = RowOf(op.x, image);
      Vector y(op.y.cols());
      ForConvTerms(op.shape, [&](int64_t from, int64_t out, int64_t at, int64_t to) {
        y[to] += x[from] * weight[out][at];
      });
      for (int64_t col = 0; col < op.y.cols(); ++col) {
        const int64_t out = col % op.shape.out_channels;
        const double value =
            y[col] * AtOr(1, op.epilogue.scales, 0, out) + AtOr(0, op.epilogue.bias, 0, out);
        Put(op.epilogue.preactivation, image, col, value);
        Put(op.y, image, col, Activated(op.epilogue.activation, value));
      }
    }
  }

  void Run(const op::ConvBackward& op) override {
    const std::vector<Vector> weight = AllRows(op.weight);
    const Vector scales = op.scales ? RowOf(op.scales, 0) : Vector(weight.size(), 1);
    std::vector<Vector> dweight(weight.size(), Vector(op.weight.cols()));
    Vector dbias(weight.size());
    for (int64_t image = 0; image < op.x.rows(); ++image) {
      const Vector x = RowOf(op.x, image);
      Vector dx(x.size());
      Vector dy = RowOf(op.dy, image);
      for (int64_t col = 0; col < op.dy.cols(); ++col) {
        dy[col] = ActivationGradient(op.activation, AtOr(0, op.kept, image, col), dy[col]);
        dbias[col % op.shape.out_channels] += dy[col];
      }
      ForConvTerms(op.shape, [&](int64_t from, int64_t out, int64_t at, int64_t to) {
        dx[from] += dy[to] * scales[out] * weight[out][at];
        dweight[out][at] += dy[to] * x[from];
      });
      PutWholeRow(op.dx, image, dx);
    }
    PutEach(op.dweight, [&](int64_t row, int64_t col) { return dweight[row][col]; });
    PutWholeRow(op.dbias, 0, dbias);
  }
};

class ReferencePool final : public op::PoolKernels {
 public:
  void Run(const op::Pool& op) override {
    for (int64_t image = 0; image < op.x.rows(); ++image) {
      Vector y(op.y.cols());
      Vector winners(y.size(), -1);
      ForTerms(op.shape, [&](int64_t from, int64_t tap, int64_t to) {
        const double value = At(op.x, image, from);
        if (op.shape.kind == op::PoolKind::kAverage) {
          y[to] += value / op.shape.window.taps();
        } else if (winners[to] < 0 || value > y[to] || std::isnan(value)) {
          y[to] = value;
          winners[to] = tap;
        }
      });
      PutWholeRow(op.y, image, y);
      PutWholeRow(op.winners, image, winners);
    }
  }

  void Run(const op::PoolBackward& op) override {
    for (int64_t image = 0; image < op.dx.rows(); ++image) {
      Vector dx(op.dx.cols());
      ForTerms(op.shape, [&](int64_t from, int64_t tap, int64_t to) {
        if (op.shape.kind == op::PoolKind::kAverage) {
          dx[from] += At(op.dy, image, to) / op.shape.window.taps();
        } else if (At(op.winners, image, to) == tap) {
          dx[from] += At(op.dy, image, to);
        }
      });
      PutWholeRow(op.dx, image, dx);
    }
  }

  void Run(const op::SwapAxes& op) override {
    const int64_t outer = op.x.cols() / op.inner;
    PutEach(op.y, [&](int64_t row, int64_t col) {
      return At(op.x, row, col % outer * op.inner + col / outer);
    });
  }

 private:
  // Calls body(column of x, tap, column of y).
  template <typename Body>
  static void ForTerms(const op::PoolShape& shape, const Body& body) {
    ForWindowTaps(shape.window, [&](int64_t output, int64_t tap, int64_t pixel) {
      for (int64_t c = 0; c < shape.channels; ++c)
        body(pixel * shape.channels + c, tap, output * shape.channels + c);
    });
  }
};

}  // namespace

std::unique_ptr<op::ConvKernels> MakeConvKernels() { return std::make_unique<ReferenceConv>(); }
std::unique_ptr<op::PoolKernels> MakePoolKernels() { return std::make_unique<ReferencePool>(); }

}  // namespace paddle_lite::reference
