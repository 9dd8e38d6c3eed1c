#include "tests/math/cases/backend_test.h"

#include <array>
#include <cmath>
#include <utility>

#include "tests/math/reference/reference_backend.h"

namespace paddle_lite {

INSTANTIATE_TEST_SUITE_P(, BackendTest, testing::ValuesIn(BackendsUnderTest()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SamplerTest, testing::ValuesIn(BackendsUnderTest()),
                         testing::PrintToStringParamName());

testing::Matcher<const std::vector<float>&> AreNear(const std::vector<float>& expected) {
  std::vector<testing::Matcher<float>> elements;
  elements.reserve(expected.size());
  for (const float value : expected) {
    elements.emplace_back(testing::FloatNear(value, 1e-6F * std::abs(value)));
  }
  return testing::ElementsAreArray(elements);
}

void BackendFixture::UseBackend(const std::function<std::unique_ptr<Backend>()>& make) {
  try {
    backend_ = make();
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  operands_ = std::make_unique<Trial>(*backend_, Layout{});
}

void BackendFixture::Compare(int64_t rows, int64_t cols, const Case& run) {
  const std::unique_ptr<Backend> reference = MakeReferenceBackend();
  for (const bool padded : {false, true}) {
    for (const WriteMode mode : {WriteMode::kOverwrite, WriteMode::kAdd}) {
      const Layout layout{rows, cols, padded, mode};
      Trial expected(*reference, layout);
      Trial actual(*backend_, layout);
      run(expected);
      run(actual);
      ASSERT_EQ(actual.FindDifference(expected), "") << ToString(layout);
      if (!expected.asked_for_mode()) break;
    }
  }
}

void BackendFixture::CompareShapes(const Case& run, int64_t least_cols) {
  // The last two are large enough to be split among threads.
  static constexpr std::array<std::pair<int, int>, 10> kShapes = {{{0, 33},
                                                                   {3, 0},
                                                                   {1, 1},
                                                                   {5, 64},
                                                                   {31, 33},
                                                                   {33, 31},
                                                                   {1, 1025},
                                                                   {1025, 1},
                                                                   {33, 1025},
                                                                   {1025, 31}}};
  for (const auto& [rows, cols] : kShapes) {
    if (cols >= least_cols && !HasFailure()) Compare(rows, cols, run);
  }
}

}  // namespace paddle_lite
