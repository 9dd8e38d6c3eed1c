// A model file that also holds all else that a run needs to go on. docs/format.md describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/model/model_file.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/training/save_dir/run_identity.h"
#include "paddle_lite/training/save_dir/run_record.h"

namespace paddle_lite {

// The order of the data and all random draws follow from this and the seed. It counts samples and
// not reads, so it does not depend on who reads them.
struct RunPosition {
  int64_t step = 0;  // How many are done.
  int64_t samples = 0;
  int pass = 0;          // How many have begun.
  bool in_pass = false;  // Whether the last of them has yet to end.
  int64_t steps_in_pass = 0;
  int64_t samples_in_pass = 0;
  double learning_rate = 0;  // Of the last step.
};

struct RunState {
  RunIdentity identity;
  RunPosition position;
  std::vector<double> loss_totals;      // LossTally's, over this pass.
  std::vector<double> recorded_totals;  // What they were at the last record.
  RunHistory history;
};

void WriteCheckpoint(const std::filesystem::path& path, const Network& network,
                     const NamedMatrices& matrices, const RunState& state);

// Throws if a checkpoint with these matrices would pass a limit of the file format.
void RequireLoadableCheckpoint(const Graph& graph, const NamedMatrices& matrices);

struct Checkpoint {
  explicit Checkpoint(const std::filesystem::path& file);

  const std::string& path() const { return model.contents().path; }
  // Fills the matrices with what WriteCheckpoint was given under their names.
  void Load(const NamedMatrices& matrices, Backend& backend) const;

  ModelFile model;
  RunState state;
};

// The last of `paths` that can be read, with notice of those after it. Throws if there are some and
// none can.
std::optional<Checkpoint> ReadLatestCheckpoint(const std::vector<std::filesystem::path>& paths,
                                               const Notice& notice);

// Whether a tensor is one of those that a checkpoint has besides its model's.
bool BelongsToCheckpoint(const std::string& name);

}  // namespace paddle_lite
