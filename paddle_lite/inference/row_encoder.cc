#include "paddle_lite/inference/row_encoder.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/json.h"
#include "paddle_lite/data/cells/cell_reader.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/network/workspace.h"

namespace paddle_lite {

struct EncodedRow::Data {
  const RowEncoder* encoder;
  std::vector<std::vector<int32_t>> words;  // For each reader, as Encoder::Encode gave them.
  std::vector<std::string> texts;
  std::vector<LongText> long_texts;
};

RowEncoder::RowEncoder(const Graph& graph, BatchRunner& runner, size_t kept_texts)
    : runner_(runner), builder_(graph, runner.plan()), kept_texts_(kept_texts) {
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

EncodedRow RowEncoder::Encode(std::string_view json, bool truncate) const {
  Json parsed = TryParseJson(json);
  Require(!parsed.is_discarded(), "expected a row of JSON, got {:.60}", json);
  const nlohmann::json object = shape_.AsObject(std::move(parsed));
  JsonFields values;
  values.Assign(object);
  const auto data = std::make_shared<EncodedRow::Data>(EncodedRow::Data{this});
  EncodedRow row{.data = data};
  EncodingTally tally;
  tally.windowed = runner_.WindowedEncoders(truncate);
  std::vector<std::string> fields;
  constexpr int64_t kStepsOfUsualBatch = 1024;
  int64_t steps_at_once = 0;
  for (const auto& [node, columns] : readers_) {
    values.Read(columns, fields);
    CellReader(columns).Read(fields, nullptr);
    std::vector<int32_t>& words = data->words.emplace_back();
    const size_t long_texts_before = data->long_texts.size();
    BatchBuilder::Encode(*node, {.values = fields, .may_name_files = false}, /*sample=*/0, tally,
                         words, data->long_texts);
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
  if (kept_texts_ > 0) {
    std::copy_n(fields.begin(), kept_texts_, std::back_inserter(data->texts));
    const WordReader* reader = readers_[0].node->encoder->traits().words;
    const Sentence sentence =
        reader != nullptr ? reader->ReadWords(fields[0]) : Sentence::Of(fields[0]);
    row.tokens = std::max(row.tokens, sentence.size());
  }
  // The caller's own windows are short, and an embedder's further ones have an arena of their own.
  if (kept_texts_ == 0 && steps_at_once > kStepsOfUsualBatch)
    row.activation_bytes =
        ArenaBytesOfSample(runner_.plan(), steps_at_once) * (row.unread_tokens > 0 ? 2 : 1);
  row.is_truncated =
      kept_texts_ == 0 && std::ranges::any_of(data->long_texts, [this](const LongText& text) {
        return runner_.Truncates(text);
      });
  row.has_unseen = tally.unseen_tokens.count > 0 ||
                   std::ranges::any_of(tally.unseen_values,
                                       [](const auto& entry) { return entry.second.count > 0; });
  return row;
}

void RowEncoder::ReadAhead(EncodedRow& row, int64_t tokens) const {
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

void RowEncoder::RequireOwn(std::span<const EncodedRow> rows) const {
  for (const EncodedRow& row : rows) {
    Require(row.data != nullptr && row.data->encoder == this,
            "expected rows that this predictor's Encode made");
  }
}

std::vector<std::string> RowEncoder::TextsOf(std::span<const EncodedRow> rows) const {
  RequireOwn(rows);
  std::vector<std::string> texts;
  for (const EncodedRow& row : rows) std::ranges::copy(row.data->texts, std::back_inserter(texts));
  return texts;
}

void RowEncoder::Join(std::span<const EncodedRow> rows, Batch& batch) const {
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

}  // namespace paddle_lite
