#include <fmt/format.h>

#include "tools/trainer/command.h"

namespace paddle_lite::trainer {
namespace {

Result RunTest(const std::string& /*operand*/) {
  const Evaluation evaluation = LoadModelFromFlags().Test(FLAGS_test_data, FLAGS_batch_size);
  return {ToJson(evaluation),
          fmt::format("{}  samples {}\n", ToText(evaluation), evaluation.samples)};
}

}  // namespace

Command TestCommand() {
  return {.name = "test",
          .summary = "Measures a model's loss and metrics.",
          .required_flags = {"model"},
          .optional_flags = {"test_data", "config", "batch_size", "data_options"},
          .run = RunTest};
}

}  // namespace paddle_lite::trainer
