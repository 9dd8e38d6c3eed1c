#include <algorithm>
#include <cctype>

#include "base/check.h"
#include "tools/trainer/command.h"

DEFINE_string(dtype, "f32",
              "The format of the weights in a .safetensors file: f32, bf16, f16, int8 or int4.");
DEFINE_string(format, "",
              "With `transformers`, --output is a folder for the model's own Python library. With "
              "`peft`, it is a folder with the LoRA adapter.");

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
  const std::string format = InLowerCase(FLAGS_format);
  Require(format == "transformers" || format == "peft",
          "--format should be transformers or peft, got \"{}\"", FLAGS_format);
  Require(layers.size() <= 1, "export takes one layer, got {}", layers.size());
  const std::string layer = layers.empty() ? "" : layers[0];
  const Model model = LoadModelFromFlags();
  const std::string python = format == "peft" ? model.ExportPeft(FLAGS_output, layer)
                                              : model.ExportTransformers(FLAGS_output, layer);
  return {{{"folder", FLAGS_output}, {"python", python}},
          fmt::format("wrote the folder {}; as its README.md says, these lines load it:\n\n{}",
                      FLAGS_output, python)};
}

Precision PrecisionFromFlag() {
  const std::vector<std::string> names = {"f32", "f16", "bf16", "int8", "int4"};  // As in the enum.
  const auto found = std::ranges::find(names, InLowerCase(FLAGS_dtype));
  Require(found != names.end(), "--dtype should be f32, bf16, f16, int8 or int4, got \"{}\"",
          FLAGS_dtype);
  return static_cast<Precision>(found - names.begin());
}

Result DescribeWrittenFile() {
  const uintmax_t bytes = std::filesystem::file_size(FLAGS_output);
  return {{{"bytes", bytes}}, fmt::format("wrote {} bytes to {}\n", bytes, FLAGS_output)};
}

// The model is tested before anything is written, so that a fault in the data leaves no file.
Result ExportAndCompare(Precision precision) {
  Evaluation before;
  {
    const Model model = LoadModelFromFlags();
    before = model.Test(FLAGS_test_data, FLAGS_batch_size);
    model.ExportCopy(FLAGS_output, precision);
  }
  RunOptions quiet = RunOptionsFromFlags();
  quiet.on_notice = nullptr;  // The notices about the data have been given.
  const Evaluation after = Model::Load(FLAGS_output, quiet).Test(FLAGS_test_data, FLAGS_batch_size);
  Result result = DescribeWrittenFile();
  result.json["before"] = ToJson(before);
  result.json["after"] = ToJson(after);
  std::vector<std::vector<std::string>> rows = {{"", "before", "after", "change"}};
  const auto compare = [&](const std::string& name, double old_value, double value) {
    result.json["change"][name] = value - old_value;
    rows.push_back({name, fmt::format("{:.4f}", old_value), fmt::format("{:.4f}", value),
                    fmt::format("{:+.4f}", value - old_value)});
  };
  compare("loss", before.loss, after.loss);
  for (size_t i = 0; i < after.metrics.size(); ++i)
    compare(after.metrics[i].first, before.metrics.at(i).second, after.metrics[i].second);
  result.text += FormatTable(rows, {1, 2, 3});
  return result;
}

Result RunExport(const std::string& /*operand*/) {
  const std::vector<std::string> layers = LayersFromFlag();
  const std::string ending = InLowerCase(std::filesystem::path(FLAGS_output).extension());
  const Precision precision = PrecisionFromFlag();
  const bool is_model_file = ending == ".safetensors" && FLAGS_format.empty();
  Require(precision == Precision::kFloat32 || is_model_file,
          "{}: only a .safetensors file can be {}", FLAGS_output, InLowerCase(FLAGS_dtype));
  Require(FLAGS_test_data.empty() || is_model_file,
          "{}: --test_data applies only to a .safetensors file", FLAGS_output);
  if (!FLAGS_format.empty()) return ExportFolder(layers);
  if (!FLAGS_overwrite) {
    RequireNoOtherWork(FLAGS_output,
                       ending == ".prototxt" ? SavedWork::kConfig : SavedWork::kExportedModel,
                       "give another --output, or --overwrite");
  }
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
    if (!FLAGS_test_data.empty()) return ExportAndCompare(precision);
    const Model model = LoadModelFromFlags();
    ending == ".prototxt" ? model.ExportConfig(FLAGS_output, FLAGS_overwrite)
                          : model.ExportCopy(FLAGS_output, precision);
  }
  return DescribeWrittenFile();
}

}  // namespace

Command ExportCommand() {
  return {.name = "export",
          .summary =
              "Writes a model for ONNX, transformers or peft, as one file or as a config; or its "
              "vectors.",
          .required_flags = {"model", "output"},
          .optional_flags = {"format", "layers", "dtype", "test_data", "batch_size", "data_options",
                             "config", "overwrite"},
          .run = RunExport};
}

}  // namespace paddle_lite::trainer
