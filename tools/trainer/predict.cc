#include <iostream>

#include "tools/trainer/command.h"

namespace paddle_lite::trainer {
namespace {

Result RunPredict(const std::string& /*operand*/) {
  PredictOptions options{FLAGS_input, LayersFromFlag(), FLAGS_batch_size};
  if (WasGiven("k")) options.k = FLAGS_k;
  options.keep = SplitAtCommas(FLAGS_keep);
  Model model = LoadModelFromFlags();
  const int64_t samples = FLAGS_output.empty() ? model.Predict(options, std::cout)
                                               : model.Predict(options, FLAGS_output);
  return {{{"samples", samples}}, ""};
}

}  // namespace

Command PredictCommand() {
  return {
      .name = "predict",
      .summary = "Runs a model on samples, and prints its outputs as JSON Lines or writes a file.",
      .required_flags = {"model", "input"},
      .optional_flags = {"output", "keep", "layers", "k", "config", "batch_size", "data_options",
                         "truncate"},
      .run = RunPredict};
}

}  // namespace paddle_lite::trainer
