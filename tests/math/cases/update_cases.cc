#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

const std::vector<UpdateRule> kUpdateRules = {
    {.kind = UpdateKind::kSgd},
    {.kind = UpdateKind::kSgd, .clip_value = 0.3F, .weight_decay = 0.1F, .momentum = 0.9F},
    {.kind = UpdateKind::kSgd, .momentum = 0.8F, .nesterov = true},
    {.kind = UpdateKind::kAdagrad, .epsilon = 0.01F},
    {.kind = UpdateKind::kRmsProp, .square_rate = 0.1F, .epsilon = 0.01F},
    {.kind = UpdateKind::kRmsProp, .momentum = 0.7F, .square_rate = 0.1F, .epsilon = 0.01F},
    {.kind = UpdateKind::kAdam,
     .decoupled_decay = 0.2F,
     .mean_rate = 0.1F,
     .square_rate = 0.05F,
     .epsilon = 0.01F}};

// A sparse gradient holds every second row, in reverse order, and has one spare row.
UpdateTarget RandomTarget(Trial& t, const UpdateRule& rule, int64_t rows, int64_t cols,
                          bool sparse) {
  t.set_contiguous(true);
  UpdateTarget target{.value = t.Input(rows, cols)};
  if (rule.keeps_mean()) target.mean = t.Input(rows, cols);
  if (rule.keeps_square()) target.square = t.Input(rows, cols, 0, 1);
  if (!sparse) {
    target.gradient = t.Input(rows, cols);
    return target;
  }
  std::vector<int32_t> used;
  for (auto row = static_cast<int32_t>(rows) - 1; row >= 0; row -= 2) used.push_back(row);
  const auto count = static_cast<int32_t>(used.size());
  used.push_back(0);
  target.sparse_gradient = {t.Of<int32_t>(1, 1, {count}), t.Of(count + 1, 1, used),
                            t.Input(count + 1, cols)};
  return target;
}

// A dense and a sparse target of the trial's shape with a padding row, and then a small one
// without.
std::vector<UpdateTarget> MixedTargets(Trial& t, const UpdateRule& rule) {
  std::vector<UpdateTarget> targets = {RandomTarget(t, rule, t.rows(), t.cols(), false),
                                       RandomTarget(t, rule, t.rows(), t.cols(), true),
                                       RandomTarget(t, rule, 1, 5, false)};
  if (t.rows() > 2) targets[0].padding_row = targets[1].padding_row = 2;
  targets[1].rate_scale = 0.5F;
  targets[2].rate_scale = 3;
  return targets;
}

Matrix SomeRates(Trial& t) { return t.Of<float>(1, 3, {0.1F, 1.5F, 1.2F}); }

TEST_P(BackendTest, Update) {
  for (const UpdateRule& rule : kUpdateRules) {
    CompareShapes([&](Trial& t) {
      t.Run(op::Update{.rule = rule, .rates = SomeRates(t), .targets = MixedTargets(t, rule)});
    });
  }
}

TEST_P(BackendTest, UpdateStopsAfterABadStep) {
  for (const int64_t first_bad_step : {op::kNoStep, int64_t{0}}) {
    Compare(5, 33, [&](Trial& t) {
      const UpdateRule& rule = kUpdateRules.back();
      t.Run(op::Update{
          rule, SomeRates(t), {}, t.Of<int64_t>(1, 1, {first_bad_step}), MixedTargets(t, rule)});
    });
  }
}

TEST_P(BackendTest, ClipByNorm) {
  CompareShapes([](Trial& t) {
    t.set_term_size(0);
    const std::vector<UpdateTarget> targets = MixedTargets(t, {});
    for (const float max_norm : {0.5F, 1e4F})
      t.Run(op::ClipByNorm{targets, max_norm, t.Output(1, 1), t.Output(1, 1, DType::kFloat64)});
    t.Run(op::ClipByNorm{{}, 1, t.Output(1, 1)});
  });
}

TEST_P(BackendTest, ClippedUpdateOfManyTargets) {
  Compare(3, 7, [](Trial& t) {
    const UpdateRule& rule = kUpdateRules[1];
    std::vector<UpdateTarget> targets(50);
    for (int i = 0; i < 50; ++i) targets[i] = RandomTarget(t, rule, 1 + i % 7, 1 + i, i % 3 == 0);
    const Matrix scale = t.Output(1, 1);
    t.Run(op::ClipByNorm{targets, 20, scale});
    t.Run(op::Update{rule, SomeRates(t), scale, {}, targets});
  });
}

TEST_P(BackendTest, ClipByNormSurvivesHugeGradientsAndKeepsNan) {
  const auto scale_for = [&](float gradient) {
    const std::vector<UpdateTarget> targets = {
        {.value = Blank(1, 2), .gradient = Make(1, 2, {3e30F, gradient})}};
    const Matrix scale = Make(1, 1, {0});
    Run(op::ClipByNorm{targets, 1, scale});
    return Read(scale);
  };
  EXPECT_THAT(scale_for(4e30F), AreNear({2e-31F}));
  EXPECT_TRUE(std::isnan(scale_for(NAN)[0]));
}

}  // namespace
}  // namespace paddle_lite
