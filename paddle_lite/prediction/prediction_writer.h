#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <vector>

#include "paddle_lite/prediction/output_field.h"

namespace paddle_lite {

class PredictionWriter {
 public:
  virtual ~PredictionWriter() = default;

  // `outputs` has a column for each of the writer's fields.
  virtual void Add(const Batch& outputs) = 0;
  // A file appears only now.
  virtual void Finish() = 0;
};

// By the file's ending: .safetensors, .npy, .csv, or else JSON Lines.
std::unique_ptr<PredictionWriter> WritePredictionsTo(const std::filesystem::path& path,
                                                     const std::vector<OutputField>& fields);

// JSON Lines.
std::unique_ptr<PredictionWriter> WritePredictionsTo(std::ostream& stream,
                                                     const std::vector<OutputField>& fields);

}  // namespace paddle_lite
