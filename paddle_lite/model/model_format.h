// What the writer and the reader of a model file agree on. docs/format.md describes the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "paddle_lite/io/model_container.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// The names of the tensors that a checkpoint has besides its model's begin with this.
inline constexpr std::string_view kCheckpointPrefix = "checkpoint/";
inline bool BelongsToCheckpoint(std::string_view name) {
  return name.starts_with(kCheckpointPrefix);
}

// The config as text, as a model file stores it: without local paths, trials and checkpoint
// settings.
std::string StoredConfig(TrainerConfig config);

// Some tensors, such as sinusoidal positions, are not stored but computed when a model is loaded.
// This limits their total size, so that a small file cannot ask for a huge amount of memory.
class ComputedTensorBudget {
 public:
  explicit ComputedTensorBudget(int64_t file_bytes);

  // Throws if the parameter takes the total past the limit.
  void Spend(const GraphParameter& parameter);

 private:
  int64_t limit_;
  int64_t spent_ = 0;
};

}  // namespace paddle_lite
