// The CUDA kernels of math/ops/attention.h.
//
// As in FlashAttention, a block takes a tile of queries of one head, and passes over tiles of keys
// with an online softmax, so no score matrix is stored and no atomics are needed. A tile is any 32
// consecutive rows of the batch, and pairs from different sequences are masked. So short sequences
// share a tile, and the grid does not depend on the lengths. Attention over a KV cache has too few
// queries for tiles, and gives each a block.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/tiles.cuh"

namespace paddle_lite::gpu {
namespace {

// The score of a key that lies `offset` steps after the query.
__device__ float ScoreOf(const op::Attend& op, float dot, int64_t head, int64_t offset) {
  return dot * op.scale() +
         (op.position_bias ? op.position_bias.Row(head)[op.BiasColumn(offset)] : 0);
}

// One query's softmax over the scores so far. A masked score is minus infinity.
class OnlineSoftmax {
 public:
  // Takes the largest of some new scores, and returns the factor that rescales the earlier sums.
  __device__ float Raise(float score) {
    const float before = largest_;
    largest_ = fmaxf(largest_, score);
    const float kept = WeightOf(before);
    total_ *= kept;
    return kept;
  }
  __device__ float WeightOf(float score) const {
    return score == -INFINITY ? 0 : Exp(score - largest_);
  }
  __device__ void AddWeights(float sum) { total_ += sum; }

  __device__ float total() const { return total_; }
  __device__ float logsumexp() const { return largest_ + logf(total_); }

 private:
  float largest_ = -INFINITY;
  float total_ = 0;
};

// Consecutive rows of the batch.
struct RowRange {
  __device__ bool Holds(int64_t row) const { return row >= begin && row < end; }

  int64_t begin;
  int64_t end;
};

// The keys that a query attends to. Both ends grow with the query's row.
__device__ RowRange KeysOf(const op::Attend& op, int64_t query) {
  const Sequences::Place place = op.sequences.Locate(query);
  const int64_t start = query - place.step;
  return {start + op.FirstSeen(place), start + op.Seen(place)};
}

// The queries that attend to a key.
__device__ RowRange QueriesOf(const op::Attend& op, int64_t key) {
  const Sequences::Place place = op.sequences.Locate(key);
  const int64_t end = op.sequences.Start(place.sequence + 1);
  return {op.causal ? key : key - place.step, op.window > 0 ? std::min(end, key + op.window) : end};
}

// A block's rows, and the rows of the other kind that they meet.
struct HeadTile {
  __device__ HeadTile(const op::Attend& op, int64_t tile, int64_t heads, bool of_queries)
      : head(tile % heads),
        first_row(tile / heads * kTileSide),
        row(first_row + RowInTile()),
        has_row(row < op.y.rows()) {
    const auto met_by = [&](int64_t at) { return of_queries ? KeysOf(op, at) : QueriesOf(op, at); };
    met = has_row ? met_by(row) : RowRange{0, 0};
    all_met = {met_by(first_row).begin,
               met_by(std::min(op.y.rows(), first_row + kTileSide) - 1).end};
  }

