// The operations of steps.h, attention.h and recurrent.h.

#include <cmath>
#include <numeric>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

using Lengths = std::vector<int32_t>;
using SequenceCase = std::function<void(Trial&, const Sequences&)>;

// A case whose trial has a row for each step.
std::function<void(Trial&)> OnSequences(const Lengths& lengths, const SequenceCase& run) {
  std::vector<int32_t> offsets = {0};
  std::partial_sum(lengths.begin(), lengths.end(), std::back_inserter(offsets));
  return [offsets, run](Trial& t) { run(t, {t.Of(1, std::ssize(offsets), offsets), offsets}); };
}

// Lengths and columns: no steps at all, single steps, and uneven ones with empty ones among them.
std::vector<std::pair<Lengths, int64_t>> SequenceShapes(int64_t wide) {
  return {{{0, 0}, 3},      {{1}, 1},         {{1, 1, 1}, wide}, {{3, 0, 1, 6, 2, 0}, 33},
          {{0, 31, 2}, 16}, {{5, 9, 5}, wide}};
}

int64_t StepsIn(const Lengths& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), 0);
}

// The same sequences with five past steps, as in generation.
Sequences Continued(Sequences sequences) {
  sequences.past = 5;
  return sequences;
}

TEST_P(BackendTest, Positions) {
  for (const auto& [lengths, cols] : SequenceShapes(1025)) {
    Compare(StepsIn(lengths), cols, OnSequences(lengths, [](Trial& t, const Sequences& sequences) {
              t.Run(op::AddPositions{sequences, t.Input(), t.Input(31, t.cols()), t.Output()});
              t.Run(op::AddPositions{Continued(sequences), t.Input(), t.Input(36, t.cols()),
                                     t.Output()});
              t.Run(op::SumByPosition{sequences, t.Input(), t.Result(33, t.cols())});
            }));
  }
}

// The same sequences, each with a past of its own.
Sequences Ragged(Trial& t, Sequences sequences, const Lengths& pasts) {
  sequences.pasts = t.Of(1, std::ssize(pasts), pasts);
  sequences.host_pasts = pasts;
  return sequences;
}

TEST_P(BackendTest, PositionsInARaggedBatch) {
  Compare(6, 33, OnSequences({2, 0, 4}, [](Trial& t, const Sequences& sequences) {
            const Lengths pasts = {7, 1, 0};
            t.Run(op::AddPositions{Ragged(t, sequences, pasts), t.Input(), t.Input(9, t.cols()),
                                   t.Output()});
          }));
}

