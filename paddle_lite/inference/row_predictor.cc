#include "paddle_lite/inference/row_predictor.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/json.h"
#include "paddle_lite/data/cells/cell_reader.h"
#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

struct EncodedRow::Data {
  const RowPredictor* encoder;
  std::vector<std::vector<int32_t>> words;  // For each reader, as Encoder::Encode gave them.
  std::vector<std::string> texts;
  std::vector<LongText> long_texts;
};

RowPredictor::RowPredictor(SharedModel model, const Goal& goal, InferenceOptions options)
    : model_(std::move(model)),
      targets_(goal.targets),
      options_(std::move(options)),
      truncates_(options_.truncate.value_or(model_->options.truncate)),
      context_(model_, options_.threads, options_.seed),
      runner_(context_.network(), goal, context_.threads()),
      batcher_(model_->graph, runner_.plan(), options_.finite_only, model_->options.on_notice),
      builder_(model_->graph, runner_.plan()) {
  batcher_.tally().windowed = runner_.WindowedEncoders(truncates_);
  std::set<std::string> names;
  for (const Node* node : builder_.layers()) {
    readers_.push_back({node, node->encoder->columns()});
    for (ColumnRef& column : readers_.back().columns) {
      shape_.Add(column);
      if (names.insert(column.name).second)
        columns_.push_back(
            {column.name, column.is_image, column.is_optional, node->type().sequence});
    }
  }
}

void RowPredictor::Predict(const Inputs& inputs) {
  if (!options_.text_columns.empty())
    return TakeTexts(batcher_.Texts(inputs, options_.text_columns.size()));
  batcher_.Fill(inputs, batch_);
  Run(batch_, batch_.samples > 0 ? step_++ : step_);
}

EncodedRow RowPredictor::Encode(std::string_view json, std::optional<bool> truncate) const {
  Json parsed = TryParseJson(json);
  Require(!parsed.is_discarded(), "expected a row of JSON, got {:.60}", json);
  const nlohmann::json object = shape_.AsObject(std::move(parsed));
  JsonFields values;
  values.Assign(object, json);
  const auto data = std::make_shared<EncodedRow::Data>(EncodedRow::Data{this});
  EncodedRow row{.data = data};
  EncodingTally tally;
  tally.windowed = runner_.WindowedEncoders(truncate.value_or(truncates_));
  std::vector<std::string> fields;
  constexpr int64_t kStepsOfUsualBatch = 1024;
  int64_t steps_at_once = 0;
  for (const auto& [node, columns] : readers_) {
    values.Read(columns, fields);
    CellReader(columns).Read(fields, nullptr);
    std::vector<int32_t>& words = data->words.emplace_back();
    const size_t long_texts_before = data->long_texts.size();
    BatchBuilder::Encode(*node, {fields}, /*sample=*/0, tally, words, data->long_texts);
    const ArgumentType& type = node->type();
    int64_t length = std::ssize(words);
    if (type.sequence) steps_at_once = std::max(steps_at_once, length / type.width());
    for (const LongText& text : std::span(data->long_texts).subspan(long_texts_before)) {
      if (text.rest.empty()) continue;
      const int64_t rest = std::ssize(text.rest);
      length += rest + DivideRoundingUp(rest, text.RoomIn(length)) * (text.opening + text.closing);
      row.unread_tokens += rest;
    }
    if (type.sequence) row.tokens = std::max(row.tokens, length / type.width());
    row.values += type.sequence ? length : type.width();
  }
  const size_t kept_texts = options_.text_columns.size();
  if (kept_texts > 0) {
    std::copy_n(fields.begin(), kept_texts, std::back_inserter(data->texts));
    const WordReader* reader = readers_[0].node->encoder->traits().words;
    const Sentence sentence =
        reader != nullptr ? reader->ReadWords(fields[0]) : Sentence::Of(fields[0]);
    row.tokens = std::max(row.tokens, sentence.size());
  }
  // The caller's own windows are short, and an embedder's further ones have an arena of their own.
  if (kept_texts == 0 && steps_at_once > kStepsOfUsualBatch)
    row.activation_bytes =
        ArenaBytesOfSample(runner_.plan(), steps_at_once) * (row.unread_tokens > 0 ? 2 : 1);
  row.is_truncated =
      kept_texts == 0 && std::ranges::any_of(data->long_texts, [this](const LongText& text) {
        return runner_.Truncates(text);
      });
  row.has_unseen = tally.unseen_tokens.count > 0 ||
                   std::ranges::any_of(tally.unseen_values,
                                       [](const auto& entry) { return entry.second.count > 0; });
  for (const int target : targets_) {
    const ArgumentType& type = model_->graph.node(target).type();
    row.values += type.width() * (type.sequence ? row.tokens : 1);
  }
  return row;
}

