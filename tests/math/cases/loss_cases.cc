#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

op::SoftmaxCrossEntropy RandomCrossEntropy(Trial& t, int32_t first_id) {
  return {.logits = t.Input(t.rows(), t.cols(), -5, 5),
          .labels = t.Of(t.rows(), 1, t.RandomIds(t.rows(), first_id, static_cast<int>(t.cols()))),
          .first_id = first_id,
          .losses = t.Output(t.rows(), 1)};
}

TEST_P(BackendTest, SoftmaxCrossEntropy) {
  CompareShapes([](Trial& t) { t.Run(RandomCrossEntropy(t, 0)); }, 1);
}

TEST_P(BackendTest, SoftmaxCrossEntropyWithOptions) {
  for (const auto& [weighted, smoothing] : {std::pair{false, 0.2F}, {true, 0.0F}, {true, 0.2F}}) {
    CompareShapes(
        [&](Trial& t) {
          op::SoftmaxCrossEntropy loss = RandomCrossEntropy(t, 1);
          if (weighted) loss.class_weights = t.Input(1, t.cols(), 0, 2);
          loss.label_smoothing = smoothing;
          loss.row_weights = t.Output(t.rows(), 1);
          loss.slopes = t.Output();
          t.Run(loss);
        },
        1);
  }
}

TEST_P(BackendTest, SoftmaxCrossEntropySkipsIgnoredLabels) {
  CompareShapes(
      [](Trial& t) {
        std::vector<int32_t> labels = t.RandomIds(t.rows(), 0, static_cast<int>(t.cols()));
        for (size_t row = 0; row < labels.size(); row += 3) labels[row] = kIgnoredId;
        t.Run(op::SoftmaxCrossEntropy{.logits = t.Input(t.rows(), t.cols(), -5, 5),
                                      .labels = t.Of(t.rows(), 1, labels),
                                      .losses = t.Output(t.rows(), 1),
                                      .row_weights = t.Output(t.rows(), 1),
                                      .slopes = t.Output()});
      },
      1);
}

TEST_P(BackendTest, PairLoss) {
  CompareShapes(
      [](Trial& t) {
        t.set_term_size(1 / static_cast<double>(t.cols()));
        const Matrix x = t.Input(t.rows(), t.cols(), -8, 8);
        const Matrix targets = t.Input(t.rows(), t.cols(), 0, 1);
        using enum op::PairLossKind;
        for (const op::PairLossKind kind : {kSigmoidCrossEntropy, kSquareError, kAbsoluteError}) {
          t.Run(op::PairLoss{kind, x, targets, t.Output(t.rows(), 1)});
          t.Run(op::PairLoss{kind, x, targets, t.Output(t.rows(), 1), t.Output()});
        }
        const Matrix settings = t.Input(1, t.cols(), 0.1F, 0.9F);
        for (const op::PairLossKind kind : {kHuber, kQuantile}) {
          t.Run(op::PairLoss{kind, x, targets, t.Output(t.rows(), 1), t.Output(), settings});
          t.Run(op::PairLoss{kind, x, x, t.Output(t.rows(), 1), t.Output(), settings});
        }
      },
      1);
}

TEST_P(BackendTest, SumLosses) {
  CompareShapes([](Trial& t) {
    const Matrix losses = t.Input(t.rows(), 1, 0, 3);
    t.Run(op::SumLosses{.losses = losses, .totals = t.Output(1, 2, DType::kFloat64)});
    t.Run(op::SumLosses{losses, t.Input(t.rows(), 1, 0, 2), t.Output(1, 2, DType::kFloat64)});
  });
}

TEST_P(BackendTest, LossBackward) {
  CompareShapes([](Trial& t) {
    for (const double total_weight : {0.0, 2.5}) {
      t.Run(op::LossBackward{t.Input(), t.Of<double>(1, 2, {7, total_weight}), 3, t.Result()});
    }
  });
}

TEST_P(BackendTest, TallyLossAddsAndRemembersTheFirstBadStep) {
  const Matrix running = Make<double>(1, 2, {1, 10});
  const Matrix first_bad_step = Make<int64_t>(1, 1, {op::kNoStep});
  const auto tally = [&](int64_t step, double loss) {
    Run(op::TallyLoss{Make<double>(1, 2, {loss, 4}), running, Make<int64_t>(1, 1, {step}),
                      first_bad_step});
    return Read<int64_t>(first_bad_step)[0];
  };
  EXPECT_EQ(tally(0, 0.5), op::kNoStep);
  EXPECT_EQ(Read<double>(running), (std::vector<double>{1.5, 14}));
  EXPECT_EQ(tally(5'000'000'000, INFINITY), 5'000'000'000);
  EXPECT_EQ(tally(5'000'000'001, NAN), 5'000'000'000);
}

TEST_P(BackendTest, CrossEntropyOfExtremeLogitsIsRight) {
  const op::SoftmaxCrossEntropy loss{.logits = Make(3, 2, {1000, -1000, 1000, -1000, 3, -INFINITY}),
                                     .labels = Make<int32_t>(3, 1, {0, 1, 0}),
                                     .losses = Blank(3, 1),
                                     .slopes = Blank(3, 2)};
  Run(loss);
  EXPECT_THAT(Read(loss.losses), AreNear({0, 2000, 0}));
  EXPECT_THAT(Read(loss.slopes), AreNear({0, 0, 1, -1, 0, 0}));
}

TEST_P(BackendTest, SigmoidCrossEntropyOfExtremeLogitsIsRight) {
  const op::PairLoss loss{op::PairLossKind::kSigmoidCrossEntropy, Make(3, 1, {1000, -1000, 1000}),
                          Make(3, 1, {0, 1, 1}), Blank(3, 1), Blank(3, 1)};
  Run(loss);
  EXPECT_THAT(Read(loss.losses), AreNear({1000, 1000, 0}));
  EXPECT_THAT(Read(loss.slopes), AreNear({1, -1, 0}));
}

TEST_P(BackendTest, LossesKeepNan) {
  const Matrix x = Make(1, 2, {1, NAN});
  const Matrix losses = Make(2, 1, {0, 0});
  Run(op::SoftmaxCrossEntropy{
      .logits = x, .labels = Make<int32_t>(1, 1, {0}), .losses = losses.Rows(0, 1)});
  Run(op::PairLoss{op::PairLossKind::kSigmoidCrossEntropy, x, Make(1, 2, {0, 1}),
                   losses.Rows(1, 1)});
  for (const float loss : Read(losses)) EXPECT_TRUE(std::isnan(loss));
}

TEST_P(BackendTest, TheFirstLabelOutsideItsRangeIsReported) {
  const auto failure = [&](int32_t label) {
    return FailureOf(op::SoftmaxCrossEntropy{.logits = Make(3, 2, std::vector<float>(6)),
                                             .labels = Make<int32_t>(3, 1, {2, label, 77}),
                                             .first_id = 1,
                                             .losses = Blank(3, 1),
                                             .slopes = Blank(3, 2)});
  };
  EXPECT_EQ(failure(0), "row 1: id 0 is outside the range 1 to 2");
  EXPECT_EQ(failure(3), "row 1: id 3 is outside the range 1 to 2");
  EXPECT_EQ(failure(INT32_MIN), "row 1: id -2147483648 is outside the range 1 to 2");
}

}  // namespace
}  // namespace paddle_lite
