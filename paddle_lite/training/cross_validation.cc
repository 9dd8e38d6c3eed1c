#include "paddle_lite/training/cross_validation.h"
#include <cmath>
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/evaluation.h"

namespace paddle_lite {
namespace {

// The mean and the sample standard deviation.
std::pair<double, double> MeanAndDeviation(const OrderedJson& folds, const std::string& metric) {
  const auto count = static_cast<double>(folds.size());
  double mean = 0;
  double squares = 0;
  for (const OrderedJson& fold : folds) mean += fold.value(metric, double{NAN}) / count;
  for (const OrderedJson& fold : folds)
    squares += std::pow(fold.value(metric, double{NAN}) - mean, 2);
  return {mean, std::sqrt(squares / (count - 1))};
}

}  // namespace

CommandResult CrossValidate(const Config& config, TrainOptions options, int folds,
                            const RequestContext& context) {
  Require(folds >= 2, "--folds should be at least 2, got {}", folds);
  options.save_dir.clear();
  options.resume = false;
  // A fold has nothing to save, so a signal may simply end the program.
  options.should_stop = nullptr;
  options.on_progress = nullptr;
  options.on_pass = nullptr;
  // The run on all the data gives the same notices afterwards.
  RunOptions run = context.run_options();
  run.on_notice = nullptr;
  OrderedJson each = OrderedJson::array();
  for (int index = 0; index < folds; ++index) {
    options.fold = {index, folds};
    const Evaluation evaluation = Train(config, options, run).evaluation;
    context.Log(fmt::format("fold {}/{}  {}  samples {}", index + 1, folds, ToText(evaluation),
                            evaluation.samples));
    each.push_back(ToJson(evaluation));
  }
  CommandResult result{OrderedJson::object(), fmt::format("{} folds", folds)};
  for (const auto& metric : each[0].items()) {
    if (metric.key() == "samples") continue;
    const auto [mean, deviation] = MeanAndDeviation(each, metric.key());
    result.json["mean"][metric.key()] = mean;
    result.json["deviation"][metric.key()] = deviation;
    result.text += std::isnan(mean)
                       ? fmt::format("  {} undefined", metric.key())
                       : fmt::format("  {} {:.4f} ± {:.4f}", metric.key(), mean, deviation);
  }
  result.json["folds"] = each;
  result.text += '\n';
  return result;
}

}  // namespace paddle_lite
