#include <algorithm>
#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

Vector HeadOf(const Matrix& matrix, int64_t row, int64_t head, int64_t size) {
  return RowOf(matrix.Columns(head * size, size), row);
}

int64_t BiasColumnOf(const op::Attend& op, const Step& query, int64_t key) {
  const int64_t middle = (op.position_bias.cols() - 1) / 2;
  return std::clamp<int64_t>(middle + key - (op.sequences.past + query.number), 0, 2 * middle);
}

// The scores of one query against each key that it attends to.
Vector ScoresOf(const op::Attend& op, const Step& step, int64_t head) {
  const int64_t size = op.queries.cols() / op.heads;
  const Vector query = HeadOf(op.queries, step.row, head, size);
  Vector scores(op.sequences.past + (op.causal ? step.number + 1 : step.length));
  for (int64_t key = 0; key < std::ssize(scores); ++key) {
    scores[key] =
        Dot(query, HeadOf(op.keys, step.history_start + key, head, size)) / std::sqrt(size);
    if (op.position_bias) scores[key] += At(op.position_bias, head, BiasColumnOf(op, step, key));
  }
  return scores;
}

class ReferenceAttention final : public op::AttentionKernels {
 public:
  void Run(const op::Attend& op) override {
    const int64_t size = op.queries.cols() / op.heads;
    ForEachStep(op.sequences, [&](const Step& step) {
      for (int64_t head = 0; head < op.heads; ++head) {
        const Vector scores = ScoresOf(op, step, head);
        const Vector logs = LogSoftmax(scores);
        Put(op.log_totals, step.row, head, scores[0] - logs[0]);
        for (int64_t col = head * size; col < (head + 1) * size; ++col) {
          Put(op.y, step.row, col, SumOf(std::ssize(logs), [&](int64_t key) {
                return std::exp(logs[key]) * At(op.values, step.history_start + key, col);
              }));
        }
      }
    });
  }

  void Run(const op::AttendBackward& op) override {
    const op::Attend& forward = op.forward;
    const int64_t size = forward.queries.cols() / forward.heads;
    std::vector<Vector> dqueries(op.dy.rows(), Vector(op.dy.cols()));
    std::vector<Vector> dkeys = dqueries;
    std::vector<Vector> dvalues = dqueries;
    std::vector<Vector> dbias(forward.heads, Vector(op.dposition_bias.cols()));
    ForEachStep(forward.sequences, [&](const Step& step) {
      for (int64_t head = 0; head < forward.heads; ++head) {
        Vector weights = LogSoftmax(ScoresOf(forward, step, head));
        Vector dweights(weights.size());
        for (int64_t key = 0; key < std::ssize(weights); ++key) {
          weights[key] = std::exp(weights[key]);
          dweights[key] = Dot(HeadOf(op.dy, step.row, head, size),
                              HeadOf(forward.values, step.history_start + key, head, size));
        }
        const double mean = Dot(weights, dweights);
        for (int64_t key = 0; key < std::ssize(weights); ++key) {
          const int64_t row = step.history_start + key;
          const double dlogit = weights[key] * (dweights[key] - mean);
          if (op.dposition_bias) dbias[head][BiasColumnOf(forward, step, key)] += dlogit;
          const double dscore = dlogit / std::sqrt(size);
          for (int64_t col = head * size; col < (head + 1) * size; ++col) {
            dqueries[step.row][col] += dscore * At(forward.keys, row, col);
            dkeys[row][col] += dscore * At(forward.queries, step.row, col);
            dvalues[row][col] += weights[key] * At(op.dy, step.row, col);
          }
        }
      }
    });
    PutEach(op.dqueries, [&](int64_t row, int64_t col) { return dqueries[row][col]; });
    PutEach(op.dkeys, [&](int64_t row, int64_t col) { return dkeys[row][col]; });
    PutEach(op.dvalues, [&](int64_t row, int64_t col) { return dvalues[row][col]; });
    PutEach(op.dposition_bias, [&](int64_t head, int64_t col) { return dbias[head][col]; });
  }
};

}  // namespace

std::unique_ptr<op::AttentionKernels> MakeAttentionKernels() {
  return std::make_unique<ReferenceAttention>();
}

}  // namespace paddle_lite::reference
