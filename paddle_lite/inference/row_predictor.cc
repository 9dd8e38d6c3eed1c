#include "paddle_lite/inference/row_predictor.h"
#include <algorithm>
#include <iterator>
#include <utility>

namespace paddle_lite {

RowPredictor::RowPredictor(SharedModel model, const Goal& goal, InferenceOptions options)
    : model_(std::move(model)),
      targets_(goal.targets),
      options_(std::move(options)),
      truncates_(options_.truncate.value_or(model_->options.truncate)),
      context_(model_, options_.threads, options_.seed),
      runner_(context_.network(), goal, context_.threads()),
      batcher_(model_->graph, runner_.plan(), options_.finite_only, model_->options.on_notice),
      row_encoder_(model_->graph, runner_, options_.text_columns.size()),
      unknown_users_(model_->graph, runner_.plan()) {
  batcher_.tally().windowed = runner_.WindowedEncoders(truncates_);
}

void RowPredictor::Predict(const Inputs& inputs) {
  if (!options_.text_columns.empty())
    return TakeTexts(batcher_.Texts(inputs, options_.text_columns.size()));
  batcher_.Fill(inputs, batch_);
  Run(batch_, batch_.samples > 0 ? step_++ : step_);
}

EncodedRow RowPredictor::Encode(std::string_view json, std::optional<bool> truncate) const {
  EncodedRow row = row_encoder_.Encode(json, truncate.value_or(truncates_));
  for (const int target : targets_) {
    const ArgumentType& type = model_->graph.node(target).type();
    row.values += type.width() * (type.sequence ? row.tokens : 1);
  }
  return row;
}

void RowPredictor::PredictRows(std::span<const EncodedRow> rows) {
  if (!options_.text_columns.empty()) return TakeTexts(row_encoder_.TextsOf(rows));
  row_encoder_.Join(rows, batch_);
  Run(batch_, batch_.samples > 0 ? step_++ : step_);
}

int64_t RowPredictor::PredictFiles(const DataFiles& files, KeptFields kept, int batch_size,
                                   const std::function<void(const Batch&)>& on_batch) {
  const std::vector<ColumnRef>& text_columns = options_.text_columns;
  const bool gives_texts = !text_columns.empty();
  kept.columns.insert(kept.columns.end(), text_columns.begin(), text_columns.end());
  const Plan no_layers(model_->graph, {});
  DataRequest request{.graph = model_->graph,
                      .plan = gives_texts ? no_layers : runner_.plan(),
                      .files = files,
                      .once = true,
                      .finite_only = options_.finite_only,
                      .kept = std::move(kept)};
  if (!gives_texts) request.windowed = runner_.WindowedEncoders(truncates_);
  return ForEachBatch(*OpenData(request), batch_size, [&](const Batch& batch, int64_t /*number*/) {
    if (gives_texts) {
      texts_.clear();
      for (const std::span<const std::string> fields : std::span(batch.kept).first(batch.samples))
        std::ranges::copy(fields.last(text_columns.size()), std::back_inserter(texts_));
    } else {
      Run(batch, model_->batches_predicted++);
    }
    on_batch(batch);
  });
}

std::span<const float> RowPredictor::VectorOf(int64_t sample) const {
  const int64_t width = model_->graph.node(targets_[0]).type().width();
  return std::span(outputs_[0].floats).subspan(sample * width, width);
}

void RowPredictor::Run(const Batch& batch, int64_t step) {
  outputs_ = {};
  truncated_.clear();
  zeroed_users_ = 0;
  if (batch.samples == 0) return;
  outputs_ = runner_.Run(batch, step);
  runner_.FindTruncated(batch, truncated_);
  if (options_.zeroes_unknown_users) zeroed_users_ = unknown_users_.Zero(batch, outputs_[0].floats);
}

void RowPredictor::TakeTexts(std::vector<std::string> texts) {
  texts_ = std::move(texts);
  batch_.samples = std::ssize(texts_) / std::ssize(options_.text_columns);
}

}  // namespace paddle_lite
