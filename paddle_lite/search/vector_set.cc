#include "paddle_lite/search/vector_set.h"

#include <algorithm>
#include "paddle_lite/batching/batch_builder.h"

namespace paddle_lite {
namespace {

void AppendItem(const Node& input, int32_t id, bool is_pooled, Column& column) {
  const size_t before = column.ids.size();
  if (is_pooled && input.config->data().has_text() && input.encoder->learns()) {
    // The word is encoded as it is in a text, together with its character n-grams.
    const std::string word = input.encoder->NameOf(id);
    EncodingTally tally;
    input.encoder->Encode({std::span(&word, 1)}, tally, column.ids);
  } else {
    column.ids.push_back(id);
  }
  if (input.type().sequence) column.EndSequence(static_cast<int64_t>(column.ids.size() - before));
}

}  // namespace

std::vector<const Node*> InputsOf(const Graph& graph, int node) {
  return NeededDataLayers(graph, Plan(graph, {{node}}));
}

std::optional<int> FindItemInput(const Graph& graph, int node) {
  const std::vector<const Node*> inputs = InputsOf(graph, node);
  if (inputs.size() != 1 || !inputs[0]->type().ids || inputs[0]->type().width() != 1)
    return std::nullopt;
  return graph.inputs()[inputs[0]->column];
}

VectorSet EmbedItems(const Network& network, int node) {
  const Graph& graph = network.graph;
  const Node& input = graph.node(FindItemInput(graph, node).value());
  VectorSet set{graph.node(node).type().width()};
  for (int32_t i = 0; i < input.type().ids->count; ++i) {
    if (const int32_t id = input.type().ids->first + i; input.encoder->IsItem(id))
      set.ids.push_back(id);
  }
  set.values.reserve(set.ids.size() * set.width);

  Executor executor(network, {{node}});
  const int64_t batch_size = RowsInBatch(graph, executor.plan());
  Batch batch{.columns = std::vector<Column>(graph.inputs().size())};
  Column vectors;
  for (int64_t first = 0; first < std::ssize(set.ids); first += batch_size) {
    batch.samples = std::min(batch_size, std::ssize(set.ids) - first);
    batch.columns[input.column].Clear(input.type().sequence);
    for (const int32_t id : std::span(set.ids).subspan(first, batch.samples)) {
      AppendItem(input, id, !graph.node(node).type().sequence, batch.columns[input.column]);
    }
    executor.Feed(batch, 0);
    executor.Forward();
    executor.Fetch(node, vectors);
    set.values.insert(set.values.end(), vectors.floats.begin(), vectors.floats.end());
  }
  return set;
}

OwnedMatrix UploadVectors(Backend& backend, const VectorSet& set) {
  OwnedMatrix vectors = backend.NewMatrix(set.size(), set.width);
  backend.Upload(set.values, vectors.matrix);
  return vectors;
}

Scorer::Scorer(Backend& backend, OwnedMatrix candidates)
    : backend_(backend), candidates_(std::move(candidates)) {
  constexpr int64_t kMaxScores = 1 << 23;
  const int64_t count = candidates_.matrix.rows();
  const int64_t block = std::clamp<int64_t>(kMaxScores / std::max<int64_t>(count, 1), 1, 256);
  queries_ = backend.NewMatrix(block, candidates_.matrix.cols());
  scores_ = backend.NewMatrix(block, count);
}

void Scorer::Score(std::span<const float> queries,
                   const std::function<void(int64_t, std::span<const float>)>& body) {
  const int64_t width = queries_.matrix.cols();
  const int64_t count = scores_.matrix.cols();
  for (int64_t first = 0; first < std::ssize(queries) / width; first += queries_.matrix.rows()) {
    const int64_t rows = std::min(queries_.matrix.rows(), std::ssize(queries) / width - first);
    backend_.Upload(std::as_bytes(queries.subspan(first * width, rows * width)),
                    queries_.matrix.Rows(0, rows));
    backend_.Run(op::Gemm{.a = queries_.matrix.Rows(0, rows),
                          .b = candidates_.matrix,
                          .transpose_b = true,
                          .c = scores_.matrix.Rows(0, rows)});
    host_scores_.resize(rows * count);
    backend_.Download(scores_.matrix.Rows(0, rows),
                      std::as_writable_bytes(std::span(host_scores_)));
    for (int64_t row = 0; row < rows; ++row)
      body(first + row, std::span(host_scores_).subspan(row * count, count));
  }
}

}  // namespace paddle_lite
