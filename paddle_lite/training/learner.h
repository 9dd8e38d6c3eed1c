#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "paddle_lite/model/model_file.h"
#include "paddle_lite/training/ranks/divided_tables.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/step_runner.h"
#include "paddle_lite/training/weight_average.h"

namespace paddle_lite {

// The model that is being trained, with the rest of what a step reads and changes.
struct Learner {
  // The weights are undefined until they are initialised or restored.
  Learner(const RunSettings& settings, Encoders encoders);

  // Gives the weights those of `initial` or of a published model, or else their initial values.
  void Initialize(const std::optional<ModelFile>& initial,
                  const std::function<void(const LoadReport&)>& on_init_model) const;
  // A copy of the model, with the average of its weights if it keeps one.
  SharedModel Snapshot() const;

  TableSlices slices;
  std::shared_ptr<ModelState> model;
  std::unique_ptr<DividedTables> tables;  // Null unless there are slices.
  FrozenFeatures frozen_features;
  std::unique_ptr<SoftTargets> soft_targets;  // Null unless a teacher gives classes.
  StepRunner step_runner;
  WeightAverage average;
};

}  // namespace paddle_lite
