#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

TEST_P(BackendTest, Fill) {
  CompareShapes([](Trial& t) { t.Run(op::Fill{.value = 2.5F, .y = t.Output()}); });
}

TEST_P(BackendTest, Copy) {
  CompareShapes([](Trial& t) { t.Run(op::Copy{.x = t.Input(), .y = t.Result()}); });
}

TEST_P(BackendTest, Add) {
  CompareShapes([](Trial& t) {
    const Matrix a = t.Input();
    t.Run(op::Add{.a = a, .b = t.Input(), .y = t.Output()});
    t.Run(op::Add{.a = a, .b = a, .y = a});
  });
}

TEST_P(BackendTest, Multiply) {
  CompareShapes([](Trial& t) {
    const Matrix a = t.Input();
    for (const Matrix& b : {t.Input(), t.Input(1, t.cols()), t.Input(t.rows(), 1), t.Input(1, 1)}) {
      t.Run(op::Multiply{.a = a, .b = b, .y = t.Result()});
    }
  });
}

TEST_P(BackendTest, ScaleByMember) {
  CompareShapes([](Trial& t) {
    const op::MemberTurns turns{t.Of<int64_t>(1, 1, {int64_t{1} << 40}), 3};
    const Matrix x = t.Input();
    for (const int64_t members : {1, 7}) {
      t.Run(op::ScaleByMember{turns, x, t.Input(members, t.cols()), t.Result()});
      t.Run(op::ScaleByMemberBackward{turns, x, t.Input(), t.Result(members, t.cols())});
    }
    t.Run(op::ScaleByMember{turns, x, t.Input(2, t.cols()), x});
  });
}

TEST_P(BackendTest, Activate) {
  CompareShapes([](Trial& t) {
    const Matrix x = t.Input(t.rows(), t.cols(), -6, 6);
    for (size_t i = 0; i < kActivationNames.size(); ++i) {
      t.Run(op::Activate{.activation = static_cast<Activation>(i), .x = x, .y = t.Output()});
    }
    t.Run(op::Activate{.activation = Activation::kGelu, .x = x, .y = x});
  });
}

TEST_P(BackendTest, ActivateBackward) {
  CompareShapes([](Trial& t) {
    const Matrix kept = t.Input(t.rows(), t.cols(), -4, 4);
    const Matrix dy = t.Input();
    for (size_t i = 0; i < kActivationNames.size(); ++i) {
      t.Run(op::ActivateBackward{static_cast<Activation>(i), kept, dy, t.Result()});
    }
    t.Run(op::ActivateBackward{Activation::kSilu, kept, dy, dy});
  });
}

TEST_P(BackendTest, ActivationsOfLargeValuesAreRight) {
  const auto activated = [&](Activation activation) {
    const Matrix x = Make(1, 2, {-200, 200});
    Run(op::Activate{activation, x, x});
    return Read(x);
  };
  EXPECT_EQ(activated(Activation::kSigmoid), (std::vector<float>{0, 1}));
  EXPECT_EQ(activated(Activation::kTanh), (std::vector<float>{-1, 1}));
  EXPECT_EQ(activated(Activation::kGelu), (std::vector<float>{0, 200}));
  EXPECT_EQ(activated(Activation::kSilu), (std::vector<float>{0, 200}));
}

TEST_P(BackendTest, TanhOfSmallValuesKeepsItsDigits) {
  const Matrix x = Make(1, 2, {1e-20F, -1e-4F});
  Run(op::Activate{Activation::kTanh, x, x});
  EXPECT_THAT(Read(x), AreNear({1e-20F, -1e-4F}));
}

TEST_P(BackendTest, ActivationsKeepNan) {
  for (size_t i = 0; i < kActivationNames.size(); ++i) {
    const Matrix x = Make(1, 1, {NAN});
    Run(op::Activate{static_cast<Activation>(i), x, x});
    EXPECT_TRUE(std::isnan(Read(x)[0])) << kActivationNames[i];
  }
}

TEST_P(BackendTest, ReluPassesNoGradientAtZero) {
  const Matrix dy = Make(1, 2, {5, 5});
  Run(op::ActivateBackward{Activation::kRelu, Make(1, 2, {0, 1}), dy, dy});
  EXPECT_THAT(Read(dy), AreNear({0, 5}));
}

TEST_P(BackendTest, GeluIsAccurateOverItsWholeRange) {
  std::vector<float> x = {-3e38F, -1e20F, -1e5F, -40, 40, 1e5F, 1e20F, 3e38F};
  for (int i = -1000; i <= 1000; ++i) x.push_back(static_cast<float>(i) / 97);
  const Matrix y = Blank(1, std::ssize(x));
  Run(op::Activate{Activation::kGelu, Make(1, y.cols(), x), y});
  const std::vector<float> got = Read(y);
  for (size_t i = 0; i < x.size(); ++i) {
    const double exact = x[i] * std::erfc(-x[i] / std::sqrt(2.0)) / 2;
    EXPECT_NEAR(got[i], exact, 2e-7 * (1 + std::abs(exact))) << x[i];
  }
}

}  // namespace
}  // namespace paddle_lite
