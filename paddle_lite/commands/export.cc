#include "base/text_table.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/onnx/export_model.h"
#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/search/item_catalog.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_files.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/report/report.h"
#include "paddle_lite/training/test_model.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

using schema::ExportRequest;

// Empty if the request names none.
std::string OnlyLayerOf(const ExportRequest& request) {
  Require(request.layers_size() <= 1, "export takes one layer, got {}", request.layers_size());
  return request.layers().empty() ? "" : request.layers(0);
}

CommandResult ExportVectors(const ExportRequest& request, bool as_npy, const SharedModel& model) {
  OnlyLayerOf(request);
  const Towers towers = ChooseTowers(model->graph, ToVector(request.layers()));
  const NamedVectors items =
      EmbedKnownItems(ExecutionContext(model).network(), towers.candidate,
                      "name a lookup layer, or predict this one into a .npy file");
  const auto write = as_npy ? WriteNpyWithNames : WriteWord2Vec;
  write(request.output(), items, NoticeOf(model->options));
  return {{{"vectors", items.size()}},
          fmt::format("wrote {} vectors to {}\n", items.size(), request.output())};
}

CommandResult ExportFolder(const ExportRequest& request, const SharedModel& model) {
  const ExecutionContext execution(model, /*threads=*/1);
  const std::string python = ExportPublishedFolder(
      ExportedModel::Of(execution.network(), OnlyLayerOf(request)),
      request.format() == ExportRequest::PEFT, request.output(), NoticeOf(model->options));
  return {{{"folder", request.output()}, {"python", python}},
          fmt::format("wrote the folder {}; as its README.md says, these lines load it:\n\n{}",
                      request.output(), python)};
}

// Protobuf would put each option of a layer on a line of its own.
std::string ToReadablePrototxt(TrainerConfig config) {
  std::string text = "model {\n";
  for (const LayerConfig& layer : config.model().layer())
    text += fmt::format("  layer {{ {} }}\n", ToOneLinePrototxt(layer));
  config.mutable_model()->clear_layer();
  config.mutable_model()->clear_source();  // It is long, and no part of the network.
  if (config.model().ByteSizeLong() > 0)
    text += fmt::format("  {}\n", ToOneLinePrototxt(config.model()));
  config.clear_model();
  return text + "}\n" + StoredConfig(config);
}

void ExportConfig(const ExportRequest& request, const SharedModel& model) {
  const std::string text =
      "# The network alone. Its weights and what its data layers learned stay in the model,\n# "
      "which `train` takes as --init_model, and the other commands as --model.\n" +
      ToReadablePrototxt(model->graph.config().proto());
  Require(request.overwrite() || !HoldsOtherText(request.output(), text),
          "{}: the file holds another config, or an edited one; write to another path, or give "
          "--overwrite",
          request.output());
  WriteAtomically(request.output(), text);
}

// The file says that it is a copy, so a later export may replace it.
void ExportCopy(const ExportRequest& request, const SharedModel& model) {
  WriteModelFile(request.output(), model->graph, model->weights,
                 ExecutionContext(model, /*threads=*/1).backend(),
                 static_cast<Precision>(request.dtype()), {.metadata = {{kExportedKey, "true"}}});
}

CommandResult DescribeWrittenFile(const std::string& path) {
  const uintmax_t bytes = std::filesystem::file_size(path);
  return {{{"bytes", bytes}}, fmt::format("wrote {} bytes to {}\n", bytes, path)};
}

// The model is tested before anything is written, so that a fault in the data leaves no file.
CommandResult ExportAndCompare(const ExportRequest& request, SharedModel model) {
  schema::TestRequest test;
  *test.mutable_test_data() = request.test_data();
  test.set_batch_size(request.batch_size());
  const Evaluation before = TestModel(model, test);
  ExportCopy(request, model);
  RunOptions quiet = model->options;
  model.reset();              // Its memory is free before the copy is loaded.
  quiet.on_notice = nullptr;  // The notices about the data have been given.
  const Evaluation after = TestModel(LoadModel(request.output(), quiet), test);
  CommandResult result = DescribeWrittenFile(request.output());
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

CommandResult RunExport(const schema::ExportRequest& request, RequestContext& context) {
  const std::string ending = FoldCase(std::filesystem::path(request.output()).extension().string());
  const bool is_model_file = ending == ".safetensors" && !request.has_format();
  Require(request.dtype() == ExportRequest::F32 || is_model_file,
          "{}: only a .safetensors file can be {}", request.output(),
          FoldCase(ExportRequest::Dtype_Name(request.dtype())));
  Require(!request.has_test_data() || is_model_file,
          "{}: --test_data applies only to a .safetensors file", request.output());
  if (request.has_format()) return ExportFolder(request, context.GetModel());
  if (!request.overwrite()) {
    RequireNoOtherWork(request.output(),
                       ending == ".prototxt" ? SavedWork::kConfig : SavedWork::kExportedModel,
                       "give another --output, or --overwrite");
  }
  if (ending == ".npy" || ending == ".vec" || ending == ".txt")
    return ExportVectors(request, ending == ".npy", context.GetModel());
  if (ending == ".onnx") {
    onnx::WriteModel(context.GetModel(), ToVector(request.layers()), request.output());
  } else {
    Require(ending == ".safetensors" || ending == ".prototxt",
            "{}: expected the ending .onnx, .safetensors, .npy, .vec, .txt or .prototxt; or, for a "
            "folder, --format=transformers",
            request.output());
    Require(request.layers().empty(),
            "{}: this file gets the whole model, so --layers does not apply", request.output());
    if (request.has_test_data()) return ExportAndCompare(request, context.GetModel());
    (is_model_file ? ExportCopy : ExportConfig)(request, context.GetModel());
  }
  return DescribeWrittenFile(request.output());
}

REGISTER_COMMAND(export, RunExport);

}  // namespace

}  // namespace paddle_lite
