#include "paddle_lite/training/settings.h"

#include "paddle_lite/training/schedule.h"

namespace paddle_lite {

void CheckTrainingSettings(const ConfigFile& config) {
  BatchSize(config, 0);
  config.Within("", "", [passes = config.proto().num_passes()] {
    CheckedOption("num_passes", passes, passes >= 0, "at least 0");
  });
  [[maybe_unused]] const Schedule checks_the_optimizer_too(config, 1, 1);
}

int BatchSize(const ConfigFile& config, int requested) {
  Require(requested >= 0, "batch_size should be above 0, got {}", requested);
  if (requested > 0) return requested;
  return config.Within("", "", [size = config.proto().batch_size()] {
    return CheckedOption("batch_size", size, size > 0, "above 0");
  });
}

}  // namespace paddle_lite
