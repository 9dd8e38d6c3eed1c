#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <vector>

#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/tasks/answers/output_field.h"

namespace paddle_lite {

class PredictionWriter {
 public:
  virtual ~PredictionWriter() = default;

  // Adds a batch. `outputs` has a column for each of the writer's fields.
  virtual void Add(const Batch& outputs) = 0;
  // The output file appears only once this is called.
  // Only a writer of JSON takes, in place of Add, each sample's members as they are to be written.
  virtual bool takes_members() const { return false; }
  virtual void AddMembers(const Batch& /*samples*/,
                          const std::function<std::string(int64_t)>& /*members_of*/) {}
  virtual void Finish() = 0;
};

// One sample's outputs as the members of a JSON object, without its braces.
std::string JsonMembersOf(const std::vector<OutputField>& fields, std::span<const Column> columns,
                          int64_t sample);

// The file's ending picks the format: .safetensors, .npy, .csv or .jsonl. The ending of any other
// well-known format is refused. One that promises no format gets JSON Lines, with a notice.
std::unique_ptr<PredictionWriter> WritePredictionsTo(const std::filesystem::path& path,
                                                     const std::vector<OutputField>& fields,
                                                     const KeptColumns& kept, const Notice& notice);

// Writes JSON Lines to the stream, and flushes it after each batch.
std::unique_ptr<PredictionWriter> WritePredictionsTo(std::ostream& stream,
                                                     const std::vector<OutputField>& fields,
                                                     const KeptColumns& kept);

}  // namespace paddle_lite
