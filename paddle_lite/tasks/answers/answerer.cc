#include "paddle_lite/tasks/answers/answerer.h"
#include <algorithm>
#include <utility>
#include "paddle_lite/inference/result_memory.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

InferenceOptions WithTextColumns(InferenceOptions options, const OutputDecoders& decoders) {
  options.text_columns = decoders[0]->TextColumns();
  return options;
}

}  // namespace

Answerer::Answerer(SharedModel model, OutputDecoders decoders, InferenceOptions options,
                   const FilePass* pass)
    : decoders_(std::move(decoders)),
      predictor_(std::move(model), pass != nullptr ? pass->goal : GoalOf(decoders_),
                 WithTextColumns(std::move(options), decoders_)) {
  std::span<const ColumnRef> kept;
  if (pass != nullptr) kept = pass->kept->fields().columns;
  const auto is_kept = [&](const std::string& name) {
    return std::ranges::count(kept, name, &ColumnRef::name) > 0;
  };
  for (const auto& decoder : decoders_) {
    const ArgumentType& type = decoder->node().type();
    empty_outputs_.push_back({.layer = decoder->node().name(),
                              .shape = type.shape,
                              .name = decoder->name(),
                              .is_sequence = type.sequence,
                              .owner = predictor_.model()});
    decoder->Describe(empty_outputs_.back());
    (type.sequence ? json_bytes_of_step_ : json_bytes_of_row_) += decoder->JsonBytesOfStep();

    std::vector<std::string> names;
    if (!kept.empty()) names = decoder->CsvColumns();
    names.emplace_back(decoder->name());
    std::string& prefix = prefixes_.emplace_back();
    while (std::ranges::any_of(names, [&](const auto& name) { return is_kept(prefix + name); }))
      prefix += "predicted_";
    json_keys_.push_back(JsonString(prefix + names.back()));
  }
  outputs_ = empty_outputs_;
  while (is_kept(truncated_name_) ||
         std::ranges::count(outputs_, truncated_name_, &Output::name) > 0)
    truncated_name_.insert(0, "input_");
  memory_ = std::make_shared<Memory>(predictor_.model(), decoders_.size());
}

void Answerer::Predict(const Inputs& inputs) {
  ClearOutputs();
  predictor_.Predict(inputs);
  Decode(predictor_.inputs());
}

EncodedRow Answerer::Encode(std::string_view json, std::optional<bool> truncate) const {
  EncodedRow row = predictor_.Encode(json, truncate);
  row.json_bytes = json_bytes_of_row_ + row.tokens * json_bytes_of_step_;
  return row;
}

void Answerer::PredictRows(std::span<const EncodedRow> rows) {
  ClearOutputs();
  predictor_.PredictRows(rows);
  Decode(predictor_.inputs());
}

void Answerer::PredictFiles(const FilePass& pass, int batch_size,
                            const std::function<void(const Batch&)>& on_batch) {
  predictor_.PredictFiles(pass.files, pass.kept->fields(), batch_size, [&](const Batch& batch) {
    Decode(batch);
    on_batch(batch);
    ClearOutputs();
  });
}

void Answerer::ClearOutputs() {
  outputs_ = empty_outputs_;
  ReuseOrReplace(memory_, predictor_.model(), decoders_.size());
  // The predictor gets its buffers back, so that one set of them serves every batch.
  SwapLentColumns();
  lent_columns_ = {};
}

void Answerer::SwapLentColumns() {
  for (size_t i = 0; i < std::min(lent_columns_.size(), decoders_.size()); ++i)
    std::swap(lent_columns_[i], memory_->values[i].column);
}

void Answerer::Decode(const Batch& inputs) {
  if (inputs.samples == 0) return;
  lent_columns_ = predictor_.outputs();
  SwapLentColumns();
  memory_->truncated = predictor_.truncated();
  for (size_t i = 0; i < decoders_.size(); ++i) {
    DecodedValues& values = memory_->values[i];
    Output& output = outputs_[i];
    decoders_[i]->Decode(predictor_, inputs, values, output);
    output.samples = inputs.samples;
    output.floats = values.column.floats;
    output.doubles = values.column.doubles;
    output.ids = values.column.ids;
    output.offsets = values.column.offsets;
    output.labels = values.labels;
    output.truncated = memory_->truncated;
    output.owner = memory_;
  }
}

std::string Answerer::JsonOf(int64_t sample) const {
  Require(sample >= 0 && sample < outputs_[0].samples,
          "there is no sample {}: the last prediction had {}", sample, outputs_[0].samples);
  std::string text = "{";
  AppendJsonMembers(sample, text);
  text += '}';
  return text;
}

void Answerer::AppendJsonMembers(int64_t sample, std::string& text) const {
  for (size_t i = 0; i < decoders_.size(); ++i) {
    if (i > 0) text += ',';
    decoders_[i]->AppendJson(outputs_[i], sample, json_keys_[i], text);
  }
  if (outputs_[0].IsTruncated(sample)) text += fmt::format(R"(,"{}":true)", truncated_name_);
}

std::string Answerer::CsvHeader() const {
  std::string text;
  for (size_t i = 0; i < decoders_.size(); ++i) {
    Require(!outputs_[i].is_sequence,
            "{} gives sequences, which do not fit CSV; write .jsonl or .safetensors",
            decoders_[i]->node().place);
    for (const std::string& name : decoders_[i]->CsvColumns())
      text += CsvField(prefixes_[i] + name) + ',';
  }
  return predictor_.cuts_texts() ? text + truncated_name_ + ',' : text;
}

void Answerer::AppendCsvFields(int64_t sample, int row, std::string& text) const {
  for (size_t i = 0; i < decoders_.size(); ++i)
    decoders_[i]->AppendCsv(outputs_[i], sample, row, text);
  if (predictor_.cuts_texts()) text += outputs_[0].IsTruncated(sample) ? "true," : "false,";
}

}  // namespace paddle_lite