void RowPredictor::ReadAhead(EncodedRow& row, int64_t tokens) {
  Batch batch;
  Join({&row, 1}, batch);
  const auto unread = std::ranges::find_if(
      batch.long_texts, [](const LongText& text) { return text.read < std::ssize(text.rest); });
  if (unread == batch.long_texts.end()) return;
  const int64_t before = unread->read;
  runner_.ReadAhead(batch, tokens, *unread);
  row.unread_tokens -= unread->read - before;
  // Copies of the row share its data, and stay as they are.
  row.data = std::make_shared<EncodedRow::Data>(
      EncodedRow::Data{this, row.data->words, row.data->texts, std::move(batch.long_texts)});
}

void RowPredictor::RequireOwn(std::span<const EncodedRow> rows) const {
  for (const EncodedRow& row : rows) {
    Require(row.data != nullptr && row.data->encoder == this,
            "expected rows that this predictor's Encode made");
  }
}

void RowPredictor::Join(std::span<const EncodedRow> rows, Batch& batch) const {
  RequireOwn(rows);
  builder_.Clear(batch);
  for (const EncodedRow& row : rows) {
    for (size_t i = 0; i < readers_.size(); ++i)
      BatchBuilder::Append(*readers_[i].node, row.data->words[i], batch);
    for (const LongText& text : row.data->long_texts)
      batch.long_texts.emplace_back(text).sample = batch.samples;
    ++batch.samples;
  }
}

void RowPredictor::PredictRows(std::span<const EncodedRow> rows) {
  if (!options_.text_columns.empty()) {
    RequireOwn(rows);
    std::vector<std::string> texts;
    for (const EncodedRow& row : rows)
      std::ranges::copy(row.data->texts, std::back_inserter(texts));
    return TakeTexts(std::move(texts));
  }
  Join(rows, batch_);
  Run(batch_, batch_.samples > 0 ? step_++ : step_);
}

int64_t RowPredictor::PredictFiles(const DataFiles& files, KeptFields kept, int batch_size,
                                   const std::function<void(const Batch&)>& on_batch) {
  const std::vector<ColumnRef>& text_columns = options_.text_columns;
  const bool gives_texts = !text_columns.empty();
  const size_t first_text = kept.columns.size();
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
        std::ranges::copy(fields.subspan(first_text, text_columns.size()),
                          std::back_inserter(texts_));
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
  if (options_.zeroes_unknown_users)
    zeroed_users_ = ZeroUnknownUsers(builder_.layers(), batch, outputs_[0].floats);
}

void RowPredictor::TakeTexts(std::vector<std::string> texts) {
  texts_ = std::move(texts);
  batch_.samples = std::ssize(texts_) / std::ssize(options_.text_columns);
}

int64_t ZeroUnknownUsers(std::span<const Node* const> inputs, const Batch& batch,
                         std::span<float> vectors) {
  const auto has_names = [](const Node* node) {
    return node->config->data().has_category() || node->config->data().has_history();
  };
  if (inputs.empty() || !std::ranges::all_of(inputs, has_names)) return 0;
  int64_t count = 0;
  for (int64_t sample = 0; sample < batch.samples; ++sample) {
    const auto knows_some = [&](const Node* node) {
      const Column& column = batch.columns[node->column];
      const auto start_of = [&](int64_t i) {
        return column.ids.begin() + (node->type().sequence ? column.offsets[i] : i);
      };
      return std::any_of(start_of(sample), start_of(sample + 1),
                         [&](int32_t id) { return node->encoder->IsItem(id); });
    };
    if (std::ranges::any_of(inputs, knows_some)) continue;
    const size_t width = vectors.size() / batch.samples;
    std::ranges::fill(vectors.subspan(sample * width, width), 0.0F);
    ++count;
  }
  return count;
}

}  // namespace paddle_lite
