#pragma once

#include <cstdint>

#include "paddle_lite/config/config_file.h"

namespace paddle_lite {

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
  Curve curve_ = Curve::kConstant;
  int64_t steps_between_drops_ = 1;
};

}  // namespace paddle_lite
