#include "math/ops/pool.h"

namespace paddle_lite::op {
namespace {

void CheckPooling(const OperandCheck& check, const PoolShape& shape, const Matrix& whole,
                  const Matrix& pooled, const Matrix& winners) {
  const Window& window = shape.window;
  window.Check(check);
  for (const WindowAxis& axis : {window.down, window.across}) {
    check.That(axis.dilation == 1 && axis.padding < axis.kernel,
               "expected no dilation, and less padding than kernel");
  }
  check.That(window.taps() <= kMostPooledTaps, "the kernel is too large");
  CheckImages(check, "the input images", whole, whole.rows(), window.pixels() * shape.channels);
  CheckImages(check, "the pooled images", pooled, whole.rows(), window.outputs() * shape.channels);
  if (winners) CheckImages(check, "winners", winners, pooled.rows(), pooled.cols());
}

}  // namespace

void Pool::Check(Device device) const {
  const OperandCheck check("Pool", device);
  CheckPooling(check, shape, x, y, winners);
  check.That(!winners || shape.kind == PoolKind::kMax,
             "average pooling takes no winners (argmax indices)");
}

void PoolBackward::Check(Device device) const {
  const OperandCheck check("PoolBackward", device);
  CheckPooling(check, shape, dx, dy, winners);
  check.That(winners || shape.kind != PoolKind::kMax,
             "max pooling needs winners (the argmax indices)");
}

void SwapAxes::Check(Device device) const {
  const OperandCheck check("SwapAxes", device);
  check.Holds("x", x);
  check.IsLike("y", y, x);
  check.That(inner > 0 && x.cols() % inner == 0, "inner should divide the columns");
}

}  // namespace paddle_lite::op
