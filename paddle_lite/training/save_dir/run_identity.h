// The settings and data that --resume compares with those of the checkpoint.
#pragma once

#include <string>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

struct RunIdentity {
  std::string config;
  uint64_t seed = 0;
  std::string train_data;
  std::string test_data;
  double held_out_share = 0;
  int64_t steps_in_pass = 0;  // As given in TrainOptions.
  int passes = 0;
  std::string device;
};

// The config with the command line's overrides applied, and without what may change on a resume:
// paths, test data, num_passes and checkpoint settings.
std::string ConfigToCompare(const ConfigFile& config, const DataFiles& train, int batch_size);

// A hash of the samples in memory, or of the files' contents but not their paths. For a folder, it
// hashes the names and sizes of the files in it.
std::string Fingerprint(const DataFiles& files, std::span<const Input> samples);

// For messages: "the CPU with --threads=2", or "a GPU in each of 3 ranks".
std::string DescribeDevice(const RunOptions& run, int ranks);

// Throws if a change makes it impossible to resume, and gives notice of the other changes.
void RequireSameRun(const RunIdentity& before, const RunIdentity& now,
                    const std::string& checkpoint, const Notice& notice);

}  // namespace paddle_lite
