// The CUDA kernels of math/ops/attention.h.
//
// A team of threads handles one head of one query, and visits its keys one at a time (online
// softmax). Each thread accumulates its own columns of the result, so no score matrix is stored and
// no atomics are needed.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

// The head and the time step that a team works on.
struct HeadStep {
  __device__ HeadStep(const op::Attend& op, int64_t item)
      : row(item / op.heads),
        head(item % op.heads),
        first_col(head * op.head_size()),
        first_kv_col(head / op.group_size() * op.head_size()),
        place(op.sequences.Locate(row)) {}

  // This head's part of a row.
  __device__ float* In(const Matrix& matrix, int64_t other_row) const {
    return matrix.Row(other_row) + first_col;
  }
  __device__ float* In(const Matrix& matrix) const { return In(matrix, row); }
  // The same in a matrix that has the keys' number of heads.
  __device__ float* InKv(const Matrix& matrix, int64_t other_row) const {
    return matrix.Row(other_row) + first_kv_col;
  }

  int64_t row;
  int64_t head;
  int64_t first_col;
  int64_t first_kv_col;
  Sequences::Place place;
};

__device__ void ClearHead(Team team, int64_t size, float* sum) {
  team.ForChunks(size, [&](Chunk chunk) { chunk.Store(0.0F, sum); });
}

// sum = kept * sum + weight * term
__device__ void Blend(Team team, int64_t size, float kept, float* sum, float weight,
                      const float* term) {
  team.ForChunks(size, [&](Chunk chunk) {
    chunk.Store(chunk.Load(sum) * kept + chunk.Load(term) * weight, sum);
  });
}

// The bias of a key that lies `offset` steps after the query, or 0 if there is no position bias.
__device__ float PositionBias(const op::Attend& op, int64_t head, int64_t offset) {
  return op.position_bias ? op.position_bias.Row(head)[op.BiasColumn(offset)] : 0;
}

// The running sums are rescaled whenever a larger score turns up.
__device__ void AttendStep(const op::Attend& op, Team team, const HeadStep& step) {
  const int64_t size = op.head_size();
  const int64_t start = op.sequences.HistoryStart(step.place.sequence);
  const int64_t own_key = start + op.sequences.past + step.place.step;
  float* y = step.In(op.y);
  float largest = -INFINITY;
  float total = 0;
  ClearHead(team, size, y);
  for (int64_t key = start + op.FirstSeen(step.place), end = start + op.Seen(step.place); key < end;
       ++key) {
    const float score = team.Dot(step.In(op.queries), step.InKv(op.keys, key), size) * op.scale() +
                        PositionBias(op, step.head, key - own_key);
    const float kept = score > largest ? Exp(largest - score) : 1;
    largest = fmaxf(largest, score);
    const float weight = Exp(score - largest);
    total = total * kept + weight;
    Blend(team, size, kept, y, weight, step.InKv(op.values, key));
  }
  team.ForChunks(size, [&](Chunk chunk) { chunk.Store(chunk.Load(y) * (1 / total), y); });
  if (team.leads()) op.log_totals.Row(step.row)[step.head] = largest + logf(total);
}

// Like AttendStep, with the keys and values in pages.
__device__ void AttendStepInPages(const op::Attend& op, const KvPages& pages, Team team,
                                  const HeadStep& step) {
  const int64_t size = op.head_size();
  const int64_t sequence = step.place.sequence;
  const int64_t kv_head = step.head / op.group_size();
  const int64_t end = op.Seen(step.place);
  const float* query = step.In(op.queries);
  float* y = step.In(op.y);
  float largest = -INFINITY;
  float total = 0;
  ClearHead(team, size, y);
  for (int64_t position = op.FirstSeen(step.place); position < end; ++position) {
    const float* key = pages.Key(sequence, position, kv_head, size);
    const float dot =
        team.Sum(0, size, [&](int64_t i) { return query[i] * key[i * KvPages::kTokens]; });
    const float score = dot * op.scale() + PositionBias(op, step.head, position + 1 - end);
    const float kept = score > largest ? Exp(largest - score) : 1;
    largest = fmaxf(largest, score);
    const float weight = Exp(score - largest);
    total = total * kept + weight;
    Blend(team, size, kept, y, weight, pages.Value(sequence, position, kv_head, size));
  }
  team.ForChunks(size, [&](Chunk chunk) { chunk.Store(chunk.Load(y) * (1 / total), y); });
}

struct PairGradient {
  float weight;  // The key's attention weight.
  float dscore;  // The gradient of the softmax's input.
  float ddot;    // The gradient of query . key.
};

__device__ PairGradient GradientOfPair(const op::AttendBackward& op, Team team,
                                       const HeadStep& step, int64_t query, int64_t key,
                                       float dy_dot_y) {
  const op::Attend& forward = op.forward;
  const int64_t size = forward.head_size();
  const float dot = team.Dot(step.In(forward.queries, query), step.InKv(forward.keys, key), size);
  const float score = dot * forward.scale() + PositionBias(forward, step.head, key - query);
  const float weight = Exp(score - forward.log_totals.Row(query)[step.head]);
  const float dweight = team.Dot(step.In(op.dy, query), step.InKv(forward.values, key), size);
  const float dscore = weight * (dweight - dy_dot_y);
  return {weight, dscore, dscore * forward.scale()};
}

