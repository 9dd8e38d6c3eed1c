#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/temp_folder.h"

namespace paddle_lite {

struct Outcome {
  int exit_code = 0;  // As a shell gives it: above 128 after a signal.
  std::string out;
  std::string err;
};

// Runs paddle_trainer as a user would, in a folder of the test's own.
class TrainerTest : public testing::Test, protected TempFolder {
 protected:
  // A shell command line, with paddle_trainer on its PATH.
  Outcome Shell(const std::string& command) const;

  // Each runs `paddle_trainer <arguments>`.
  // Expects success.
  Outcome Succeed(const std::string& arguments) const;
  // Adds --json, expects success, and returns the last line of standard output.
  nlohmann::json ResultOf(const std::string& arguments) const;
  // Expects exit code 1, and returns standard error.
  std::string FailureOf(const std::string& arguments) const;
};

}  // namespace paddle_lite
