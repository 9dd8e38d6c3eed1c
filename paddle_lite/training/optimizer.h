#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "layers/registry.h"
#include "math/ops/update.h"
#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

// An optimizer's config, checked and with its defaults filled in.
struct OptimizerSettings {
  UpdateRule rule;
  double learning_rate = 0;
  double beta1 = 0;  // The betas for Adam's bias correction; 0 means no correction.
  double beta2 = 0;
  float clip_norm = 0;  // 0 means no clipping.

  // `step` counts from 0.
  StepRates RatesAt(int64_t step, double scheduled_rate) const;
};

struct OptimizerEntry {
  OptimizerSettings (*read)(const OptimizerConfig& config);
  // The options that it accepts, besides those that all optimizers do.
  std::set<std::string> options;
};

using OptimizerRegistry = Registry<OptimizerEntry>;

OptimizerSettings ReadOptimizer(const ConfigFile& config);

// The learning rate schedule: a linear warm-up, and then a constant, step, linear or cosine curve.
class Schedule {
 public:
  // Both counts are 0 if they are not known.
  Schedule(const ConfigFile& config, int64_t steps_in_pass, int64_t steps);

  // `step` counts from 0.
  double RateAt(int64_t step) const;

 private:
  enum class Curve : uint8_t { kConstant, kStep, kLinear, kCosine };

  void Read(int64_t steps_in_pass);

  ScheduleConfig config_;
  double peak_;
  int64_t steps_;
  int64_t warmup_ = 0;  // In steps.
  Curve curve_ = Curve::kConstant;
  int64_t steps_between_drops_ = 1;
};

}  // namespace paddle_lite

#define REGISTER_OPTIMIZER(type, read, ...)                                      \
  [[maybe_unused]] static const bool paddle_lite_optimizer_##type = /* NOLINT */ \
      ::paddle_lite::OptimizerRegistry::Get().Add(#type, {read, {__VA_ARGS__}})