TEST_P(BackendTest, Rotate) {
  for (const auto& [heads, half] : {std::pair{1, 1}, {3, 4}, {2, 32}, {1, 33}}) {
    Compare(
        9, 2 * heads * half,
        OnSequences({3, 0, 1, 5}, [pairs = half](Trial& t, const Sequences& sequences) {
          const Matrix frequencies = t.Input(1, pairs, 0, 1);
          const Lengths pasts = {0, 5, 1'000'000, 131'070};
          t.Run(op::Rotate{sequences, frequencies, 1, false, t.Input(), t.Result()});
          t.Run(op::Rotate{Continued(sequences), frequencies, 1.5F, true, t.Input(), t.Result()});
          t.Run(op::Rotate{Ragged(t, sequences, pasts), frequencies, 1, false, t.Input(),
                           t.Result()});
        }));
  }
}

TEST_P(BackendTest, PoolSteps) {
  for (const auto& [lengths, cols] : SequenceShapes(1025)) {
    Compare(StepsIn(lengths), cols, OnSequences(lengths, [](Trial& t, const Sequences& sequences) {
              using enum StepPooling;
              const int64_t count = sequences.count();
              for (const StepPooling pooling : {kMean, kSum, kMax, kFirst, kLast}) {
                for (const int32_t skip : {0, 2}) {
                  const Matrix winners =
                      pooling == kMax ? t.Output(count, t.cols(), DType::kInt32) : Matrix();
                  t.Run(op::PoolSteps{sequences, pooling, t.Input(), t.Output(count, t.cols()),
                                      winners, skip});
                  t.Run(op::PoolStepsBackward{sequences, pooling, winners, t.Input(count, t.cols()),
                                              t.Result(), skip});
                }
              }
            }));
  }
}

TEST_P(BackendTest, PoolStepsKeepsNan) {
  const std::vector<int32_t> offsets = {0, 3};
  const Matrix y = Blank(1, 2);
  Run(op::PoolSteps{{Make(1, 2, offsets), offsets},
                    StepPooling::kMax,
                    Make<float>(3, 2, {1, NAN, NAN, 5, 2, 7}),
                    y,
                    Blank(1, 2, DType::kInt32)});
  EXPECT_THAT(Read(y), testing::Each(testing::IsNan()));
}

TEST_P(BackendTest, UnfoldAndFoldSteps) {
  for (const auto& [lengths, cols] : SequenceShapes(257)) {
    Compare(StepsIn(lengths), cols, OnSequences(lengths, [](Trial& t, const Sequences& sequences) {
              for (const Taps& taps : {Taps{1, 1, 0}, Taps{4, 1, 1}, Taps{3, 2, 4}}) {
                const int64_t wide = t.cols() * taps.count;
                t.Run(op::UnfoldSteps{sequences, taps, t.Input(), t.Output(t.rows(), wide)});
                t.Run(op::FoldSteps{sequences, taps, t.Input(t.rows(), wide), t.Result()});
              }
            }));
  }
}

void AttendEachWay(Trial& t, const Sequences& sequences) {
  const int64_t heads = t.cols() % 3 == 0 ? 3 : 1;
  for (const bool causal : {false, true}) {
    op::Attend attend{sequences, heads,     causal,     t.Input(t.rows(), t.cols(), -3, 3),
                      t.Input(), t.Input(), t.Output(), t.Output(t.rows(), heads)};
    t.Run(attend);
    t.Run(op::AttendBackward{attend, t.Input(), t.Output(), t.Output(), t.Output()});
  }
}

TEST_P(BackendTest, Attend) {
  for (const auto& [lengths, cols] : SequenceShapes(51))
    Compare(StepsIn(lengths), cols, OnSequences(lengths, AttendEachWay));
  Compare(70, 2, OnSequences({70}, AttendEachWay));  // Several bands, and more than one panel.
  Compare(106, 70, OnSequences({5, 40, 0, 1, 60}, AttendEachWay));  // Tiles that span sequences.
}

void AttendWithPositionBias(Trial& t, const Sequences& sequences) {
  const int64_t heads = t.cols() % 3 == 0 ? 3 : 1;
  // One bias for all keys, fewer biases than the sequences have offsets, and more.
  for (const auto& [causal, bias_cols] :
       {std::pair{false, 1}, {false, 7}, {true, 7}, {false, 81}}) {
    op::Attend attend{.sequences = sequences,
                      .heads = heads,
                      .causal = causal,
                      .queries = t.Input(),
                      .keys = t.Input(),
                      .values = t.Input(),
                      .y = t.Output(),
                      .log_totals = t.Output(t.rows(), heads),
                      .position_bias = t.Input(heads, bias_cols, -2, 2)};
    t.Run(attend);
    t.Run(op::AttendBackward{attend, t.Input(), t.Output(), t.Output(), t.Output(),
                             bias_cols > 1 ? t.Output(heads, bias_cols) : Matrix()});
  }
}

TEST_P(BackendTest, AttendWithPositionBias) {
  for (const auto& [lengths, cols] : SequenceShapes(51))
    Compare(StepsIn(lengths), cols, OnSequences(lengths, AttendWithPositionBias));
}

TEST_P(BackendTest, AttendWithGroupsAndAWindow) {
  Compare(35, 30, OnSequences({3, 0, 31, 1}, [](Trial& t, const Sequences& sequences) {
            for (const auto& [kv_cols, window] : {std::pair{10, 0}, {5, 4}, {30, 1}}) {
              const op::Attend attend{.sequences = sequences,
                                      .heads = 6,
                                      .causal = window > 0,
                                      .queries = t.Input(),
                                      .keys = t.Input(t.rows(), kv_cols),
                                      .values = t.Input(t.rows(), kv_cols),
                                      .y = t.Output(),
                                      .log_totals = t.Output(t.rows(), 6),
                                      .window = window};
              t.Run(attend);
              t.Run(op::AttendBackward{attend, t.Input(), t.Output(), t.Output(t.rows(), kv_cols),
                                       t.Output(t.rows(), kv_cols)});
            }
          }));
}

// Feeds three sequences in several calls. The pages start as NaN, and lie in reverse order.
void FeedInPieces(Trial& t, int64_t page_floats, const std::vector<Lengths>& pieces,
                  const std::function<void(const Sequences&, const KvPages&)>& run) {
  constexpr int64_t kOffset = 32;
  constexpr int kPagesOfEach = 5;
  const OwnedMatrix memory =
      t.backend().NewMatrix(int64_t{3} * kPagesOfEach, kOffset + page_floats);
  t.Run(op::Fill{NAN, memory.matrix});
  std::vector<int64_t> addresses;
  for (int64_t page = memory.matrix.rows() - 1; page >= 0; --page)
    addresses.push_back(reinterpret_cast<int64_t>(memory.matrix.Row(page)));
  const OwnedMatrix table = t.backend().NewMatrix(3, kPagesOfEach, DType::kInt64);
  t.backend().Upload(addresses, table.matrix);
  Lengths pasts = {0, 0, 0};
  for (const Lengths& lengths : pieces) {
    OnSequences(lengths, [&](Trial&, const Sequences& sequences) {
      run(Ragged(t, sequences, pasts), {table.matrix, kOffset});
    })(t);
    for (int i = 0; i < 3; ++i) pasts[i] += lengths[i];
  }
  t.backend().Wait();
}

std::vector<Lengths> PiecesAcrossAPage() { return {{60, 0, 1}, {11, 2, 1}, {1, 1, 0}}; }

void AttendInPieces(Trial& t, int64_t heads, int64_t kv_heads, int64_t window, int64_t bias_cols,
                    const std::vector<Lengths>& pieces = PiecesAcrossAPage()) {
  const int64_t size = t.cols() / heads;
  const Matrix bias = bias_cols > 0 ? t.Input(heads, bias_cols, -2, 2) : Matrix();
  FeedInPieces(t, kv_heads * KvPages::FloatsPerHead(size), pieces,
               [&](const Sequences& sequences, const KvPages& pages) {
                 const int64_t rows = sequences.steps();
                 t.Run(op::AttendWithKvCache{{.sequences = sequences,
                                              .heads = heads,
                                              .causal = true,
                                              .queries = t.Input(rows, t.cols(), -3, 3),
                                              .keys = t.Input(rows, kv_heads * size),
                                              .values = t.Input(rows, kv_heads * size),
                                              .y = t.Output(rows, t.cols()),
                                              .position_bias = bias,
                                              .window = window},
                                             pages});
               });
}

TEST_P(BackendTest, UnfoldStepsWithKvCache) {
  Compare(1, 33, [](Trial& t) {
    FeedInPieces(t, KvPages::kTokens * t.cols(), PiecesAcrossAPage(),
                 [&](const Sequences& sequences, const KvPages& pages) {
                   const int64_t rows = sequences.steps();
                   t.Run(op::UnfoldSteps{sequences, Taps{3, 4, 8}, t.Input(rows, t.cols()),
                                         t.Output(rows, 3 * t.cols()), pages});
                 });
  });
}

TEST_P(BackendTest, AttendWithKvCache) {
  Compare(1, 1, [](Trial& t) { AttendInPieces(t, 1, 1, 0, 0); });
  Compare(1, 10, [](Trial& t) { AttendInPieces(t, 2, 2, 0, 7); });
  Compare(1, 6 * 67, [](Trial& t) { AttendInPieces(t, 6, 2, 5, 0); });
}

// Only the last query has more keys than a GPU takes at once.
TEST_P(BackendTest, AttendOverALongKvCache) {
  Compare(1, 3, [](Trial& t) { AttendInPieces(t, 1, 1, 0, 0, {{255, 0, 0}, {2, 0, 0}}); });
}

TEST_P(BackendTest, AttendKeepsNan) {
  const std::vector<int32_t> offsets = {0, 2};
  const Matrix ones = Make<float>(2, 1, {1, 1});
  const Matrix y = Make<float>(2, 1, {0, 0});
  Run(op::Attend{{Make(1, 2, offsets), offsets},
                 1,
                 false,
                 ones,
                 Make<float>(2, 1, {NAN, 1}),
                 ones,
                 y,
                 Blank(2, 1)});
  EXPECT_THAT(Read(y), testing::Each(testing::IsNan()));
}

TEST_P(BackendTest, AttendWithHugeScores) {
  const std::vector<int32_t> offsets = {0, 2};
  const Matrix both = Make<float>(2, 1, {100, -100});
  const Matrix y = Blank(2, 1);
  Run(op::Attend{{Make(1, 2, offsets), offsets},
                 1,
                 false,
                 both,
                 both,
                 Make<float>(2, 1, {3, 4}),
                 y,
                 Blank(2, 1)});
  EXPECT_THAT(Read(y), AreNear({3, 4}));
}

void RecurEachWay(Trial& t, const Sequences& sequences, Cell cell) {
  const int64_t width = GateCount(cell) * t.cols();
  const float bound = 1 / std::sqrt(static_cast<float>(t.cols()));
  const Matrix weight = t.Input(width, t.cols(), -bound, bound);
  for (const bool reverse : {false, true}) {
    const op::Recurrence recurrence{
        sequences, cell, reverse, weight, t.Input(t.rows(), width, -3, 3), t.Output(), t.Output()};
    t.Run(op::Recur{recurrence, reverse ? Matrix() : t.Input(1, width), t.Output()});
    t.Run(op::RecurBackward{recurrence, t.Input(),
                            cell == Cell::kGru ? t.Output(t.rows(), width) : Matrix()});
  }
  t.Run(op::Recur{{sequences, cell, false, weight, t.Input(t.rows(), width)},
                  t.Input(1, width),
                  t.Output(),
                  t.Input(sequences.count(), 2 * t.cols())});
}

TEST_P(BackendTest, Recur) {
  auto shapes = SequenceShapes(97);
  // Enough for threads to divide the sequences and not the units.
  shapes.push_back({{0, 4, 1, 0, 2, 3, 1, 5, 2, 1, 1, 3, 0}, 81});
  shapes.push_back({{2, 1}, 420});  // A weight that a GPU multiplies by with cuBLAS.
  for (const auto& [lengths, cols] : shapes) {
    for (const Cell cell : {Cell::kLstm, Cell::kGru}) {
      Compare(StepsIn(lengths), cols,
              OnSequences(lengths, [cell](Trial& t, const Sequences& sequences) {
                RecurEachWay(t, sequences, cell);
              }));
    }
  }
}

TEST_P(BackendTest, SequencesMustCoverTheSteps) {
  const std::vector<int32_t> offsets = {0, 3};
  EXPECT_THAT(
      FailureOf(op::SumByPosition{{Make(1, 2, offsets), offsets}, Blank(2, 1), Blank(3, 1)}),
      testing::HasSubstr(
          "the offsets should be sorted, start at 0 and end at the number of steps"));
}

}  // namespace
}  // namespace paddle_lite
