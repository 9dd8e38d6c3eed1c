// What has to be the same for one run to be the continuation of another.
#pragma once

#include <string>

#include "paddle_lite/api/inputs.h"
#include "paddle_lite/api/run_options.h"
#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

struct RunIdentity {
  std::string config;
  uint64_t seed = 0;
  std::string train_data;
  std::string test_data;
  double held_out_share = 0;
  int64_t steps_in_pass = 0;  // As the host gave it.
  int passes = 0;
  std::string device;
};

// The config as flags have changed it, less what may differ: paths, passes and checkpoints.
std::string ConfigToCompare(const ConfigFile& config, const DataFiles& train, int batch_size);

// A hash of data in memory, or of the files' bytes wherever they lie. Of a folder, it takes the
// names and sizes.
std::string Fingerprint(const DataFiles& files, std::span<const Input> samples);

// "the CPU with --threads=2", "a GPU in each of 3 ranks"
std::string DescribeDevice(const RunOptions& run, int ranks);

// Throws on a change that would make it another run, and gives notice of the others.
void RequireSameRun(const RunIdentity& before, const RunIdentity& now,
                    const std::string& checkpoint, const Notice& notice);

}  // namespace paddle_lite
