#include "math/check.h"
#include "tools/trainer/command.h"

namespace paddle_lite::trainer {
namespace {

Result RunExport(const std::string& /*operand*/) {
  const std::vector<std::string> layers = LayersFromFlag();
  Require(layers.size() <= 1, "export takes one layer, got {}", layers.size());
  const int64_t count =
      LoadModelFromFlags().ExportVectors(FLAGS_output, layers.empty() ? "" : layers[0]);
  return {{{"vectors", count}}, fmt::format("wrote {} vectors to {}\n", count, FLAGS_output)};
}

}  // namespace

Command ExportCommand() {
  return {
      .name = "export",
      .summary = "Writes the vectors of a model's words or items to .npy, or to word2vec's .vec.",
      .required_flags = {"model", "output"},
      .optional_flags = {"layers", "config"},
      .run = RunExport};
}

}  // namespace paddle_lite::trainer
