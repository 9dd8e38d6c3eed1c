#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/check.h"
#include "tools/trainer/command.h"

DEFINE_bool(gradients, false, "Also compare every gradient with finite differences.");
DEFINE_int32(samples, 0, "Also show this many training samples, as the network will see them.");
DEFINE_bool(dot, false, "Print the network as a Graphviz graph instead of a table.");

namespace paddle_lite::trainer {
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

Result DescribeLayers(const std::vector<LayerSummary>& layers) {
  Json json = {{"parameters", 0}};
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

void AddGradientChecks(const Config& config, Result& result) {
  std::vector<std::string> wrong;
  std::vector<std::vector<std::string>> rows = {{"gradient", "error"}};
  for (const GradientCheck& check : CheckGradients(config, RunOptionsFromFlags())) {
    result.json["gradients"].push_back({{"name", check.name}, {"error", check.error}});
    rows.push_back({check.name, fmt::format("{:.1e}", check.error), "ok"});
    if (!check.passed) wrong.push_back(fmt::format("\"{}\" by {:.1e}", check.name, check.error));
  }
  Require(wrong.empty(), "{}: gradients differ from finite differences: {}", FLAGS_config,
          fmt::join(wrong, ", "));
  result.text += '\n' + FormatTable(rows);
}

void AddSamples(const Config& config, Result& result) {
  for (const SampleView& sample :
       ShowSamples(config, FLAGS_samples, FLAGS_train_data, RunOptionsFromFlags())) {
    std::vector<std::vector<std::string>> rows;
    Json json;
    for (const auto& [layer, values] : sample) {
      rows.push_back({"", layer, values});
      json[layer] = values;
    }
    result.text += fmt::format("\nsample {}\n{}", result.json["samples"].size(), FormatTable(rows));
    result.json["samples"].push_back(json);
  }
}

Result RunCheck(const std::string& /*operand*/) {
  const Config config = LoadConfigFromFlags();
  const std::vector<LayerSummary> layers =
      Summarize(config, FLAGS_train_data, RunOptionsFromFlags());
  Result result = DescribeLayers(layers);
  if (WasGiven("samples")) AddSamples(config, result);
  if (FLAGS_gradients) AddGradientChecks(config, result);
  if (FLAGS_dot) result.json["dot"] = result.text = FormatDot(layers);
  return result;
}

}  // namespace

Command CheckCommand() {
  return {
      .name = "check",
      .summary = "Checks a config, and lists each layer's shape and parameter count.",
      .required_flags = {"config"},
      .optional_flags = {"pretrained", "gradients", "dot", "samples", "train_data", "data_options"},
      .run = RunCheck};
}

}  // namespace paddle_lite::trainer
