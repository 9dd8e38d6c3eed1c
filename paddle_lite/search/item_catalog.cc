#include "paddle_lite/search/item_catalog.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/model/stored_weight.h"

namespace paddle_lite {
namespace {

constexpr int64_t kMaxCatalogBytes = 64 << 20;

bool ListsItsItems(const Graph& graph, int tower) {
  const std::optional<int> input = FindItemInput(graph, tower);
  return input && HoldsOneId(graph.node(*input));
}

// The bytes of a sample's ids or floats.
std::string_view BytesOfSample(const Node& node, const Batch& batch, int64_t sample) {
  const Column& column = batch.columns[node.column];
  const int64_t first = node.type().sequence ? column.offsets[sample] : sample;
  const int64_t steps = node.type().sequence ? column.offsets[sample + 1] - first : 1;
  const int64_t width = node.type().width();
  return node.type().ids ? BytesOf(std::span(column.ids).subspan(first * width, steps * width))
                         : BytesOf(std::span(column.floats).subspan(first * width, steps * width));
}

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

ItemCatalog::ItemCatalog(const Graph& graph, int tower)
    : graph_(graph), tower_(tower), inputs_(InputsOf(graph, tower)) {
  const auto loss = std::ranges::find_if(graph.losses(), [&](int index) {
    return graph.node(index).spec.loss == LossKind::kTowers && graph.node(index).inputs[1] == tower;
  });
  if (loss == graph.losses().end()) return;
  if (const Node& ids = graph.node(graph.node(*loss).inputs.back());
      graph.node(*loss).inputs.size() > 2 && HoldsOneId(ids)) {
    names_ = &ids;
    if (std::ranges::count(inputs_, names_) == 0) inputs_.push_back(names_);
  }
  Load();
}

void ItemCatalog::Load() {
  items_.columns.resize(graph_.inputs().size());
  for (const Node* node : inputs_) {
    const Column& column = items_.columns[node->column] = node->encoder->items().values;
    const int64_t values = node->type().ids ? std::ssize(column.ids) : std::ssize(column.floats);
    const int64_t steps = values / node->type().width();
    const int64_t count = column.offsets.empty() ? steps : std::ssize(column.offsets) - 1;
    if (count == 0) {
      items_ = {};
      return;
    }
    const bool has_right_offsets = node->type().sequence
                                       ? !column.offsets.empty() && column.offsets[0] == 0 &&
                                             column.offsets.back() == steps &&
                                             std::ranges::is_sorted(column.offsets)
                                       : column.offsets.empty();
    Require(has_right_offsets && (column.ids.empty() || column.floats.empty()) &&
                (node == inputs_[0] || count == items_.samples),
            "{}: the items that the model keeps do not fit this layer", node->place);
    items_.samples = count;
  }
}

std::string ItemCatalog::KeyOf(const Batch& batch, int64_t sample) const {
  std::string key;
  for (const Node* node : inputs_) {
    if (names_ != nullptr && node != names_) continue;
    const std::string_view bytes = BytesOfSample(*node, batch, sample);
    (key += std::to_string(bytes.size()) + ':') += bytes;
  }
  return key;
}

void ItemCatalog::Record(const Graph& graph, BatchSource* source, const Notice& notice) {
  const auto forget_all = [&graph] {
    for (const auto& [name, encoder] : graph.encoders()) encoder->items() = {};
  };
  for (const int index : graph.losses()) {
    const Node& loss = graph.node(index);
    if (source == nullptr || loss.spec.loss != LossKind::kTowers ||
        !loss.config->in_batch_softmax().keep_items() || ListsItsItems(graph, loss.inputs[1]))
      continue;
    const ItemCatalog catalog(graph, loss.inputs[1]);
    std::optional<Batch> items = catalog.Collect(*source);
    forget_all();
    if (!items) {
      notice(fmt::format(
          "{}: the items take over {} MiB, so the model does not keep them, and its metrics rank "
          "those of the evaluated data",
          source->name(), kMaxCatalogBytes >> 20));
      return;
    }
    for (const Node* node : catalog.inputs_)
      graph.encoders().at(node->name())->items().values = std::move(items->columns[node->column]);
    return;  // An encoder can keep the items of only one loss.
  }
  forget_all();
}

// An item keeps the features of its first row. After fine-tuning, the earlier items follow the new.
std::optional<Batch> ItemCatalog::Collect(BatchSource& source) const {
  Batch all{.columns = std::vector<Column>(graph_.inputs().size())};
  for (const Node* node : inputs_) all.columns[node->column].Clear(node->type().sequence);
  std::unordered_map<std::string, int64_t> rows;
  std::vector<int64_t> counts;
  int64_t bytes = 0;
  const auto append = [&](const Batch& batch, int64_t sample) {
    for (const Node* node : inputs_) {
      all.columns[node->column].Append(batch.columns[node->column], batch.samples, sample,
                                       sample + 1);
      bytes += std::ssize(BytesOfSample(*node, batch, sample));
    }
  };
  source.StartPass(std::nullopt);
  for (Batch batch; source.Next(/*batch_size=*/64, batch);) {
    for (int64_t sample = 0; sample < batch.samples && bytes <= kMaxCatalogBytes; ++sample) {
      if (names_ != nullptr && !names_->encoder->IsItem(batch.columns[names_->column].ids[sample]))
        continue;
      const auto [entry, is_new] = rows.try_emplace(KeyOf(batch, sample), std::ssize(counts));
      if (is_new) append(batch, sample);
      counts.resize(rows.size());
      ++counts[entry->second];
    }
    if (bytes > kMaxCatalogBytes) return std::nullopt;
  }
  for (int64_t row = 0; row < size(); ++row) {
    if (rows.try_emplace(KeyOf(row), std::ssize(counts)).second) append(items_, row);
    counts.resize(rows.size());
  }
  all.samples = std::ssize(counts);
  std::vector<int64_t> order;
  OrderSamples(all.samples, std::nullopt, order);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t row) { return counts[row]; });
  Batch sorted;
  GatherSamples(graph_, all, order, sorted);
  return sorted;
}

