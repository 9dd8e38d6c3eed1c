// Looking at a config or a layer type without training: shapes, samples, gradients, options, speed.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/model/choose_files.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/ranks.h"
#include "paddle_lite/types/layer_info.h"
#include "paddle_lite/types/run_options.h"
#include "proto/requests/common.pb.h"
#include "proto/requests/model.pb.h"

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
std::vector<LayerSummary> Summarize(const ConfigFile& config, const schema::Data& train_data = {},
                                    const RunOptions& run = {});

// The first `count` training samples after preprocessing. Each is a list of the data layers' names
// with their values as text.
using SampleView = std::vector<std::pair<std::string, std::string>>;
std::vector<SampleView> ShowSamples(const ConfigFile& config, int count, const DataFiles& train);

std::vector<GradientCheck> CheckGradients(const ConfigFile& config, const RunOptions& run);

// What the registry and the schema's comments say about a layer type.
LayerTypeInfo DescribeLayer(const std::string& type);

struct Timing {
  double step_ms = 0;
  int batch_size = 0;
  int threads = 0;
  // The fraction of a step's time that each layer takes. "(input)" is feeding the batch, and
  // "(update)" is the optimizer.
  std::vector<std::pair<std::string, double>> shares;
  int64_t bytes_sent = 0;  // What each rank sends in one step.
};

// The median time of a step, on random batches that are already in memory. `model` gives the
// weights and encoders. If it is null, they are initialised and learned as in training.
Timing TimeNetwork(const ConfigFile& config, const ModelState* model,
                   const schema::TimeRequest& options, const Ranks& ranks, const RunOptions& given);

}  // namespace paddle_lite
