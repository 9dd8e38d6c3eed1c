#include <algorithm>
#include <cmath>

#include "math/philox.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

Vector Gap(const Matrix& anchors, const Matrix& others, int64_t row) {
  Vector gap = RowOf(anchors, row);
  for (int64_t col = 0; col < anchors.cols(); ++col) gap[col] += 1e-6 - At(others, row, col);
  return gap;
}

class ReferenceRetrieval final : public op::RetrievalKernels {
 public:
  void Run(const op::DrawCandidates& op) override {
    PutEach(op.candidates, [&](int64_t row, int64_t) -> double {
      if (row < op.labels.rows()) return At(op.labels, row, 0);
      const uint64_t draw = Draw64(op.random.key, IntegerAt(op.random.step), row);
      return op.range.first + static_cast<double>(Below(op.range.count, draw));
    });
  }

  void Run(const op::AdjustCandidates& op) override {
    const auto own = static_cast<double>(op.logits.rows() + op.other_rows);
    const double drawn = static_cast<double>(op.logits.cols()) - own;
    PutEach(op.logits, [&](int64_t row, int64_t col) -> double {
      const int64_t right = op.first_row + row;
      if (op.mask_repeats && col != right && IntegerAt(op.ids, col) == IntegerAt(op.ids, right))
        return op::kMaskedLogit;
      const double logit = At(op.logits, row, col) * op.scale + AtOr(0, op.bias, 0, col);
      if (!op.counts) return logit;
      const int64_t id = IntegerAt(op.ids, col);
      const double seen = op.range.Contains(id) ? At(op.counts, 0, id - op.range.first) : 0;
      const double frequency = (seen + 1) / (At(op.counts, 0, op.range.count) + op.range.count);
      return logit - std::log(own * frequency + drawn / op.range.count);
    });
    PutEach(op.labels,
            [&](int64_t row, int64_t) { return static_cast<double>(op.first_row + row); });
  }

  void Run(const op::CountIds& op) override {
    PutEach({op.counts, WriteMode::kAdd}, [&](int64_t, int64_t col) {
      return SumOf(op.ids.rows(), [&](int64_t row) {
        return col == op.range.count || IntegerAt(op.ids, row) == op.range.first + col ? 1 : 0;
      });
    });
  }

  void Run(const op::TripletLoss& op) override {
    const int64_t cols = op.anchors.cols();
    for (int64_t row = 0; row < op.anchors.rows(); ++row) {
      const Vector to_positive = Gap(op.anchors, op.positives, row);
      const Vector to_negative = Gap(op.anchors, op.negatives, row);
      const double near = std::sqrt(Dot(to_positive, to_positive));
      const double far = std::sqrt(Dot(to_negative, to_negative));
      const double loss = std::max(near - far + op.margin, 0.0);
      Put(op.losses, row, 0, loss);
      for (int64_t col = 0; col < cols; ++col) {
        const double by_positive = loss > 0 && near > 0 ? -to_positive[col] / near : 0;
        const double by_negative = loss > 0 && far > 0 ? to_negative[col] / far : 0;
        Put(op.slopes, row, col, -by_positive - by_negative);
        Put(op.slopes, row, cols + col, by_positive);
        Put(op.slopes, row, 2 * cols + col, by_negative);
      }
    }
  }
};

}  // namespace

std::unique_ptr<op::RetrievalKernels> MakeRetrievalKernels() {
  return std::make_unique<ReferenceRetrieval>();
}

}  // namespace paddle_lite::reference
