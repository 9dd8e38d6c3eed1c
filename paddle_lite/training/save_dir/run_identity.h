// The settings and data that --resume compares with those of the checkpoint.
#pragma once

#include <string>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_data.h"
#include "paddle_lite/types/inputs.h"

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

// A hash of the samples in memory, or of the files' contents but not their paths. For a folder, it
// hashes the names and sizes of the files in it.
std::string Fingerprint(const DataFiles& files, std::span<const Input> samples);

RunIdentity IdentityOf(const RunSettings& settings, const TrainingData& data);

// Ranks whose runs differed would train on shards of different batches, or deadlock.
void RequireSameRunOnAllRanks(const RunSettings& settings, const RunIdentity& run);
// Throws if a change makes it impossible to resume, and gives notice of the other changes.
void RequireSameRun(const RunIdentity& before, const RunIdentity& now,
                    const std::string& checkpoint, const Notice& notice);

}  // namespace paddle_lite
