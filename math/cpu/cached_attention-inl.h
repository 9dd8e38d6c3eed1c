// The CPU kernel of op::AttendWithKvCache. attention.cc includes this in each instruction set's
// namespace, after packed_matrix-inl.h.
//
// The queries that share a head of keys are the rows of one product: row r is query head
// r % group_size of step r / group_size. So even a single step reads each key once for its whole
// group. A row's sums run page by page from the start of its sequence, and the keys that it does
// not see only add zeros to them, which is why its bits do not depend on the rows around it.

static_assert(KvPages::kTokens % kPanelCols == 0);

inline void AppendToPages(Context& context, const op::AttendWithKvCache& op) {
  const op::Attend& attend = op.attend;
  const int64_t size = attend.head_size();
  const int64_t heads = attend.kv_heads();
  const int64_t cost = 4 * attend.keys.size();
  context.Split(attend.keys.rows(), kFloatsInLine, cost, [&](Range rows, int) HWY_ATTR {
    for (int64_t head = 0; head < heads; ++head) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const auto [sequence, step] = attend.sequences.Locate(row);
        const int64_t position = attend.sequences.Past(sequence) + step;
        const float* from = attend.keys.Row(row) + head * size;
        float* key = op.pages.Key(sequence, position, head, size);
        for (int64_t i = 0; i < size; ++i) key[i * KvPages::kTokens] = from[i];
        std::copy_n(attend.values.Row(row) + head * size, size,
                    op.pages.Value(sequence, position, head, size));
      }
    }
  });
}

// A few consecutive query rows of one sequence and one head of keys.
class QueryBand {
 public:
  static constexpr int64_t kMostRows = 4 * kTileRows;

  QueryBand(const op::AttendWithKvCache& op, int64_t sequence, int64_t kv_head, Range rows,
            Scratch& scratch)
      : op_(op.attend),
        pages_(op.pages),
        sequence_(sequence),
        kv_head_(kv_head),
        rows_(rows.size()),
        size_(op_.head_size()),
        stride_(KvPages::ValueStride(size_)) {
    const int64_t group = op_.group_size();
    for (int64_t row = 0; row < rows_; ++row) {
      const Sequences::Place place{sequence, (rows.begin + row) / group};
      queries_[row] = {op_.sequences.Start(sequence) + place.step,
                       kv_head * group + (rows.begin + row) % group,
                       {op_.FirstSeen(place), op_.Seen(place)}};
    }
    keys_ = {queries_[0].seen.begin / KvPages::kTokens * KvPages::kTokens,
             queries_[rows_ - 1].seen.end};
    // The extra line keeps the rows from falling into the same cache sets.
    score_stride_ = RoundUp(keys_.size(), KvPages::kTokens) + kFloatsInLine;
    vectors_ = scratch.Get<float>(rows_ * (stride_ + score_stride_));
    scores_ = vectors_ + rows_ * stride_;
  }

  void Attend() {
    // Scores are in base 2, which saves a multiplication for each of them.
    const float scale = op_.scale() * std::numbers::log2e_v<float>;
    for (int64_t row = 0; row < rows_; ++row) {
      ForChunks(size_, [&, from = HeadIn(op_.queries, row)](auto chunk) HWY_ATTR {
        Chunk<true>{chunk.start}.Store(chunk.Load(from) * scale, vectors_ + row * stride_);
      });
    }
    MultiplyByKeys();
    // The softmax takes separate loops over the rows, so that the rows' latencies overlap.
    float largest[kMostRows];
    float totals[kMostRows];
    for (int64_t row = 0; row < rows_; ++row) largest[row] = MaskScores(row);
    for (int64_t row = 0; row < rows_; ++row) totals[row] = Exponentiate(row, largest[row]);
    MultiplyByValues();
    for (int64_t row = 0; row < rows_; ++row) {
      ForChunks(size_, [&, share = 1 / totals[row], to = HeadIn(op_.y, row)](auto chunk) HWY_ATTR {
        chunk.Store(chunk.Load(vectors_ + row * stride_) * share, to);
      });
    }
  }

 private:
  struct Query {
    int64_t row;  // In the operation's matrices.
    int64_t head;
    Range seen;  // The positions of the keys that it attends to.
  };

  float* HeadIn(const Matrix& matrix, int64_t row) const {
    return matrix.Row(queries_[row].row) + queries_[row].head * size_;
  }

  // Calls body(first row, rows, count) for each tile of rows that sees `count` keys of a page.
  template <typename Body>
  HWY_INLINE void ForTiles(int64_t page_start, const Body& body) const {
    for (int64_t row = 0; row < rows_; row += kTileRows) {
      const int64_t rows = std::min(kTileRows, rows_ - row);
      const int64_t count = queries_[row + rows - 1].seen.end - page_start;
      if (count > 0) body(row, rows, std::min(count, KvPages::kTokens));
    }
  }

  void MultiplyByKeys() const {
    Tile tile{.a_row_step = stride_,
              .a_depth_step = 1,
              .panel_width = KvPages::kTokens,
              .depth = size_,
              .c_stride = score_stride_};
    for (int64_t start = keys_.begin; start < keys_.end; start += KvPages::kTokens) {
      const float* keys = pages_.Key(sequence_, start, kv_head_, size_);
      ForTiles(start, [&](int64_t row, int64_t rows, int64_t count) HWY_ATTR {
        tile.a = vectors_ + row * stride_;
        for (int64_t col = 0; col < count; col += kPanelCols) {
          tile.panel = keys + col;
          tile.c = scores_ + row * score_stride_ + (start - keys_.begin) + col;
          tile.cols = std::min(kPanelCols, RoundUp(count - col, kLanes));
          MultiplyTile(rows, tile);
        }
      });
    }
  }

