// recall@k: the share of samples whose own item is among the k that score highest for their query.

#include <algorithm>
#include <unordered_map>

#include "paddle_lite/search/vector_set.h"
#include "paddle_lite/training/metrics.h"

namespace paddle_lite {
namespace {

class RecallMetrics : public Metrics {
 public:
  RecallMetrics(const Network& network, int loss)
      : network_(network),
        query_(network.graph.node(loss).inputs[0]),
        item_(network.graph.node(loss).inputs[1]),
        cutoffs_(MetricCutoffs(network.graph, {1, 10, 100}, INT32_MAX)),
        hits_(cutoffs_.size()) {}

  MetricValues Results() override {
    MetricValues results;
    for (size_t i = 0; i < cutoffs_.size(); ++i)
      results.emplace_back(fmt::format("recall@{}", cutoffs_[i]), hits_[i] / samples_);
    return results;
  }

 protected:
  static constexpr int64_t kUnknownItem = -1;

  const Network& network() const { return network_; }
  int item() const { return item_; }

  std::vector<float> Queries(const Executor& executor) const {
    return network_.backend.Download(executor.Value(query_).value);
  }

  // `items` has the index of each query's correct candidate, or kUnknownItem, which counts as a
  // miss.
  void Rank(Scorer& scorer, std::span<const float> queries, const std::vector<int64_t>& items) {
    samples_ += static_cast<double>(items.size());
    scorer.Score(queries, [&](int64_t query, std::span<const float> scores) {
      if (items[query] == kUnknownItem) return;
      const int64_t rank = RankAmong(scores, items[query]);
      for (size_t i = 0; i < cutoffs_.size(); ++i) hits_[i] += rank < cutoffs_[i] ? 1 : 0;
    });
  }

 private:
  Network network_;
  int query_;
  int item_;
  std::vector<int> cutoffs_;
  std::vector<double> hits_;
  double samples_ = 0;
};

// If an item is a single id, the candidates are the model's whole vocabulary of items.
class RecallOverAllItems : public RecallMetrics {
 public:
  RecallOverAllItems(const Network& network, int loss, int column)
      : RecallMetrics(network, loss), column_(column) {}

  void Add(const Executor& executor, const Batch& batch) override {
    if (!scorer_) {
      VectorSet all = EmbedItems(network(), item());
      scorer_.emplace(network().backend, all);
      ids_ = std::move(all.ids);
    }
    std::vector<int64_t> items;
    for (const int32_t id : batch.columns[column_].ids) {
      const auto found = std::ranges::lower_bound(ids_, id);
      items.push_back(found != ids_.end() && *found == id ? found - ids_.begin() : kUnknownItem);
    }
    Rank(*scorer_, Queries(executor), items);
  }

 private:
  int column_;
  std::optional<Scorer> scorer_;
  std::vector<int32_t> ids_;
};

// If an item is a text or several columns, the candidates are the distinct items in the evaluated
// data.
class RecallOverOwnItems : public RecallMetrics {
 public:
  RecallOverOwnItems(const Network& network, int loss)
      : RecallMetrics(network, loss),
        item_plan_(network.graph, {{item()}}),
        candidates_{network.graph.node(item()).type().width()} {}

  void Add(const Executor& executor, const Batch& batch) override {
    const std::vector<float> queries = Queries(executor);
    queries_.insert(queries_.end(), queries.begin(), queries.end());
    const std::vector<float> vectors = network().backend.Download(executor.Value(item()).value);
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      const auto [entry, is_new] = numbers_.emplace(ItemKey(batch, sample), candidates_.size());
      items_.push_back(entry->second);
      const auto vector = std::span(vectors).subspan(sample * candidates_.width, candidates_.width);
      if (is_new) candidates_.values.insert(candidates_.values.end(), vector.begin(), vector.end());
    }
  }

  MetricValues Results() override {
    Scorer scorer(network().backend, candidates_);
    Rank(scorer, std::exchange(queries_, {}), std::exchange(items_, {}));
    return RecallMetrics::Results();
  }

 private:
  // A key that identifies a sample's item: the bytes of all the item tower's inputs.
  std::string ItemKey(const Batch& batch, int64_t sample) const {
    std::string key;
    for (const int input : network().graph.inputs()) {
      if (!item_plan_.nodes[input].needed) continue;
      const Node& node = network().graph.node(input);
      const Column& column = batch.columns[node.column];
      const int64_t first = node.type().sequence ? column.offsets[sample] : sample;
      const int64_t rows = node.type().sequence ? column.offsets[sample + 1] - first : 1;
      const int64_t row_bytes = node.type().width() * SizeOf(node.type().dtype());
      const void* values =
          node.type().ids ? static_cast<const void*>(column.ids.data()) : column.floats.data();
      key += std::to_string(rows) + ':';
      key.append(static_cast<const char*>(values) + first * row_bytes, rows * row_bytes);
    }
    return key;
  }

  Plan item_plan_;
  VectorSet candidates_;
  std::unordered_map<std::string, int64_t> numbers_;
  std::vector<float> queries_;
  std::vector<int64_t> items_;
};

}  // namespace

std::unique_ptr<Metrics> MakeRecallMetrics(const Network& network, int loss) {
  const std::optional<int> input = FindItemInput(network.graph, network.graph.node(loss).inputs[1]);
  if (!input || network.graph.node(*input).type().sequence)
    return std::make_unique<RecallOverOwnItems>(network, loss);
  return std::make_unique<RecallOverAllItems>(network, loss, network.graph.node(*input).column);
}

}  // namespace paddle_lite
