#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <vector>

#include "paddle_lite/network/batch.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

class PredictionWriter {
 public:
  virtual ~PredictionWriter() = default;

  // `outputs` has a column for each of the writer's nodes.
  virtual void Add(const Batch& outputs) = 0;
  // A file appears only now.
  virtual void Finish() = 0;
};

// By the file's ending: .safetensors, .csv, or else JSON Lines.
std::unique_ptr<PredictionWriter> WritePredictionsTo(const std::filesystem::path& path,
                                                     const Graph& graph,
                                                     const std::vector<int>& nodes);

// JSON Lines.
std::unique_ptr<PredictionWriter> WritePredictionsTo(std::ostream& stream, const Graph& graph,
                                                     const std::vector<int>& nodes);

}  // namespace paddle_lite
