#include <iostream>
#include <sstream>

#include "tools/trainer/command.h"

DEFINE_string(layers, "", "The layers to give, joined by commas. By default, the model's outputs.");

namespace paddle_lite::trainer {
namespace {

Result RunPredict(const std::string& /*operand*/) {
  PredictOptions options{.input = FLAGS_input, .batch_size = FLAGS_batch_size};
  std::istringstream names(FLAGS_layers);
  for (std::string name; std::getline(names >> std::ws, name, ',');) options.layers.push_back(name);

  Model model = LoadModelFromFlags();
  const int64_t samples = FLAGS_output.empty() ? model.Predict(options, std::cout)
                                               : model.Predict(options, FLAGS_output);
  return {{{"samples", samples}}, ""};
}

}  // namespace

Command PredictCommand() {
  return {.name = "predict",
          .summary = "Runs a model on samples, and writes what it gives.",
          .required_flags = {"model", "input"},
          .optional_flags = {"output", "layers", "config", "batch_size"},
          .run = RunPredict};
}

}  // namespace paddle_lite::trainer
