#include "tests/layers/cases/layer_test.h"

#include <algorithm>

#include "tests/support/tensors.h"

namespace paddle_lite {

void OnBackend::Start(const BackendChoice& choice) {
  try {
    backend_ = choice.make();
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
}

double ExpectSameTensors(const NamedFloats& actual, const NamedFloats& expected) {
  double worst = 0;
  for (const auto& [name, values] : actual) {
    EXPECT_TRUE(expected.contains(name)) << name << " is not expected";
  }
  for (const auto& [name, values] : expected) {
    const auto found = actual.find(name);
    const std::vector<float> got = found == actual.end() ? std::vector<float>() : found->second;
    const double error = RelativeError(got, values);
    EXPECT_LE(error, 1e-5) << name << " is " << testing::PrintToString(got) << "\nand should be "
                           << testing::PrintToString(values);
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace paddle_lite
