#include "paddle_lite/training/optimizer.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "base/suggestion.h"

namespace paddle_lite {
namespace {

float NotNegative(std::string_view option, double value) {
  return static_cast<float>(
      CheckedOption(option, value, value >= 0 && value <= FLT_MAX, "at least 0"));
}

float Positive(std::string_view option, double value) {
  return static_cast<float>(
      CheckedOption(option, value, value >= FLT_MIN && value <= FLT_MAX, "above 0"));
}

// Turns the decay of an exponential moving average, such as beta1, into 1 - decay.
float OneMinusDecay(std::string_view option, double kept) {
  return static_cast<float>(
      1 - CheckedOption(option, kept, kept >= 0 && kept < 1, "at least 0 and below 1"));
}

OptimizerSettings ReadShared(const OptimizerConfig& config, UpdateKind kind, double learning_rate,
                             double epsilon) {
  OptimizerSettings settings{.learning_rate = config.has_learning_rate() ? config.learning_rate()
                                                                         : learning_rate};
  NotNegative("learning_rate", settings.learning_rate);
  settings.rule = {
      .kind = kind,
      .weight_decay = NotNegative("weight_decay", config.weight_decay()),
      .momentum = NotNegative("momentum", config.momentum()),
      .epsilon = Positive("epsilon", config.has_epsilon() ? config.epsilon() : epsilon)};
  if (config.has_clip_value())
    settings.rule.clip_value = Positive("clip_value", config.clip_value());
  if (config.has_clip_norm()) settings.clip_norm = Positive("clip_norm", config.clip_norm());
  return settings;
}

OptimizerSettings ReadSgd(const OptimizerConfig& config) {
  OptimizerSettings settings = ReadShared(config, UpdateKind::kSgd, 1e-3, 1e-8);
  settings.rule.nesterov = config.nesterov();
  RequireOption(!config.nesterov() || config.momentum() > 0, "nesterov",
                "nesterov needs a momentum, such as `momentum: 0.9`");
  return settings;
}

OptimizerSettings ReadAdagrad(const OptimizerConfig& config) {
  return ReadShared(config, UpdateKind::kAdagrad, 1e-2, 1e-10);
}

OptimizerSettings ReadRmsProp(const OptimizerConfig& config) {
  OptimizerSettings settings = ReadShared(config, UpdateKind::kRmsProp, 1e-2, 1e-8);
  settings.rule.square_rate = OneMinusDecay("alpha", config.alpha());
  return settings;
}

OptimizerSettings ReadAdam(const OptimizerConfig& config) {
  OptimizerSettings settings = ReadShared(config, UpdateKind::kAdam, 1e-3, 1e-8);
  settings.rule.mean_rate = OneMinusDecay("beta1", config.beta1());
  settings.rule.square_rate = OneMinusDecay("beta2", config.beta2());
  settings.beta1 = config.beta1();
  settings.beta2 = config.beta2();
  return settings;
}

OptimizerSettings ReadAdamW(const OptimizerConfig& config) {
  OptimizerSettings settings = ReadAdam(config);
  settings.rule.decoupled_decay = config.has_weight_decay() ? settings.rule.weight_decay : 0.01F;
  settings.rule.weight_decay = 0;
  return settings;
}

REGISTER_OPTIMIZER(sgd, ReadSgd, "momentum", "nesterov");
REGISTER_OPTIMIZER(adagrad, ReadAdagrad, "epsilon");
REGISTER_OPTIMIZER(rmsprop, ReadRmsProp, "alpha", "epsilon", "momentum");
REGISTER_OPTIMIZER(adam, ReadAdam, "beta1", "beta2", "epsilon");
REGISTER_OPTIMIZER(adamw, ReadAdamW, "beta1", "beta2", "epsilon");

}  // namespace

StepRates OptimizerSettings::RatesAt(int64_t step, double scheduled_rate) const {
  const auto count = static_cast<double>(step + 1);
  return {static_cast<float>(scheduled_rate), static_cast<float>(1 / (1 - std::pow(beta1, count))),
          static_cast<float>(1 / std::sqrt(1 - std::pow(beta2, count)))};
}

OptimizerSettings ReadOptimizer(const ConfigFile& config) {
  static const std::set<std::string> kTakenByAll = {"type",      "learning_rate", "weight_decay",
                                                    "clip_norm", "clip_value",    "schedule"};
  return config.Within("optimizer", "optimizer: ", [&optimizer = config.proto().optimizer()] {
    const OptimizerEntry& entry = OptimizerRegistry::Get().Find(optimizer.type());
    for (const std::string& option : SetOptions(optimizer)) {
      RequireOption(kTakenByAll.contains(option) || entry.options.contains(option), option,
                    "\"{}\" does not apply to {}", option, optimizer.type());
    }
    return entry.read(optimizer);
  });
}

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
            : option == "type" || option.starts_with("warmup_") || curve_ == Curve::kStep;
    RequireOption(applies, option, "\"{}\" does not apply to a {} schedule", option,
                  config_.type());
  }
  warmup_ = NonNegativeOption("warmup_steps", config_.warmup_steps());
  if (config_.has_warmup_share()) {
    const double share = config_.warmup_share();
    CheckedOption("warmup_share", share, share >= 0 && share < 1, "at least 0 and below 1");
    const int64_t by_share = std::llround(share * static_cast<double>(steps_));
    warmup_ = config_.has_warmup_steps() ? std::min(warmup_, by_share) : by_share;
  }
  NonNegativeOption("final_learning_rate", config_.final_learning_rate());
  RequireOption(steps_in_pass > 0 || (curve_ < Curve::kLinear && !config_.has_every_passes() &&
                                      !config_.has_warmup_share()),
                "type",
                "this schedule depends on the length of the run, so it needs training data or, if "
                "you pass your own batches to Step, steps_in_pass");
  if (curve_ != Curve::kStep) return;

  PositiveOption("factor", config_.factor());
  RequireOption(config_.has_every_steps() != config_.has_every_passes(), "",
                "expected either every_steps or every_passes");
  const bool by_steps = config_.has_every_steps();
  const int64_t every = by_steps ? config_.every_steps() : config_.every_passes();
  PositiveOption(by_steps ? "every_steps" : "every_passes", every);
  steps_between_drops_ = by_steps ? every : std::min<int64_t>(every, INT32_MAX) * steps_in_pass;
}

double Schedule::RateAt(int64_t step) const {
  if (step < warmup_) return peak_ * static_cast<double>(step + 1) / static_cast<double>(warmup_);
  if (curve_ == Curve::kConstant) return peak_;
  if (curve_ == Curve::kStep) {
    const int64_t drops = step / steps_between_drops_;
    return peak_ * std::pow(config_.factor(), drops);
  }
  const double done = static_cast<double>(step - warmup_) / static_cast<double>(steps_ - warmup_);
  const double left =
      curve_ == Curve::kLinear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
  return std::lerp(config_.final_learning_rate(), peak_, left);
}

}  // namespace paddle_lite
