#include <algorithm>
#include <array>
#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

Vector HeadOf(const Matrix& matrix, int64_t row, int64_t head, int64_t size) {
  return RowOf(matrix.Columns(head * size, size), row);
}

int64_t BiasColumnOf(const op::Attend& op, const Step& query, int64_t key) {
  const int64_t middle = (op.position_bias.cols() - 1) / 2;
  return std::clamp<int64_t>(middle + key - (query.past + query.number), 0, 2 * middle);
}

// The column of the keys and values that goes with a column of the queries.
int64_t KvColumnOf(const op::Attend& op, int64_t col) {
  const int64_t size = op.queries.cols() / op.heads;
  return col / size * op.keys.cols() / op.queries.cols() * size + col % size;
}

// The scores of one query against each key that it attends to, or that its window hides.
Vector ScoresOf(const op::Attend& op, const Step& step, int64_t head) {
  const int64_t size = op.queries.cols() / op.heads;
  const Vector query = HeadOf(op.queries, step.row, head, size);
  const int64_t kv_head = KvColumnOf(op, head * size) / size;
  Vector scores(step.past + (op.causal ? step.number + 1 : step.length));
  for (int64_t key = 0; key < std::ssize(scores); ++key) {
    scores[key] = Dot(query, HeadOf(op.keys, step.start + key, kv_head, size)) / std::sqrt(size);
    if (op.position_bias) scores[key] += At(op.position_bias, head, BiasColumnOf(op, step, key));
    if (op.window > 0 && step.past + step.number - key >= op.window) scores[key] = -INFINITY;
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
        Put(op.log_totals, step.row, head, scores.back() - logs.back());
        for (int64_t col = head * size; col < (head + 1) * size; ++col) {
          Put(op.y, step.row, col, SumOf(std::ssize(logs), [&](int64_t key) {
                return std::exp(logs[key]) * At(op.values, step.start + key, KvColumnOf(op, col));
              }));
        }
      }
    });
  }

  // For each step, it copies the pages into plain matrices and attends over those.
  void Run(const op::AttendWithKvCache& op) override {
    const op::Attend& attend = op.attend;
    const int64_t size = attend.queries.cols() / attend.heads;
    const int64_t cols = attend.keys.cols();
    ForEachStep(attend.sequences, [&](const Step& step) {
      const int64_t own = step.past + step.number;
      std::vector<float> keys;
      std::vector<float> values;
      for (int64_t position = 0; position <= own; ++position) {
        for (int64_t col = 0; col < cols; ++col) {
          float& key = op.pages.Key(step.sequence, position, col / size,
                                    size)[col % size * KvPages::kTokens];
          float& value = op.pages.Value(step.sequence, position, col / size, size)[col % size];
          keys.push_back(key = position == own ? attend.keys.Row(step.row)[col] : key);
          values.push_back(value = position == own ? attend.values.Row(step.row)[col] : value);
        }
      }
      std::array<int32_t, 2> offsets = {0, 1};
      op::Attend plain = attend;
      plain.sequences = {{offsets.data(), 1, 2, DType::kInt32, Device::kCpu}, offsets, own};
      plain.queries = attend.queries.Rows(step.row, 1);
      plain.keys = {keys.data(), own + 1, cols, DType::kFloat32, Device::kCpu};
      plain.values = {values.data(), own + 1, cols, DType::kFloat32, Device::kCpu};
      plain.y = attend.y.Rows(step.row, 1);
      plain.log_totals = {};
      Run(plain);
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
                              HeadOf(forward.values, step.start + key,
                                     KvColumnOf(forward, head * size) / size, size));
        }
        const double mean = Dot(weights, dweights);
        for (int64_t key = 0; key < std::ssize(weights); ++key) {
          const int64_t row = step.start + key;
          const double dlogit = weights[key] * (dweights[key] - mean);
          if (op.dposition_bias) dbias[head][BiasColumnOf(forward, step, key)] += dlogit;
          const double dscore = dlogit / std::sqrt(size);
          for (int64_t col = head * size; col < (head + 1) * size; ++col) {
            const int64_t kv_col = KvColumnOf(forward, col);
            dqueries[step.row][col] += dscore * At(forward.keys, row, kv_col);
            dkeys[row][kv_col] += dscore * At(forward.queries, step.row, col);
            dvalues[row][kv_col] += weights[key] * At(op.dy, step.row, col);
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
