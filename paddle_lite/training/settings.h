#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/ranks.h"
#include "paddle_lite/tasks/teaching/teacher.h"
#include "paddle_lite/types/inputs.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

// All that a training run is told. TrainOptions describes the fields of the same names.
struct RunSettings {
  std::shared_ptr<const ConfigFile> config;
  RunOptions run = {};
  // Its `source`, `drafting` and `folds` are not read, and its init_model is a path.
  schema::TrainRequest request = {};
  std::vector<Input> train_samples = {};
  std::vector<Input> test_samples = {};
  SharedModel start_from = {};
  int64_t steps_in_pass = 0;
  std::function<void(const LoadReport&)> on_init_model = {};
  std::function<void(const TrainProgress&, const std::filesystem::path&)> on_resume = {};
  std::function<void(const TrainProgress&)> on_progress = {};
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass = {};
  std::function<bool()> should_stop = {};
  Ranks ranks = Ranks();
  Fold fold = {};
  bool divide_tables = false;
  // Null unless the request has a teacher, which is then a path too.
  std::shared_ptr<const TeacherAnswers> teacher = nullptr;
  // Whether the fold's test part stands in for the validation split of another run.
  bool stands_in = false;

  int batch_size() const { return BatchSize(*config, request.batch_size()); }
  int passes() const {
    return request.has_num_passes() ? request.num_passes() : config->proto().num_passes();
  }
  bool is_fine_tuning() const {
    return !request.init_model().empty() || start_from || !config->proto().model().source().empty();
  }
  bool has_save_dir() const { return !request.save_dir().empty(); }
  bool writes_checkpoints() const {
    return has_save_dir() && config->proto().checkpoint().keep() > 0;
  }
};

// Checks every part of a config except the `model` block.
void CheckTrainingSettings(const ConfigFile& config);

int BatchesPerStep(const ConfigFile& config);

// A model's config without its data paths, so that a model that was just trained behaves like one
// that was saved and loaded.
std::shared_ptr<const ConfigFile> ConfigToTrainAgain(const ConfigFile& config);
// Makes the validation split hold out whole groups of a column, unless `group` is empty.
std::shared_ptr<const ConfigFile> WithGroup(const ConfigFile& config, const std::string& group);

}  // namespace paddle_lite
