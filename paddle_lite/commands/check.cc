#include <fmt/ranges.h>
#include <map>
#include "base/text_table.h"
#include "paddle_lite/commands/check_constraint.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

std::string EscapeForDot(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '&' ? "&amp;" : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return escaped;
}

std::string FormatDot(const std::vector<LayerSummary>& layers) {
  std::string text = "digraph network {\n  node [shape=box];\n";
  std::map<std::string, size_t> numbers;
  for (const LayerSummary& layer : layers) {
    const size_t number = numbers.emplace(layer.name, numbers.size()).first->second;
    text += fmt::format("  n{} [label=\"{}\\n{}\\n{}\"];\n", number, EscapeForDot(layer.name),
                        layer.type, layer.output);
    for (const std::string& input : layer.inputs)
      text += fmt::format("  n{} -> n{};\n", numbers.at(input), number);
  }
  return text + "}\n";
}

CommandResult DescribeLayers(const std::vector<LayerSummary>& layers) {
  OrderedJson json = {{"parameters", 0}};
  int64_t total = 0;
  std::vector<std::vector<std::string>> rows = {
      {"layer", "type", "output", "parameters", "inputs"}};
  for (const LayerSummary& layer : layers) {
    total += layer.parameters;
    json["layers"].push_back({{"name", layer.name},
                              {"type", layer.type},
                              {"shape", layer.shape},
                              {"output", layer.output},
                              {"parameters", layer.parameters},
                              {"inputs", layer.inputs}});
    rows.push_back({layer.name, layer.type, layer.output, std::to_string(layer.parameters),
                    fmt::format("{}", fmt::join(layer.inputs, ", "))});
  }
  json["parameters"] = total;
  rows.push_back({"total", "", "", std::to_string(total)});
  return {json, FormatTable(rows, {3})};
}

void AddGradientChecks(const schema::CheckRequest& request, RequestContext& context,
                       const ConfigFile& config, CommandResult& result) {
  std::vector<std::string> wrong;
  std::vector<std::vector<std::string>> rows = {{"gradient", "error"}};
  for (const GradientCheck& check : CheckGradients(config, context.run_options())) {
    result.json["gradients"].push_back({{"name", check.name}, {"error", check.error}});
    rows.push_back({check.name, fmt::format("{:.1e}", check.error), "ok"});
    if (!check.passed) wrong.push_back(fmt::format("\"{}\" by {:.1e}", check.name, check.error));
  }
  Require(wrong.empty(), "{}: gradients differ from finite differences: {}",
          request.source().config_source().config(), fmt::join(wrong, ", "));
  result.text += '\n' + FormatTable(rows);
}

void AddSamples(const schema::CheckRequest& request, RequestContext& context,
                const ConfigFile& config, CommandResult& result) {
  const DataFiles train = ChooseFiles(config, DataUse::kTrain, request.train_data(), "train_data",
                                      context.run_options());
  for (const SampleView& sample : ShowSamples(config, request.samples(), train)) {
    std::vector<std::vector<std::string>> rows;
    OrderedJson json;
    for (const auto& [layer, values] : sample) {
      rows.push_back({"", layer, values});
      json[layer] = values;
    }
    result.text += fmt::format("\nsample {}\n{}", result.json["samples"].size(), FormatTable(rows));
    result.json["samples"].push_back(json);
  }
}

CommandResult RunCheck(const schema::CheckRequest& request, RequestContext& context) {
  if (ChecksConstraint(request)) return CheckConstraint(request, context);
  if (request.source().config_source().config().empty()) {
    throw RequestError(RequestError::Kind::kMissing, "config",
                       "check needs --config, or else --model with a constraint and --input");
  }
  const auto file = context.LoadConfig();
  const ConfigFile& config = *file;
  const std::vector<LayerSummary> layers =
      Summarize(config, request.train_data(), context.run_options());
  CommandResult result = DescribeLayers(layers);
  if (request.has_samples()) AddSamples(request, context, config, result);
  if (request.gradients()) AddGradientChecks(request, context, config, result);
  if (request.dot()) result.json["dot"] = result.text = FormatDot(layers);
  return result;
}

REGISTER_COMMAND(check, RunCheck);

}  // namespace

}  // namespace paddle_lite
