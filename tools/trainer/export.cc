#include <cctype>

#include "math/check.h"
#include "tools/trainer/command.h"

DEFINE_string(dtype, "f32", "The type of the weights in a .safetensors file: f32 or f16.");
DEFINE_string(format, "",
              "With `transformers`, --output is a folder for the model's own Python library.");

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

Result ExportFolder(const std::vector<std::string>& layers) {
  Require(InLowerCase(FLAGS_format) == "transformers",
          "--format should be transformers, got \"{}\"", FLAGS_format);
  Require(layers.size() <= 1, "export takes one layer, got {}", layers.size());
  LoadModelFromFlags().ExportTransformers(FLAGS_output, layers.empty() ? "" : layers[0]);
  return {{{"folder", FLAGS_output}}, fmt::format("wrote the folder {}\n", FLAGS_output)};
}

Result RunExport(const std::string& /*operand*/) {
  const std::vector<std::string> layers = LayersFromFlag();
  const std::string ending = InLowerCase(std::filesystem::path(FLAGS_output).extension());
  const std::string dtype = InLowerCase(FLAGS_dtype);
  Require(dtype == "f32" || dtype == "f16", "--dtype should be f32 or f16, got \"{}\"",
          FLAGS_dtype);
  Require(dtype == "f32" || (ending == ".safetensors" && FLAGS_format.empty()),
          "{}: only a .safetensors file can be f16", FLAGS_output);
  if (!FLAGS_format.empty()) return ExportFolder(layers);
  if (ending == ".npy" || ending == ".vec" || ending == ".txt") return ExportVectorsOf(layers);
  if (ending == ".onnx") {
    LoadModelFromFlags().ExportOnnx(FLAGS_output, layers);
  } else {
    Require(ending == ".safetensors" || ending == ".prototxt",
            "{}: expected the ending .onnx, .safetensors, .npy, .vec, .txt or .prototxt; or, for a "
            "folder, --format=transformers",
            FLAGS_output);
    Require(layers.empty(), "{}: this file gets the whole model, so --layers does not apply",
            FLAGS_output);
    const Model model = LoadModelFromFlags();
    ending == ".prototxt"
        ? model.ExportConfig(FLAGS_output)
        : model.Save(FLAGS_output, dtype == "f16" ? Precision::kFloat16 : Precision::kFloat32);
  }
  const uintmax_t bytes = std::filesystem::file_size(FLAGS_output);
  return {{{"bytes", bytes}}, fmt::format("wrote {} bytes to {}\n", bytes, FLAGS_output)};
}

}  // namespace

Command ExportCommand() {
  return {
      .name = "export",
      .summary =
          "Writes a model for ONNX or transformers, as one file or as a config; or its vectors.",
      .required_flags = {"model", "output"},
      .optional_flags = {"format", "layers", "dtype", "config"},
      .run = RunExport};
}

}  // namespace paddle_lite::trainer