NamedVectors ItemCatalog::Embed(const Network& network) const {
  NamedVectors items{graph_.node(tower_).type().width()};
  BatchRunner runner(network, {{tower_}}, /*threads=*/1);
  const int64_t batch_size = RowsInBatch(graph_, runner.plan());
  std::vector<int64_t> rows;
  Batch part;
  for (int64_t first = 0; first < size(); first += batch_size) {
    rows.resize(std::min(batch_size, size() - first));
    std::iota(rows.begin(), rows.end(), first);
    GatherSamples(graph_, items_, rows, part);
    std::ranges::copy(runner.Run(part, 0)[0].floats, std::back_inserter(items.values));
  }
  if (names_ == nullptr) return items;
  items.ids = items_.columns[names_->column].ids;
  for (const int32_t id : items.ids) {
    Require(names_->type().ids->Contains(id), "{}: the items that the model keeps are damaged",
            names_->place);
    items.names.push_back(names_->encoder->NameOf(id));
  }
  return items;
}

NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice) {
  const Graph& graph = network.graph;
  const std::optional<int> item_input = FindItemInput(graph, node);
  if (const ItemCatalog catalog(graph, node);
      !item_input && catalog.size() > 0 && catalog.names() != nullptr)
    return catalog.Embed(network);
  Require(item_input.has_value(),
          "{} is not computed from a single word, name or id, so its vectors cannot be listed; {}",
          graph.node(node).place, advice);
  const Node& input = graph.node(item_input.value());
  NamedVectors items{graph.node(node).type().width()};
  for (int32_t i = 0; i < input.type().ids->count; ++i) {
    const int32_t id = input.type().ids->first + i;
    if (!input.encoder->IsItem(id)) continue;
    items.ids.push_back(id);
    items.names.push_back(input.encoder->NameOf(id));
  }
  items.texts = items.names;
  items.values.reserve(items.ids.size() * items.width);

  Executor executor(network, {{node}});
  const int64_t batch_size = RowsInBatch(graph, executor.plan());
  Batch batch{.columns = std::vector<Column>(graph.inputs().size())};
  Column vectors;
  for (int64_t first = 0; first < std::ssize(items.ids); first += batch_size) {
    batch.samples = std::min(batch_size, std::ssize(items.ids) - first);
    batch.columns[input.column].Clear(input.type().sequence);
    for (const int32_t id : std::span(items.ids).subspan(first, batch.samples))
      AppendItem(input, id, !graph.node(node).type().sequence, batch.columns[input.column]);
    executor.Feed(batch, 0);
    executor.Forward();
    executor.Fetch(node, vectors);
    items.values.insert(items.values.end(), vectors.floats.begin(), vectors.floats.end());
  }
  return items;
}

}  // namespace paddle_lite