template <typename Body>
void ForHeadSteps(const Context& context, const op::Attend& op, const Body& body) {
  ForTeams(context, op.y.rows() * op.heads, Team::SizeFor(ChunksIn(op.head_size())), body);
}

class CudaAttention final : public op::AttentionKernels {
 public:
  explicit CudaAttention(Context& context) : context_(context) {}

  void Run(const op::Attend& op) override {
    ForHeadSteps(context_, op, [op] __device__(Team team, int64_t item) {
      AttendStep(op, team, HeadStep(op, item));
    });
  }

  void Run(const op::AttendWithKvCache& op) override {
    ForItems(context_, op.attend.keys.size(), [op] __device__(int64_t item) {
      const op::Attend& attend = op.attend;
      const int64_t size = attend.head_size();
      const int64_t row = item / attend.keys.cols();
      const int64_t col = item % attend.keys.cols();
      const Sequences::Place place = attend.sequences.Locate(row);
      const int64_t position = attend.sequences.Past(place.sequence) + place.step;
      op.pages.Key(place.sequence, position, col / size, size)[col % size * KvPages::kTokens] =
          attend.keys.Row(row)[col];
      op.pages.Value(place.sequence, position, col / size, size)[col % size] =
          attend.values.Row(row)[col];
    });
    ForHeadSteps(context_, op.attend, [op] __device__(Team team, int64_t item) {
      AttendStepInPages(op.attend, op.pages, team, HeadStep(op.attend, item));
    });
  }

  void Run(const op::AttendBackward& op) override {
    const int64_t size = op.forward.head_size();
    const int64_t items = op.forward.log_totals.size();
    const int64_t bias_cols = op.dposition_bias.cols();
    auto* dots = context_.Scratch<float>(items * (1 + bias_cols));  // dy . y, for each item.
    // Each item sums its own share of the bias's gradient, so that no atomics are needed.
    const Matrix dbiases(dots + items, items, bias_cols, DType::kFloat32, Device::kGpu);
    FillMatrix(context_, dbiases, 0);
    ForHeadSteps(
        context_, op.forward, [op, size, dots, dbiases] __device__(Team team, int64_t item) {
          const HeadStep step(op.forward, item);
          const float dot = team.Dot(step.In(op.dy), step.In(op.forward.y), size);
          if (team.leads()) dots[item] = dot;
          ClearHead(team, size, step.In(op.dqueries));
          const int64_t start = step.row - step.place.step;
          for (int64_t key = start + op.forward.FirstSeen(step.place),
                       end = start + op.forward.Seen(step.place);
               key < end; ++key) {
            const PairGradient pair = GradientOfPair(op, team, step, step.row, key, dot);
            Blend(team, size, 1, step.In(op.dqueries), pair.ddot, step.InKv(op.forward.keys, key));
            if (op.dposition_bias && team.leads())
              dbiases.Row(item)[op.forward.BiasColumn(key - step.row)] += pair.dscore;
          }
        });
    ForTeams(context_, op.dposition_bias.size(), Team::SizeFor(op.dy.rows() + 1),
             [op, dbiases] __device__(Team team, int64_t element) {
               const int64_t head = element / dbiases.cols();
               const int64_t col = element % dbiases.cols();
               const float sum = team.Sum(0, op.dy.rows(), [&](int64_t row) {
                 return dbiases.Row(row * op.forward.heads + head)[col];
               });
               if (team.leads()) op.dposition_bias.Row(head)[col] = sum;
             });
    // A team takes one head of one key, and sums over the query heads of its group.
    ForTeams(context_, op.dy.rows() * op.forward.kv_heads(), Team::SizeFor(ChunksIn(size)),
             [op, size, dots] __device__(Team team, int64_t item) {
               const op::Attend& forward = op.forward;
               const int64_t group = forward.group_size();
               const HeadStep key(forward, item * group);
               float* dkey = key.InKv(op.dkeys, key.row);
               float* dvalue = key.InKv(op.dvalues, key.row);
               ClearHead(team, size, dkey);
               ClearHead(team, size, dvalue);
               int64_t end = forward.sequences.Start(key.place.sequence + 1);
               if (forward.window > 0 && key.row + forward.window < end)
                 end = key.row + forward.window;
               for (int64_t member = 0; member < group; ++member) {
                 const HeadStep step(forward, item * group + member);
                 for (int64_t query = key.row - (forward.causal ? 0 : key.place.step); query < end;
                      ++query) {
                   const PairGradient pair = GradientOfPair(
                       op, team, step, query, key.row, dots[query * forward.heads + step.head]);
                   Blend(team, size, 1, dkey, pair.ddot, step.In(forward.queries, query));
                   Blend(team, size, 1, dvalue, pair.weight, step.In(op.dy, query));
                 }
               }
             });
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<op::AttentionKernels> MakeAttentionKernels(Context& context) {
  return std::make_unique<CudaAttention>(context);
}

}  // namespace paddle_lite::gpu
