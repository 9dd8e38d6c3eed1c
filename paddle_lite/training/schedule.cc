#include "paddle_lite/training/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/suggestion.h"
#include "paddle_lite/training/optimizer.h"

namespace paddle_lite {

Schedule::Schedule(const ConfigFile& config, int64_t steps_in_pass, int64_t steps)
    : config_(config.proto().optimizer().schedule()),
      peak_(ReadOptimizer(config).learning_rate),
      steps_(steps) {
  config.Within("optimizer.schedule", "schedule: ", [&] { Read(steps_in_pass); });
}

void Schedule::Read(int64_t steps_in_pass) {
  const std::vector<std::string> names = {"constant", "step", "linear", "cosine"};
  const auto found = std::ranges::find(names, config_.type());
  RequireOption(found != names.end(), "type", "unknown type \"{}\"{}", config_.type(),
                Suggest(config_.type(), names));
  curve_ = static_cast<Curve>(found - names.begin());
  for (const std::string& option : SetOptions(config_)) {
    const bool applies =
        option == "final_learning_rate"
            ? curve_ >= Curve::kLinear
            : option == "type" || option == "warmup_steps" || curve_ == Curve::kStep;
    RequireOption(applies, option, "\"{}\" does not apply to a {} schedule", option,
                  config_.type());
  }
  CheckedOption("warmup_steps", config_.warmup_steps(), config_.warmup_steps() >= 0, "at least 0");
  const double final_rate = config_.final_learning_rate();
  CheckedOption("final_learning_rate", final_rate, final_rate >= 0 && std::isfinite(final_rate),
                "at least 0");
  RequireOption(steps_in_pass > 0 || (curve_ < Curve::kLinear && !config_.has_every_passes()),
                "type",
                "this schedule depends on the length of the run, so it needs training data or, if "
                "you pass your own batches to Step, steps_in_pass");
  if (curve_ != Curve::kStep) return;

  CheckedOption("factor", config_.factor(), config_.factor() > 0 && std::isfinite(config_.factor()),
                "above 0");
  RequireOption(config_.has_every_steps() != config_.has_every_passes(), "",
                "expected either every_steps or every_passes");
  const bool by_steps = config_.has_every_steps();
  const int64_t every = by_steps ? config_.every_steps() : config_.every_passes();
  CheckedOption(by_steps ? "every_steps" : "every_passes", every, every > 0, "above 0");
  steps_between_drops_ = by_steps ? every : std::min<int64_t>(every, INT32_MAX) * steps_in_pass;
}

double Schedule::RateAt(int64_t step) const {
  const int64_t warmup = config_.warmup_steps();
  if (step < warmup) return peak_ * static_cast<double>(step + 1) / static_cast<double>(warmup);
  if (curve_ == Curve::kConstant) return peak_;
  if (curve_ == Curve::kStep) {
    const int64_t drops = step / steps_between_drops_;
    return peak_ * std::pow(config_.factor(), drops);
  }
  const double done = static_cast<double>(step - warmup) / static_cast<double>(steps_ - warmup);
  const double left =
      curve_ == Curve::kLinear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
  return std::lerp(config_.final_learning_rate(), peak_, left);
}

}  // namespace paddle_lite
