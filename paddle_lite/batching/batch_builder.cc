#include "paddle_lite/batching/batch_builder.h"
#include <algorithm>
#include <utility>
#include "paddle_lite/types/batch_load.h"

namespace paddle_lite {

std::vector<const Node*> NeededDataLayers(const Graph& graph, const Plan& plan) {
  std::vector<const Node*> layers;
  for (const int input : graph.inputs()) {
    if (plan.nodes[input].needed) layers.push_back(&graph.node(input));
  }
  return layers;
}

int RowsInBatch(const Graph& graph, const Plan& plan, int threads) {
  constexpr int64_t kShortText = 4;  // A BatchRunner cuts a batch of longer ones into parts.
  int64_t tokens = 1;
  int64_t values = 1;
  for (const Node* layer : NeededDataLayers(graph, plan)) {
    if (layer->type().sequence) tokens = kShortText;
    values += layer->type().width();
  }
  return static_cast<int>(std::min({BatchLoad::kRows, BatchLoad::kTokens / tokens,
                                    DivideRoundingUp(BatchLoad::kValues * threads, values)}));
}

void BatchBuilder::Clear(Batch& batch) const {
  batch.columns.resize(column_count_);
  for (const Node* layer : layers_) batch.columns[layer->column].Clear(layer->type().sequence);
  batch.samples = 0;
  batch.kept.clear();
  batch.long_texts.clear();
}

int64_t BatchBuilder::Add(const Node& layer, const Fields& fields, int64_t sample, Batch& batch) {
  words_.clear();
  Encode(layer, fields, sample, tally_, words_, batch.long_texts);
  return Append(layer, words_, batch);
}

void BatchBuilder::Encode(const Node& layer, const Fields& fields, int64_t sample,
                          EncodingTally& tally, std::vector<int32_t>& words,
                          std::vector<LongText>& long_texts) {
  layer.encoder->Encode(fields, tally, words);
  if (!tally.long_text) return;
  LongText& text = long_texts.emplace_back(*std::exchange(tally.long_text, std::nullopt));
  text.column = layer.column;
  text.sample = sample;
}

int64_t BatchBuilder::Append(const Node& layer, std::span<const int32_t> words, Batch& batch) {
  Column& column = batch.columns[layer.column];
  layer.encoder->Unpack(words, column);
  if (!layer.type().sequence) return 0;
  const int64_t steps = std::ssize(words) / layer.type().width();
  column.EndSequence(steps);
  return steps;
}

}  // namespace paddle_lite
