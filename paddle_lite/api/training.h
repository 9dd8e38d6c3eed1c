// Training.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/api/model.h"

namespace paddle_lite {

struct TrainProgress {
  int pass = 0;  // From 1.
  int passes = 0;
  int64_t step = 0;  // How many are done.
  int64_t steps = 0;
  int64_t samples = 0;  // In all the steps done.
  double loss = 0;      // The mean over this pass so far.
  double learning_rate = 0;
  double seconds = 0;  // Since the first step.
};

// Which tensors an initial model gave.
struct LoadReport {
  struct Growth {
    std::string name;
    int64_t rows_before = 0;
    int64_t rows = 0;
  };

  std::vector<std::string> loaded;
  std::vector<Growth> grown;        // Those of them that got rows for new words or labels.
  std::vector<std::string> left;    // Parameters that the file lacks.
  std::vector<std::string> unused;  // Tensors that the network lacks.
};

struct TrainOptions {
  // These replace the config's, if set. Files are joined by commas.
  std::string train_data;
  std::string test_data;
  std::optional<int> num_passes;
  int batch_size = 0;

  std::filesystem::path init_model;  // A model, or bare weights, to start from.
  std::filesystem::path save_dir;    // If set, gets model.safetensors and metrics.jsonl.

  std::function<void(const LoadReport&)> on_init_model;
  std::function<void(const TrainProgress&)> on_progress;  // About ten times a second.
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass;
};

struct TrainResult {
  Model model;
  Evaluation
      evaluation;  // On the test data, or else the validation share, or else the training data.
  int pass = 0;    // The one whose weights the model has: with early stopping, the best.
};

TrainResult Train(const Config& config, const TrainOptions& options, const RunOptions& run = {});

}  // namespace paddle_lite
