// The tests in this folder hold for every back end. A program that links them says which back ends
// it tests by defining BackendsUnderTest.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "math/backend.h"
#include "tests/math/cases/trial.h"
#include "tests/math/error_of.h"

namespace paddle_lite {

struct BackendChoice {
  std::string name;
  // Throws an Error that says why, if this machine cannot run it. Its tests are then skipped.
  std::function<std::unique_ptr<Backend>()> make;
};

inline void PrintTo(const BackendChoice& choice, std::ostream* out) { *out << choice.name; }

std::vector<BackendChoice> BackendsUnderTest();

// Matches floats that are each within a millionth of their own size of those expected.
testing::Matcher<const std::vector<float>&> AreNear(const std::vector<float>& expected);

class BackendFixture : public testing::Test {
 protected:
  using Case = std::function<void(Trial&)>;

  // For SetUp. Skips the test if `make` throws.
  void UseBackend(const std::function<std::unique_ptr<Backend>()>& make);
  Backend& backend() { return *backend_; }

  // Runs the case on this back end and on the reference, with each stride and write mode, and
  // expects the same in every matrix that it made.
  void Compare(int64_t rows, int64_t cols, const Case& run);
  // The same, for shapes that are empty, odd, narrow, wide and tall.
  void CompareShapes(const Case& run, int64_t least_cols = 0);

  // These are for tests with explicit expected values. The matrices live as long as the test.
  template <typename T = float>
  Matrix Make(int64_t rows, int64_t cols, const std::vector<T>& values) {
    return operands_->Of(rows, cols, values);
  }
  Matrix Blank(int64_t rows, int64_t cols, DType dtype = DType::kFloat32) {
    return operands_->Output(rows, cols, dtype);
  }
  template <typename T = float>
  std::vector<T> Read(const Matrix& matrix) {
    return backend_->Download<T>(matrix);
  }
  // Returns only when the operation has finished, so that its failure is thrown from here.
  template <typename Op>
  void Run(const Op& op) {
    backend_->Run(op);
    backend_->Wait();
  }
  // The message of the Error that the operation throws.
  template <typename Op>
  std::string FailureOf(const Op& op) {
    return ErrorOf([&] { Run(op); });
  }

 private:
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Trial> operands_;
};

class BackendTest : public BackendFixture, public testing::WithParamInterface<BackendChoice> {
 protected:
  void SetUp() override { UseBackend(GetParam().make); }
};

// A suite of its own, so that a back end with a second sampler can run just these again.
class SamplerTest : public BackendTest {};

}  // namespace paddle_lite