  int64_t head;
  int64_t first_row;
  int64_t row;  // This thread's.
  bool has_row;
  RowRange met;
  RowRange all_met;
};

__device__ TileRows HeadRows(const op::Attend& op, const Matrix& matrix, int64_t first_row,
                             int64_t head) {
  return {matrix, first_row, head * op.head_size(), op.head_size()};
}

__device__ void AttendTile(const op::Attend& op, Team team, const HeadTile& tile) {
  const int64_t kv_head = tile.head / op.group_size();
  const TileRows y = HeadRows(op, op.y, tile.first_row, tile.head);
  OnlineSoftmax softmax;
  for (int64_t first = tile.all_met.begin; first < tile.all_met.end; first += kTileSide) {
    const Quad dots = TileDots(HeadRows(op, op.queries, tile.first_row, tile.head),
                               HeadRows(op, op.keys, first, kv_head));
    const Quad scores = EachLane([&](int lane) {
      const int64_t key = first + ColInTile(lane);
      return tile.met.Holds(key) ? ScoreOf(op, dots[lane], tile.head, key - tile.row) : -INFINITY;
    });
    const float largest = fmaxf(fmaxf(scores[0], scores[1]), fmaxf(scores[2], scores[3]));
    const float kept = softmax.Raise(team.MaxOf(largest));
    const Quad weights = EachLane([&](int lane) { return softmax.WeightOf(scores[lane]); });
    softmax.AddWeights(team.SumOf(SumOfLanes(weights)));
    AddWeightedRows(weights, HeadRows(op, op.values, first, kv_head), kept,
                    first == tile.all_met.begin, y);
  }
  if (!tile.has_row) return;
  // Each thread scales the chunks that it wrote itself.
  team.ForChunks(y.cols, [&](Chunk chunk) {
    chunk.Store(chunk.Load(y.own_row()) * (1 / softmax.total()), y.own_row());
  });
  if (team.leads()) op.log_totals.Row(tile.row)[tile.head] = softmax.logsumexp();
}

// What the backward pass keeps for each head of each query.
struct QuerySums {
  Matrix dy_dot_y;  // Shaped like log_totals.
  // A row for each query and head: its share of the position bias's gradient.
  Matrix dbiases;
};

struct PairGradients {
  Quad weights = 0.0F;  // The attention weights.
  Quad dscores = 0.0F;  // The gradients of the softmax's inputs.

  __device__ void Set(int lane, const op::Attend& op, int64_t head, int64_t query, int64_t key,
                      float dot, float dweight, float dy_dot_y) {
    weights[lane] = Exp(ScoreOf(op, dot, head, key - query) - op.log_totals.Row(query)[head]);
    dscores[lane] = weights[lane] * (dweight - dy_dot_y);
  }
};

// The threads of a query take turns, because far keys share a column of the bias.
__device__ void AddBiasGradients(const op::Attend& op, Team team, int64_t first_offset,
                                 Quad dscores, float* dbias) {
  for (int turn = 0; turn < kThreadsInTileRow; ++turn) {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (turn == team.rank())
        dbias[op.BiasColumn(first_offset + ColInTile(lane))] += dscores[lane];
    }
    team.Sync();
  }
}

__device__ void FindQueryGradients(const op::AttendBackward& op, const QuerySums& sums, Team team,
                                   const HeadTile& tile) {
  const op::Attend& forward = op.forward;
  const int64_t kv_head = tile.head / forward.group_size();
  const auto own = [&](const Matrix& matrix) {
    return HeadRows(forward, matrix, tile.first_row, tile.head);
  };
  float dy_dot_y = 0;
  if (tile.has_row) {
    dy_dot_y = team.Dot(own(op.dy).own_row(), own(forward.y).own_row(), forward.head_size());
    if (team.leads()) sums.dy_dot_y.Row(tile.row)[tile.head] = dy_dot_y;
  }
  for (int64_t first = tile.all_met.begin; first < tile.all_met.end; first += kTileSide) {
    const TileRows keys = HeadRows(forward, forward.keys, first, kv_head);
    const Quad dots = TileDots(own(forward.queries), keys);
    const Quad dweights = TileDots(own(op.dy), HeadRows(forward, forward.values, first, kv_head));
    PairGradients pairs;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int64_t key = first + ColInTile(lane);
      if (tile.met.Holds(key))
        pairs.Set(lane, forward, tile.head, tile.row, key, dots[lane], dweights[lane], dy_dot_y);
    }
    AddWeightedRows(pairs.dscores * forward.scale(), keys, 1, first == tile.all_met.begin,
                    own(op.dqueries));
    if (op.dposition_bias && tile.has_row) {
      AddBiasGradients(forward, team, first - tile.row, pairs.dscores,
                       sums.dbiases.Row(tile.row * forward.heads + tile.head));
    }
  }
}

