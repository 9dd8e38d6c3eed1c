#include "tests/math/cases/trial.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "tests/math/reference/reference_backend.h"

namespace paddle_lite {
namespace {

// The difference that the harness reports when the result of a Fill with ones is then corrupted.
std::string VerdictOnDamage(const std::function<void(const Matrix&)>& damage) {
  const std::unique_ptr<Backend> backend = MakeReferenceBackend();
  Trial expected(*backend, {.rows = 2, .cols = 3, .padded = true});
  Trial actual(*backend, {.rows = 2, .cols = 3, .padded = true});
  const Matrix y = actual.Output();
  expected.Run(op::Fill{1, expected.Output()});
  actual.Run(op::Fill{1, y});
  damage(y);
  return actual.FindDifference(expected);
}

TEST(TrialTest, AllowsRoundingAndNothingElse) {
  EXPECT_EQ(VerdictOnDamage([](const Matrix& y) { y.Row(1)[2] += 1e-6F; }), "");
  EXPECT_NE(VerdictOnDamage([](const Matrix& y) { y.Row(1)[2] += 1e-4F; }), "");
  EXPECT_EQ(VerdictOnDamage([](const Matrix& y) { y.Row(1)[2] = NAN; }),
            "matrix 0 (2 x 3 float32): expected 1 at row 1, column 2, got nan");
}

TEST(TrialTest, SeesWritesToPaddingAndGuardBands) {
  EXPECT_EQ(VerdictOnDamage([](const Matrix& y) { y.Row(0)[3] = 1; }),
            "matrix 0 (2 x 3 float32): written outside, 12 bytes from its start");
  EXPECT_NE(VerdictOnDamage([](const Matrix& y) { y.Row(0)[-1] = 1; }), "");
}

}  // namespace
}  // namespace paddle_lite
