// Says why a metric is NaN, so that it is never reported or relied on without a word.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/types/training.h"

namespace paddle_lite {

// A second loss's metrics have its layer's name in front, as in "clicks/auc".
inline bool NeedsBothClasses(std::string_view metric) {
  metric.remove_prefix(metric.rfind('/') + 1);
  return metric == "auc" || metric == "average_precision";
}

// Whether `metric` is undefined because the data has only one class.
bool LacksAClass(const Evaluation& evaluation, std::string_view metric);

// A notice for each reason why the loss or a metric has no value. `data_name` names the files.
std::vector<std::string> DescribeUndefinedMetrics(const Evaluation& evaluation,
                                                  const std::string& data_name);

}  // namespace paddle_lite