// The tile is of keys, of one key-value head. It sums over the query heads of that head's group.
__device__ void FindKeyGradients(const op::AttendBackward& op, const QuerySums& sums,
                                 const HeadTile& tile) {
  const op::Attend& forward = op.forward;
  const auto own = [&](const Matrix& matrix) {
    return HeadRows(forward, matrix, tile.first_row, tile.head);
  };
  bool is_first = true;
  for (int64_t head = tile.head * forward.group_size();
       head < (tile.head + 1) * forward.group_size(); ++head) {
    for (int64_t first = tile.all_met.begin; first < tile.all_met.end; first += kTileSide) {
      const TileRows queries = HeadRows(forward, forward.queries, first, head);
      const TileRows dy = HeadRows(forward, op.dy, first, head);
      const Quad dots = TileDots(own(forward.keys), queries);
      const Quad dweights = TileDots(own(forward.values), dy);
      PairGradients pairs;
      for (int lane = 0; lane < kLanes; ++lane) {
        const int64_t query = first + ColInTile(lane);
        if (!tile.met.Holds(query)) continue;
        pairs.Set(lane, forward, head, query, tile.row, dots[lane], dweights[lane],
                  sums.dy_dot_y.Row(query)[head]);
      }
      AddWeightedRows(pairs.dscores * forward.scale(), queries, 1, is_first, own(op.dkeys));
      AddWeightedRows(pairs.weights, dy, 1, is_first, own(op.dvalues));
      is_first = false;
    }
  }
}

// The cached keys and values of one head of one sequence.
struct CachedHead {
  __device__ float DotWithKey(const float* query, int64_t position) const {
    const float* key = pages.Key(sequence, position, head, size);
    float dot = 0;
    for (int64_t i = 0; i < size; ++i) dot += query[i] * key[i * KvPages::kTokens];
    return dot;
  }
  __device__ const float* Value(int64_t position) const {
    return pages.Value(sequence, position, head, size);
  }

  const KvPages& pages;
  int64_t sequence;
  int64_t head;
  int64_t size;
};

// The weighted sum of one column of the values that a block has scored, from `first` on. Each warp
// sums over its own keys. Only the first warp gets the result.
__device__ float SumValues(const CachedHead& cache, float own_weight, int64_t first, int64_t end,
                           int64_t col, bool has_col) {
  const int lane = threadIdx.x % kWarpThreads;
  const int64_t first_of_warp = first + threadIdx.x - lane;
  float sum = 0;
  for (int key = 0; key < kWarpThreads && first_of_warp + key < end; ++key) {
    const float weight = __shfl_sync(~0U, own_weight, key);
    if (has_col) sum += weight * cache.Value(first_of_warp + key)[col];
  }
  auto* of_threads = reinterpret_cast<float*>(shared_memory);
  of_threads[threadIdx.x] = sum;
  __syncthreads();
  for (int warp = 1; warp < Team::kWarps && threadIdx.x < kWarpThreads; ++warp)
    sum += of_threads[warp * kWarpThreads + lane];
  __syncthreads();
  return sum;
}

// Each thread of a block scores one key at a time.
__device__ void AttendOverCache(const op::AttendWithKvCache& cached, int64_t row, int64_t head) {
  const op::Attend& op = cached.attend;
  const Team block(kBlockThreads);
  const Sequences::Place place = op.sequences.Locate(row);
  const int64_t size = op.head_size();
  const CachedHead cache{cached.pages, place.sequence, head / op.group_size(), size};
  const int64_t own_position = op.sequences.Past(place.sequence) + place.step;
  const RowRange seen{op.FirstSeen(place), op.Seen(place)};
  const float* query = op.queries.Row(row) + head * size;
  float* y = op.y.Row(row) + head * size;
  OnlineSoftmax softmax;
  for (int64_t first = seen.begin; first < seen.end; first += kBlockThreads) {
    const int64_t position = first + block.rank();
    const float score = seen.Holds(position) ? ScoreOf(op, cache.DotWithKey(query, position), head,
                                                       position - own_position)
                                             : -INFINITY;
    const float kept = softmax.Raise(block.MaxOf(score));
    const float weight = softmax.WeightOf(score);
    softmax.AddWeights(block.SumOf(weight));
    const float scale = first + kBlockThreads < seen.end ? 1 : 1 / softmax.total();
    for (int64_t first_col = 0; first_col < size; first_col += kWarpThreads) {
      const int64_t col = first_col + block.rank() % kWarpThreads;
      const float sum = SumValues(cache, weight, first, seen.end, col, col < size);
      if (block.rank() < kWarpThreads && col < size)
        y[col] = (sum + (first > seen.begin ? y[col] * kept : 0)) * scale;
    }
  }
}

