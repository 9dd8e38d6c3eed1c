// Looking at a config without training it: shapes, samples, gradients and speed.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/config.h"
#include "paddle_lite/api/job.h"
#include "paddle_lite/api/model.h"
#include "paddle_lite/types/request.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

struct LayerSummary {
  std::string name;
  std::string type;
  std::vector<std::string> inputs;
  std::vector<int64_t> shape;  // The shape of one sample, or of one time step.
  std::string output;          // The output described in words: "[128]", "sequence of id 0 to 9".
  int64_t parameters = 0;      // A shared parameter counts for the layer that owns it.
};

// Checks the whole config, and lists its layers in the order they run. Vocabulary sizes are learned
// from `train_data`, or else from the config's training data; without either, they are
// placeholders.
std::vector<LayerSummary> Summarize(const Config& config, const std::string& train_data = "",
                                    const RunOptions& run = {});

// The first `count` training samples after preprocessing. Each is a list of the data layers' names
// with their values as text.
using SampleView = std::vector<std::pair<std::string, std::string>>;
std::vector<SampleView> ShowSamples(const Config& config, int count,
                                    const std::string& train_data = "", const RunOptions& run = {});

struct GradientCheck {
  std::string name;  // The name of a parameter or a data layer.
  double error = 0;  // The largest error, relative to the gradient's largest element.
  bool passed = false;
};

// Compares the backward pass with finite differences on a small random batch, like
// torch.autograd.gradcheck.
std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run = {});

struct TimeOptions {
  enum class Mode : uint8_t { kTrain, kPredict, kGenerate, kPrefill };

  // In generation, a step is one token for each sample, as a mean over sequence_length of them. In
  // prefill, it reads sequence_length tokens for each sample and gives the logits after the last.
  Mode mode = Mode::kTrain;
  int batch_size = 0;  // By default, the config's.
  int sequence_length = 32;
  double seconds = 3;
  const Job* job = nullptr;  // For training: divides each batch among its ranks.
};

struct Timing {
  double step_ms = 0;
  int batch_size = 0;
  int threads = 0;
  // The fraction of a step's time that each layer takes. "(input)" is feeding the batch, and
  // "(update)" is the optimizer.
  std::vector<std::pair<std::string, double>> shares;
  int64_t bytes_sent = 0;  // What each rank of a job sends in one step.
};

// The median time of a step, on random batches that are already in memory.
Timing Time(const Config& config, const TimeOptions& options, const RunOptions& run = {});
// The same for a model's network, with the options that the model was loaded with.
Timing Time(const Model& model, const TimeOptions& options);

struct LayerTypeInfo {
  std::string type;
  std::string help;
  std::vector<OptionInfo> options;
  std::string example;
};

std::vector<std::string> LayerTypes();
LayerTypeInfo DescribeLayerType(const std::string& type);

}  // namespace paddle_lite
