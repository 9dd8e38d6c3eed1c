#include "paddle_lite/tasks/evaluation.h"
#include <fmt/format.h>
#include <cmath>

namespace paddle_lite {

OrderedJson ToJson(const Evaluation& evaluation) {
  OrderedJson json = {{"loss", evaluation.loss}, {"samples", evaluation.samples}};
  for (const auto& [name, value] : evaluation.metrics) json[name] = value;
  return json;
}

std::string ToText(const Evaluation& evaluation) {
  std::string text = fmt::format("{} loss {:.4f}", evaluation.data, evaluation.loss);
  for (const auto& [name, value] : evaluation.metrics)
    text += std::isnan(value) ? fmt::format("  {} undefined", name)
                              : fmt::format("  {} {:.4f}", name, value);
  return text;
}

}  // namespace paddle_lite