  // Adds the position bias, hides the keys that the row does not see, and returns the largest
  // score.
  HWY_INLINE float MaskScores(int64_t row) const {
    float* scores = scores_ + row * score_stride_;
    const Query& query = queries_[row];
    const int64_t count = query.seen.end - keys_.begin;
    if (op_.position_bias) {
      const float* bias = op_.position_bias.Row(query.head);
      for (int64_t i = 0; i < count; ++i) {
        scores[i] =
            std::fma(bias[op_.BiasColumn(i + 1 - count)], std::numbers::log2e_v<float>, scores[i]);
      }
    }
    std::fill_n(scores, query.seen.begin - keys_.begin, -INFINITY);
    Real largest = -INFINITY;
    ForChunks(count, [&](auto chunk) HWY_ATTR {
      // Whatever this does with NaN, the score itself still makes the result NaN.
      const Real score = chunk.Padded(Chunk<true>{chunk.start}.Load(scores), -INFINITY);
      largest = hn::Max(largest.lanes, score.lanes);
    });
    return MaxOfLanes(largest);
  }

  // Turns a row's scores into weights, with zeros for the band's later keys. Returns their sum.
  HWY_INLINE float Exponentiate(int64_t row, Real largest) const {
    float* scores = scores_ + row * score_stride_;
    const int64_t count = queries_[row].seen.end - keys_.begin;
    Real total = 0.0F;
    ForChunks(count, [&](auto chunk) HWY_ATTR {
      const Chunk<true> whole{chunk.start};
      const Real weight = chunk.Padded(Exp2(whole.Load(scores) - largest), 0);
      whole.Store(weight, scores);
      total = total + weight;
    });
    for (int64_t at = RoundUp(count, kLanes); at < keys_.size(); at += kLanes)
      Chunk<true>{at}.Store(0.0F, scores);
    return SumOfLanes(total);
  }

  void MultiplyByValues() const {
    Tile tile{.a_row_step = score_stride_,
              .a_depth_step = 1,
              .panel_width = stride_,
              .c_stride = stride_};
    for (int64_t start = keys_.begin; start < keys_.end; start += KvPages::kTokens) {
      const float* values = pages_.Value(sequence_, start, kv_head_, size_);
      tile.add = start > keys_.begin;
      ForTiles(start, [&](int64_t row, int64_t rows, int64_t count) HWY_ATTR {
        tile.a = scores_ + row * score_stride_ + (start - keys_.begin);
        tile.depth = count;
        for (int64_t col = 0; col < size_; col += kPanelCols) {
          tile.panel = values + col;
          tile.c = vectors_ + row * stride_ + col;
          tile.cols = std::min(kPanelCols, RoundUp(size_ - col, kLanes));
          MultiplyTile(rows, tile);
        }
      });
    }
  }

  const op::Attend& op_;
  const KvPages& pages_;
  int64_t sequence_;
  int64_t kv_head_;
  int64_t rows_;
  int64_t size_;
  int64_t stride_;  // Of vectors_, and of the values in a page.
  Query queries_[kMostRows];
  Range keys_;  // The positions that any row sees, from the start of a page.
  int64_t score_stride_;
  float* vectors_;  // The scaled queries, and later the weighted sums of the values.
  float* scores_;
};

// Threads get equal shares of the work, which grows with the number of keys that a band sees.
inline void AttendToPages(Context& context, const op::AttendWithKvCache& op) {
  const op::Attend& attend = op.attend;
  const int64_t group = attend.group_size();
  const int64_t kv_heads = attend.kv_heads();
  const auto for_bands = [&](const auto& body) HWY_ATTR {
    for (int64_t sequence = 0; sequence < attend.sequences.count(); ++sequence) {
      const int64_t count = attend.sequences.Length(sequence) * group;
      for (int64_t head = 0; head < kv_heads; ++head) {
        for (int64_t first = 0; first < count; first += QueryBand::kMostRows) {
          const Range rows{first, std::min(count, first + QueryBand::kMostRows)};
          const Sequences::Place last{sequence, (rows.end - 1) / group};
          const int64_t keys = attend.Seen(last) - attend.FirstSeen(last) + kFloatsInLine;
          // Reading the keys and values from memory costs about as much as a tile of rows.
          body(sequence, head, rows, keys * (rows.size() + kTileRows));
        }
      }
    }
  };
  int64_t total = 0;
  for_bands([&](int64_t, int64_t, Range, int64_t work) { total += work; });
  context.Split(total, 1, total * attend.head_size() / 3, [&](Range share, int task) HWY_ATTR {
    int64_t before = 0;
    for_bands([&](int64_t sequence, int64_t head, Range rows, int64_t work) HWY_ATTR {
      const int64_t middle = std::exchange(before, before + work) + work / 2;
      if (middle >= share.begin && middle < share.end)
        QueryBand(op, sequence, head, rows, context.task_scratch(task)).Attend();
    });
  });
}
