#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr float kRootOfHalf = 0.70710677F;

std::vector<Half> ToHalves(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

// Values of `interleaved` to try: 1, and some divisors of the number of columns.
std::vector<int64_t> Interleavings(int64_t cols) {
  std::vector<int64_t> counts = {1};
  for (const int64_t count : {3, 31, 32, 41}) {
    if (cols % count == 0) counts.push_back(count);
  }
  return counts;
}

TEST_P(BackendTest, L2Normalize) {
  CompareShapes([](Trial& t) {
    t.set_term_size(0);
    const Matrix x = t.Input();
    for (const int64_t vectors : Interleavings(t.cols())) {
      // The mean of the sums of squares, so that about half of the vectors are clamped.
      const float typical = static_cast<float>(t.cols()) / static_cast<float>(3 * vectors);
      for (const float epsilon : {0.0F, typical}) {
        t.Run(op::L2Normalize{x, vectors, epsilon, t.Output(), t.Output(t.rows(), vectors)});
      }
    }
  });
}

TEST_P(BackendTest, L2NormalizeOfHalves) {
  CompareShapes([](Trial& t) {
    t.set_term_size(0);
    // The squares of these overflow float16.
    const Matrix x =
        t.Of(t.rows(), t.cols(), ToHalves(t.RandomFloats(t.rows() * t.cols(), -6e4F, 6e4F)));
    for (const int64_t vectors : Interleavings(t.cols())) {
      t.Run(op::L2Normalize{x, vectors, 1e-12F, t.Output(t.rows(), t.cols(), DType::kFloat16),
                            t.Output(t.rows(), vectors)});
    }
  });
}

TEST_P(BackendTest, L2NormalizeBackward) {
  CompareShapes([](Trial& t) {
    for (const int64_t vectors : Interleavings(t.cols())) {
      // Norms of -1, 0, 1 and 2: clamped, zero and plain.
      const std::vector<int32_t> norms = t.RandomIds(t.rows() * vectors, -1, 4);
      t.Run(op::L2NormalizeBackward{
          t.Input(), t.Of(t.rows(), vectors, std::vector<float>(norms.begin(), norms.end())),
          t.Input(), t.Result()});
    }
  });
}

TEST_P(BackendTest, Softmax) {
  CompareShapes([](Trial& t) {
    t.set_term_size(0);
    t.Run(op::Softmax{.x = t.Input(t.rows(), t.cols(), -105, -95), .y = t.Output()});
  });
}

TEST_P(BackendTest, SoftmaxBackward) {
  CompareShapes([](Trial& t) { t.Run(op::SoftmaxBackward{t.Input(), t.Input(), t.Result()}); });
}

TEST_P(BackendTest, LayerNorm) {
  CompareShapes(
      [](Trial& t) {
        for (const Matrix& bias : {Matrix(), t.Input(1, t.cols())}) {
          t.Run(op::LayerNorm{t.Input(t.rows(), t.cols(), 3, 5), t.Input(1, t.cols()), bias, 1e-2F,
                              t.Output(), t.Output(t.rows(), 2),
                              /*centered=*/static_cast<bool>(bias)});
        }
      },
      1);
}

TEST_P(BackendTest, LayerNormBackward) {
  CompareShapes([](Trial& t) {
    t.set_term_size(std::sqrt(t.rows() + 1));
    const op::LayerNormBackward inputs{t.Input(), t.Input(1, t.cols()),
                                       t.Input(t.rows(), 2, 0.5F, 1), t.Input()};
    op::LayerNormBackward backward = inputs;
    backward.dx = t.Result();
    backward.dgain = t.Result(1, t.cols());
    t.Run(backward);
    backward = inputs;
    backward.centered = false;
    backward.dx = t.Result();
    backward.dbias = t.Result(1, t.cols());
    t.Run(backward);
  });
}

TEST_P(BackendTest, WeightNorm) {
  CompareShapes([](Trial& t) {
    t.set_term_size(0);
    for (const int64_t gains : {t.rows(), int64_t{1}}) {
      t.Run(
          op::WeightNorm{t.Input(), t.Input(1, gains), t.Output(1, gains), t.Output(1, t.rows())});
    }
  });
}

TEST_P(BackendTest, WeightNormBackward) {
  CompareShapes([](Trial& t) {
    const Matrix v = t.Input();
    for (const int64_t gains : {t.rows(), int64_t{1}}) {
      const auto norm = static_cast<float>(std::sqrt((gains == 1 ? v.size() : v.cols()) + 1));
      op::WeightNormBackward backward{
          v,         t.Input(1, gains), t.Input(1, gains, norm / 2, norm),
          t.Input(), t.Result(),        t.Result(1, gains)};
      t.Run(backward);
      backward.dv = backward.dweight;
      backward.dg = t.Result(1, gains);
      t.Run(backward);
    }
  });
}

TEST_P(BackendTest, RowsOfZerosAndOfExtremeValuesAreNormalized) {
  const op::L2Normalize forward{
      .x = Make(5, 2, {0, 0, 3, 4, 1e30F, 1e30F, 1e-30F, -1e-30F, 2e38F, 2e38F}),
      .y = Blank(5, 2),
      .norms = Blank(5, 1)};
  Run(forward);
  EXPECT_THAT(Read(forward.y), AreNear({0, 0, 0.6F, 0.8F, kRootOfHalf, kRootOfHalf, kRootOfHalf,
                                        -kRootOfHalf, kRootOfHalf, kRootOfHalf}));
  const Matrix dx = Blank(4, 2);
  Run(op::L2NormalizeBackward{forward.y.Rows(0, 4), forward.norms.Rows(0, 4),
                              Make(4, 2, {1, 0, 1, 0, 1, 0, 1, 0}), dx});
  constexpr float kSlope = kRootOfHalf / 2;
  EXPECT_THAT(Read(dx), AreNear({0, 0, 0.128F, -0.096F, kSlope * 1e-30F, -kSlope * 1e-30F,
                                 kSlope * 1e30F, kSlope * 1e30F}));
}

TEST_P(BackendTest, EpsilonBoundsTheSquaredNorm) {
  const op::L2Normalize forward{Make(2, 2, {3e-7F, 4e-7F, 3, -4}), 1, 1e-12F, Blank(2, 2),
                                Blank(2, 1)};
  Run(forward);
  EXPECT_THAT(Read(forward.y), AreNear({0.3F, 0.4F, 0.6F, -0.8F}));
  EXPECT_THAT(Read(forward.norms), AreNear({-1e-6F, 5}));
}

TEST_P(BackendTest, WeightNormOfZerosIsZero) {
  for (const int gains : {2, 1}) {
    const Matrix v = Make(2, 2, {0, 0, 0, 0});
    const Matrix g = Make(1, gains, std::vector<float>(gains, 1));
    const op::WeightNorm forward{v, g, Blank(1, gains), Blank(1, 2)};
    const op::WeightNormBackward backward{
        v, g, forward.norms, Make(2, 2, {1, 2, 3, 4}), Blank(2, 2), Blank(1, gains)};
    Run(forward);
    Run(backward);
    for (const Matrix& result : std::vector<Matrix>{forward.scales, backward.dv, backward.dg}) {
      EXPECT_THAT(Read(result), AreNear(std::vector<float>(result.size())));
    }
  }
}

TEST_P(BackendTest, SoftmaxOfExtremeValuesIsRight) {
  const Matrix y = Blank(2, 3);
  Run(op::Softmax{Make(2, 3, {1000, -1000, 1000, -INFINITY, 7, -INFINITY}), y});
  EXPECT_THAT(Read(y), AreNear({0.5F, 0, 0.5F, 0, 1, 0}));
}

TEST_P(BackendTest, NormsKeepNan) {
  const Matrix x = Make(1, 2, {1, NAN});
  const Matrix y = Make(2, 2, {0, 0, 0, 0});
  Run(op::Softmax{x, y.Rows(0, 1)});
  Run(op::L2Normalize{x, 1, 1e-12F, y.Rows(1, 1), Blank(1, 1)});
  for (const float value : Read(y)) EXPECT_TRUE(std::isnan(value));
}

TEST_P(BackendTest, Denormalize) {
  CompareShapes(
      [](Trial& t) {
        const Matrix x = t.Input(t.rows(), 19);
        const Matrix original = t.Input(t.rows(), t.cols(), 2, 5);
        t.Run(op::Denormalize{x, original, 0.01F, t.Output(t.rows(), 2), t.Output(t.rows(), 19)});
        t.Run(op::DenormalizeBackward{x, original, t.Input(t.rows(), 2, 1, 3),
                                      t.Input(t.rows(), 19), t.Result()});
      },
      1);
}

}  // namespace
}  // namespace paddle_lite
