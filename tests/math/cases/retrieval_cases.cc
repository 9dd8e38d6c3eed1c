#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr IdRange kItems{1, 20};

// Some ids repeat, and some are outside kItems.
Matrix RandomItems(Trial& t, int64_t count) {
  return t.Of(count, 1, t.RandomIds(count, 0, kItems.count + 2));
}

TEST_P(BackendTest, DrawCandidates) {
  CompareShapes([](Trial& t) {
    t.Run(op::DrawCandidates{{7, t.Of<int64_t>(1, 1, {3})},
                             kItems,
                             RandomItems(t, t.rows()),
                             t.Output(t.rows() + t.cols(), 1, DType::kInt32)});
  });
}

TEST_P(BackendTest, AdjustCandidates) {
  for (const auto& [rows, cols] : {std::pair{0, 0}, {1, 1}, {31, 31}, {33, 70}, {2, 1025}}) {
    for (const bool mask_repeats : {false, true}) {  // A masked logit would hide all other errors.
      Compare(rows, cols, [mask_repeats](Trial& t) {
        const auto labels = [&] { return t.Output(t.rows(), 1, DType::kInt32); };
        t.Run(op::AdjustCandidates{.logits = t.Input(), .scale = 2, .labels = labels()});
        op::AdjustCandidates adjust{.logits = t.Input(),
                                    .scale = 3,
                                    .bias = t.Input(1, t.cols()),
                                    .range = kItems,
                                    .mask_repeats = mask_repeats,
                                    .counts = t.Input(1, kItems.count + 1, 0, 50),
                                    .labels = labels(),
                                    .first_row = (t.cols() - t.rows()) / 3,
                                    .other_rows = (t.cols() - t.rows()) / 2};
        t.set_contiguous(true);
        adjust.ids = RandomItems(t, t.cols());
        t.Run(adjust);
      });
    }
  }
}

TEST_P(BackendTest, ARepeatOfTheOwnItemIsMaskedButTheItemItselfIsNot) {
  const op::AdjustCandidates adjust{.logits = Make(3, 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
                                    .ids = Make<int32_t>(3, 1, {5, 6, 5}),
                                    .range = kItems,
                                    .mask_repeats = true,
                                    .labels = Blank(3, 1, DType::kInt32)};
  Run(adjust);
  EXPECT_THAT(Read(adjust.logits),
              AreNear({1, 2, op::kMaskedLogit, 4, 5, 6, op::kMaskedLogit, 8, 9}));
}

TEST_P(BackendTest, CountIds) {
  for (const int64_t rows : {0, 1, 31, 33, 300}) {
    Compare(rows, 1, [](Trial& t) {
      t.Run(op::CountIds{RandomItems(t, t.rows()), kItems, t.Input(1, kItems.count + 1, 0, 9)});
    });
  }
}

TEST_P(BackendTest, TripletLoss) {
  CompareShapes([](Trial& t) {
    t.set_term_size(1 + std::sqrt(t.cols()));
    t.Run(op::TripletLoss{t.Input(), t.Input(), t.Input(), 1, t.Output(t.rows(), 1)});
    t.Run(op::TripletLoss{t.Input(), t.Input(), t.Input(), 0.25F, t.Output(t.rows(), 1),
                          t.Output(t.rows(), 3 * t.cols())});
  });
}

}  // namespace
}  // namespace paddle_lite
