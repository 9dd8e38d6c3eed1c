#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite {

// Runs a model and decodes its outputs into answers. Only one thread may use it at a time. A batch
// allocates nothing unless it is the largest so far, a decoder does, or the caller still has an
// output of the last one.
class Answerer : public RowRunner {
 public:
  // `pass` is null, or one that the decoders have prepared. Outputs get other names than its kept
  // columns.
  Answerer(SharedModel model, OutputDecoders decoders, InferenceOptions options = {},
           const FilePass* pass = nullptr);

  const RowPredictor& predictor() const { return predictor_; }
  const OutputDecoders& decoders() const { return decoders_; }
  const std::vector<InputColumn>& columns() const override { return predictor_.columns(); }

  // These are as in RowPredictor.
  void Predict(const Inputs& inputs);
  EncodedRow Encode(std::string_view json, std::optional<bool> truncate) const override;
  void ReadAhead(EncodedRow& row, int64_t tokens) override { predictor_.ReadAhead(row, tokens); }
  void PredictRows(std::span<const EncodedRow> rows) override;
  void PredictFiles(const FilePass& pass, int batch_size,
                    const std::function<void(const Batch&)>& on_batch);

  // The last batch's outputs, one for each decoder.
  const std::vector<Output>& outputs() const { return outputs_; }
  // One of its samples as a JSON object.
  std::string JsonOf(int64_t sample) const;
  void AppendJsonMembers(int64_t sample, std::string& text) const;
  // In CSV, every field is followed by a comma.
  std::string CsvHeader() const;
  void AppendCsvFields(int64_t sample, int row, std::string& text) const;

 private:
  // What the outputs of one batch point to.
  struct Memory {
    Memory(SharedModel shared, size_t outputs) : model(std::move(shared)), values(outputs) {}

    SharedModel model;
    std::vector<DecodedValues> values;
    std::vector<int64_t> truncated;
  };

  void ClearOutputs();
  void SwapLentColumns();
  void Decode(const Batch& inputs);

  OutputDecoders decoders_;
  RowPredictor predictor_;
  std::vector<Output> empty_outputs_;
  std::vector<std::string> prefixes_;   // What goes before each output's names in CSV and JSON.
  std::vector<std::string> json_keys_;  // Each output's name with its prefix, in quotes.
  std::string truncated_name_ = "truncated";
  int64_t json_bytes_of_row_ = 128;  // It starts with room for the members' names.
  int64_t json_bytes_of_step_ = 0;
  std::shared_ptr<Memory> memory_;
  std::span<Column> lent_columns_;  // The predictor's columns, whose buffers `memory_` has.
  std::vector<Output> outputs_;
};

}  // namespace paddle_lite
