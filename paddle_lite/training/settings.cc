#include "paddle_lite/training/settings.h"

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/training/optimizer.h"

namespace paddle_lite {

void CheckTrainingSettings(const ConfigFile& config) {
  BatchSize(config, 0);
  BatchesPerStep(config);
  const TrainerConfig& proto = config.proto();
  config.Within("", "", [&] {
    NonNegativeOption("num_passes", proto.num_passes());
    const double share = proto.validation_share();
    CheckedOption("validation_share", share, share == 0 || (share >= 1e-6 && share <= 0.9),
                  "0, or from 1e-6 to 0.9");
    NonNegativeOption("min_validation_rows", proto.min_validation_rows());
    RequireOption(proto.calibrate() != TrainerConfig::ALWAYS || proto.has_validation_share(),
                  "calibrate", "`calibrate: ALWAYS` needs a validation_share, such as 0.1");
    for (const int k : proto.metrics_at()) PositiveOption("metrics_at", k);
    PositiveOption("early_stopping.patience", proto.early_stopping().patience());
    NonNegativeOption("early_stopping.min_passes", proto.early_stopping().min_passes());
    const double threshold = proto.decision_threshold().probability();
    CheckedOption("decision_threshold.probability", threshold,
                  !proto.decision_threshold().has_probability() || (threshold > 0 && threshold < 1),
                  "above 0 and below 1");
    const WeightAverageConfig& average = proto.weight_average();
    CheckedOption("weight_average.decay", average.decay(),
                  average.decay() >= 0 && average.decay() < 1, "at least 0 and below 1");
    PositiveOption("weight_average.every_steps", average.every_steps());
    const ValidationSplitConfig& split = proto.validation_split();
    RequireOption(!proto.has_validation_split() || split.has_time() != split.has_group(),
                  "validation_split", "expected either a `time` or a `group` column");
    const CheckpointConfig& checkpoint = proto.checkpoint();
    NonNegativeOption("checkpoint.every_steps", checkpoint.every_steps());
    CheckedOption("checkpoint.every_minutes", checkpoint.every_minutes(),
                  checkpoint.every_minutes() >= 0, "at least 0");
    NonNegativeOption("checkpoint.keep", checkpoint.keep());
    RequireOption(checkpoint.keep() > 0 || checkpoint.every_steps() == 0, "checkpoint.keep",
                  "`keep: 0` turns checkpoints off, so every_steps does not apply");
  });
  ReadingOptions(config, DataUse::kTest, "");
  [[maybe_unused]] const Schedule checks_the_optimizer_too(config, 1, 1);
}

int BatchesPerStep(const ConfigFile& config) {
  return config.Within("", "", [count = config.proto().batches_per_step()] {
    return CheckedOption("batches_per_step", count, count > 0 && count <= 4096, "from 1 to 4096");
  });
}

std::shared_ptr<const ConfigFile> ConfigToTrainAgain(const ConfigFile& config) {
  return std::make_shared<ConfigFile>(StoredConfig(config.proto()), "the model's config");
}

std::shared_ptr<const ConfigFile> WithGroup(const ConfigFile& config, const std::string& group) {
  constexpr double kDefaultShare = 0.2;
  if (group.empty()) return config.shared_from_this();
  TrainerConfig changes;
  changes.mutable_validation_split()->set_group(group);
  if (!config.proto().has_validation_share()) changes.set_validation_share(kDefaultShare);
  Require(!config.proto().validation_split().has_time(),
          "the config's validation_split goes by time, so it cannot hold out groups of \"{}\" too",
          group);
  return WithOverrides(config.shared_from_this(), ToOneLinePrototxt(changes));
}

}  // namespace paddle_lite
