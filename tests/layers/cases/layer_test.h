// The tests in this folder hold for every back end. A program that links them says which back ends
// it tests by defining BackendsUnderTest.
#pragma once

#include <memory>
#include <string>
#include <tuple>

#include "tests/math/cases/backend_test.h"
#include "tests/support/test_network.h"

namespace paddle_lite {

// A test with a back end. It is skipped if this machine cannot run that one.
class OnBackend : public testing::Test {
 protected:
  void Start(const BackendChoice& choice);
  Backend& backend() { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

// Runs once on each back end.
class LayerTest : public OnBackend, public testing::WithParamInterface<BackendChoice> {
 protected:
  void SetUp() override { Start(GetParam()); }
};

// Runs on each back end, for each of a list of names.
class NamedCaseTest : public OnBackend,
                      public testing::WithParamInterface<std::tuple<BackendChoice, std::string>> {
 public:
  static std::string Describe(const testing::TestParamInfo<ParamType>& info) {
    return std::get<0>(info.param).name + "_" + std::get<1>(info.param);
  }

 protected:
  void SetUp() override { Start(std::get<0>(GetParam())); }
  static const std::string& name() { return std::get<1>(GetParam()); }
};

// Expects the same names, and each tensor within float32 rounding: 1e-5 of its norm. Returns the
// worst error.
double ExpectSameTensors(const NamedFloats& actual, const NamedFloats& expected);

}  // namespace paddle_lite
