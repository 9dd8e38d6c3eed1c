#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/io/atomic_file.h"

namespace paddle_lite {

using Scalars = std::vector<std::pair<std::string, double>>;

// Writes a new TensorBoard event file. TensorBoard merges all such files in a folder.
class EventFile {
 public:
  // TensorBoard discards what earlier files hold for `first_step` and later, like SummaryWriter's
  // purge_step.
  EventFile(const std::filesystem::path& folder, int64_t first_step);

  void Add(int64_t step, const Scalars& scalars);

 private:
  GrowingFile file_;
};

}  // namespace paddle_lite