int64_t TilesOf(const op::Attend& op, int64_t heads) {
  return DivideRoundingUp(op.y.rows(), kTileSide) * heads;
}

void Run(Context& context, const op::Attend& op) {
  ForTiles(context, TilesOf(op, op.heads), [op] __device__(Team team, int64_t tile) {
    AttendTile(op, team, HeadTile(op, tile, op.heads, /*of_queries=*/true));
  });
}

void Run(Context& context, const op::AttendWithKvCache& op) {
  const Matrix& keys = op.attend.keys;
  ForValues(context, keys.rows(), keys.cols(), [op] __device__(int64_t row, int64_t col) {
    const op::Attend& attend = op.attend;
    const int64_t size = attend.head_size();
    const Sequences::Place place = attend.sequences.Locate(row);
    const int64_t position = attend.sequences.Past(place.sequence) + place.step;
    op.pages.Key(place.sequence, position, col / size, size)[col % size * KvPages::kTokens] =
        attend.keys.Row(row)[col];
    op.pages.Value(place.sequence, position, col / size, size)[col % size] =
        attend.values.Row(row)[col];
  });
  ForTiles(context, op.attend.y.rows() * op.attend.heads, [op] __device__(Team, int64_t item) {
    AttendOverCache(op, item / op.attend.heads, item % op.attend.heads);
  });
}

void Run(Context& context, const op::AttendBackward& op) {
  const op::Attend& forward = op.forward;
  const int64_t items = forward.log_totals.size();
  const int64_t bias_cols = op.dposition_bias.cols();
  auto* memory = context.Scratch<float>(items * (1 + bias_cols));
  const QuerySums sums{{memory, op.dy.rows(), forward.heads, DType::kFloat32, Device::kGpu},
                       {memory + items, items, bias_cols, DType::kFloat32, Device::kGpu}};
  FillMatrix(context, sums.dbiases, 0);
  ForTiles(context, TilesOf(forward, forward.heads),
           [op, sums] __device__(Team team, int64_t tile) {
             FindQueryGradients(op, sums, team,
                                HeadTile(op.forward, tile, op.forward.heads, /*of_queries=*/true));
           });
  ForTiles(context, TilesOf(forward, forward.kv_heads()),
           [op, sums] __device__(Team, int64_t tile) {
             FindKeyGradients(
                 op, sums, HeadTile(op.forward, tile, op.forward.kv_heads(), /*of_queries=*/false));
           });
  ForTeams(context, op.dposition_bias.size(), Team::SizeFor(op.dy.rows() + 1),
           [op, sums] __device__(Team team, int64_t element) {
             const int64_t head = element / sums.dbiases.cols();
             const int64_t col = element % sums.dbiases.cols();
             const float sum = team.Sum(0, op.dy.rows(), [&](int64_t row) {
               return sums.dbiases.Row(row * op.forward.heads + head)[col];
             });
             if (team.leads()) op.dposition_bias.Row(head)[col] = sum;
           });
}

}  // namespace

std::unique_ptr<op::AttentionKernels> MakeAttentionKernels(Context& context) {
  return op::AttentionKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
