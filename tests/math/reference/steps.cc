#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// Whether a pooling other than the maximum takes this step.
bool IsPooled(StepPooling pooling, int64_t step, int64_t length) {
  if (pooling == StepPooling::kFirst) return step == 0;
  return pooling != StepPooling::kLast || step == length - 1;
}

class ReferenceStep final : public op::StepKernels {
 public:
  void Run(const op::AddPositions& op) override {
    ForEachStep(op.sequences, [&](const Step& step) {
      PutEach(op.y.Rows(step.row, 1), [&](int64_t, int64_t col) {
        return At(op.x, step.row, col) + At(op.table, step.past + step.number, col);
      });
    });
  }

  void Run(const op::Rotate& op) override {
    const int64_t half = op.frequencies.cols();
    ForEachStep(op.sequences, [&](const Step& step) {
      for (int64_t col = 0; col < op.x.cols(); ++col) {
        const double angle = static_cast<float>(static_cast<double>(step.past + step.number) *
                                                At(op.frequencies, 0, col % half));
        const double partner =
            col / half % 2 == 0 ? -At(op.x, step.row, col + half) : At(op.x, step.row, col - half);
        Put(op.y, step.row, col,
            op.scale * (At(op.x, step.row, col) * std::cos(angle) +
                        partner * std::sin(op.inverse ? -angle : angle)));
      }
    });
  }

  void Run(const op::SumByPosition& op) override {
    PutEach(op.y, [&](int64_t position, int64_t col) {
      double sum = 0;
      ForEachStep(op.sequences, [&](const Step& step) {
        sum += step.number == position ? At(op.x, step.row, col) : 0;
      });
      return sum;
    });
  }

  void Run(const op::PoolSteps& op) override {
    PutEach(op.y, [&](int64_t sequence, int64_t col) {
      const int64_t length = std::max<int64_t>(op.sequences.Length(sequence) - op.skip, 0);
      const auto value = [&](int64_t step) {
        return At(op.x, op.sequences.Start(sequence) + op.skip + step, col);
      };
      if (op.pooling != StepPooling::kMax) {
        const double sum = SumOf(length, [&](int64_t step) {
          return IsPooled(op.pooling, step, length) ? value(step) : 0;
        });
        return op.pooling == StepPooling::kMean && length > 0 ? sum / static_cast<double>(length)
                                                              : sum;
      }
      int64_t winner = 0;
      for (int64_t step = 1; step < length && !std::isnan(value(winner)); ++step) {
        if (value(step) > value(winner) || std::isnan(value(step))) winner = step;
      }
      Put(op.winners, sequence, col, static_cast<double>(length > 0 ? op.skip + winner : 0));
      return length > 0 ? value(winner) : 0;
    });
  }

  void Run(const op::PoolStepsBackward& op) override {
    ForEachStep(op.sequences, [&](const Step& step) {
      for (int64_t col = 0; col < op.dx.cols(); ++col) {
        const bool taken = op.pooling == StepPooling::kMax
                               ? IntegerAt(op.winners, step.sequence, col) == step.number
                               : IsPooled(op.pooling, step.number - op.skip, step.length - op.skip);
        const auto divisor =
            static_cast<double>(op.pooling == StepPooling::kMean ? step.length - op.skip : 1);
        Put(op.dx, step.row, col,
            taken && step.number >= op.skip ? At(op.dy, step.sequence, col) / divisor : 0);
      }
    });
  }

  void Run(const op::UnfoldSteps& op) override {
    ForEachStep(op.sequences, [&](const Step& step) {
      const int64_t cols = op.x.cols();
      if (op.pages.addresses) {
        std::copy_n(op.x.Row(step.row), cols,
                    op.pages.Input(step.sequence, step.past + step.number, cols));
      }
      PutEach(op.y.Rows(step.row, 1), [&](int64_t, int64_t col) -> double {
        const int64_t at = step.number - op.taps.before + col % op.taps.count * op.taps.dilation;
        if (at < -step.past || at >= step.length) return 0;
        return at < 0 ? op.pages.Input(step.sequence, step.past + at, cols)[col / op.taps.count]
                      : At(op.x, step.start + at, col / op.taps.count);
      });
    });
  }

  void Run(const op::FoldSteps& op) override {
    std::vector<Vector> dx(op.dx.rows(), Vector(op.dx.cols()));
    ForEachStep(op.sequences, [&](const Step& step) {
      for (int64_t col = 0; col < op.dy.cols(); ++col) {
        const int64_t at = step.number - op.taps.before + col % op.taps.count * op.taps.dilation;
        if (at >= 0 && at < step.length)
          dx[step.start + at][col / op.taps.count] += At(op.dy, step.row, col);
      }
    });
    PutEach(op.dx, [&](int64_t row, int64_t col) { return dx[row][col]; });
  }
};

}  // namespace

std::unique_ptr<op::StepKernels> MakeStepKernels() { return std::make_unique<ReferenceStep>(); }

}  // namespace paddle_lite::reference
