#include "paddle_lite/training/undefined_metrics.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace paddle_lite {

// The other cause of an AUC of NaN is a score of NaN, which also makes the loss NaN.
bool LacksAClass(const Evaluation& evaluation, std::string_view metric) {
  return NeedsBothClasses(metric) && !std::isnan(evaluation.loss) &&
         std::ranges::any_of(evaluation.metrics, [metric](const auto& named) {
           return named.first == metric && std::isnan(named.second);
         });
}

std::vector<std::string> DescribeUndefinedMetrics(const Evaluation& evaluation,
                                                  const std::string& data_name) {
  if (!std::isfinite(evaluation.loss)) {
    return {fmt::format(
        "{}: the {} loss is not finite, so its metrics may be undefined too and cannot rank "
        "epochs; look for extreme values in the data",
        data_name, evaluation.data)};
  }
  std::vector<std::string> notices;
  std::vector<std::string> without_targets;
  for (const auto& [name, value] : evaluation.metrics) {
    if (LacksAClass(evaluation, name)) {
      notices.push_back(fmt::format(
          "{}: {} is undefined: it needs both classes, and the {} data has only one class",
          data_name, name, evaluation.data));
    } else if (std::isnan(value)) {
      without_targets.push_back(name);
    }
  }
  if (!without_targets.empty()) {
    notices.push_back(
        fmt::format("{}: the {} data has no targets to score, so these are undefined: {}",
                    data_name, evaluation.data, fmt::join(without_targets, ", ")));
  }
  return notices;
}

}  // namespace paddle_lite
