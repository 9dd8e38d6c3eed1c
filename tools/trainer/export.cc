#include <cctype>

#include "math/check.h"
#include "tools/trainer/command.h"

DEFINE_string(dtype, "f32", "The type of the weights in a .safetensors file: f32 or f16.");

namespace paddle_lite::trainer {
namespace {

std::string InLowerCase(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

Result ExportVectorsOf(const std::vector<std::string>& layers) {
  Require(layers.size() <= 1, "export takes one layer, got {}", layers.size());
  const int64_t count =
      LoadModelFromFlags().ExportVectors(FLAGS_output, layers.empty() ? "" : layers[0]);
  return {{{"vectors", count}}, fmt::format("wrote {} vectors to {}\n", count, FLAGS_output)};
}

Result RunExport(const std::string& /*operand*/) {
  const std::vector<std::string> layers = LayersFromFlag();
  const std::string ending = InLowerCase(std::filesystem::path(FLAGS_output).extension());
  const std::string dtype = InLowerCase(FLAGS_dtype);
  Require(dtype == "f32" || dtype == "f16", "--dtype should be f32 or f16, got \"{}\"",
          FLAGS_dtype);
  Require(dtype == "f32" || ending == ".safetensors", "{}: only a .safetensors file can be f16",
          FLAGS_output);
  if (ending == ".npy" || ending == ".vec" || ending == ".txt") return ExportVectorsOf(layers);
  if (ending == ".onnx") {
    LoadModelFromFlags().ExportOnnx(FLAGS_output, layers);
  } else {
    Require(ending == ".safetensors",
            "{}: expected the ending .onnx, .safetensors, .npy, .vec or .txt", FLAGS_output);
    Require(layers.empty(), "{}: this file gets the whole model, so --layers does not apply",
            FLAGS_output);
    LoadModelFromFlags().Save(FLAGS_output,
                              dtype == "f16" ? Precision::kFloat16 : Precision::kFloat32);
  }
  const uintmax_t bytes = std::filesystem::file_size(FLAGS_output);
  return {{{"bytes", bytes}}, fmt::format("wrote {} bytes to {}\n", bytes, FLAGS_output)};
}

}  // namespace

Command ExportCommand() {
  return {.name = "export",
          .summary = "Writes a model to .onnx or .safetensors, or its vectors to .npy or .vec.",
          .required_flags = {"model", "output"},
          .optional_flags = {"layers", "dtype", "config"},
          .run = RunExport};
}

}  // namespace paddle_lite::trainer
