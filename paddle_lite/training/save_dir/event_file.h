#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/io/growing_file.h"

namespace paddle_lite {

using Scalars = std::vector<std::pair<std::string, double>>;

// A new file of events for TensorBoard, which joins all those in a folder.
class EventFile {
 public:
  // Readers drop what earlier files say of `first_step` and later.
  EventFile(const std::filesystem::path& folder, int64_t first_step);

  void Add(int64_t step, const Scalars& scalars);

 private:
  GrowingFile file_;
};

}  // namespace paddle_lite
