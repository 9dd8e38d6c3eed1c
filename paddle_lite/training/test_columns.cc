#include "paddle_lite/training/test_columns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/unseen_values.h"

namespace paddle_lite {
namespace {

constexpr int64_t kMaxInputs = 300;
constexpr int64_t kMaxShuffledRows = 2000;
constexpr int64_t kMaxRowsInAll = 40'000;  // Over all columns and repeats, which bounds the time.
constexpr int64_t kMaxRepeats = 5;

std::set<int> TargetsAndWeights(const Graph& graph) {
  std::set<int> nodes;
  for (const int loss : graph.losses()) {
    const std::vector<int>& inputs = graph.node(loss).inputs;
    nodes.insert(inputs.begin() + 1, inputs.end());
  }
  return nodes;
}

// Rows in which the fields at `slots` are in another order.
class ShuffledRows : public IndexedSource {
 public:
  ShuffledRows(const Graph& graph, const Plan& plan, std::span<const std::vector<std::string>> rows,
               const DataConfig& options, std::span<const size_t> slots, uint64_t key)
      : IndexedSource("the shuffled test rows"),
        rows_(rows),
        options_(options),
        slots_(slots),
        builder_(graph, plan) {
    OrderSamples(std::ssize(rows), key, donors_);
    for (int64_t row = 0; row < std::ssize(rows); ++row) AddSample(row);
    AllowUnknownClasses(graph, plan, builder_.tally());
  }

  bool Next(int batch_size, Batch& batch) override {
    const std::span<const int64_t> indices = TakeNext(batch_size);
    if (indices.empty()) return false;
    builder_.Clear(batch);
    for (; batch.samples < std::ssize(indices); ++batch.samples)
      Append(indices[batch.samples], batch);
    return true;
  }

 private:
  void Append(int64_t index, Batch& batch) {
    row_ = rows_[index];
    for (const size_t slot : slots_) row_[slot] = rows_[donors_[index]][slot];
    std::span<const std::string> rest = row_;
    for (const Node* node : builder_.layers()) {
      const size_t count = node->encoder->columns().size();
      builder_.Add(*node, {.values = rest.first(count), .decimal_comma = options_.decimal_comma()},
                   batch.samples, batch);
      rest = rest.subspan(count);
    }
  }

  std::span<const std::vector<std::string>> rows_;
  const DataConfig& options_;
  std::span<const size_t> slots_;
  std::vector<int64_t> donors_;  // For each row, the one whose fields it takes.
  BatchBuilder builder_;
  std::vector<std::string> row_;
};

}  // namespace

TestColumns::TestColumns(const Graph& graph, const Plan& plan) : graph_(graph), plan_(plan) {
  const std::set<int> targets = TargetsAndWeights(graph);
  std::map<std::string, size_t> numbers;
  for (const int index : graph.inputs()) {
    if (!plan.nodes[index].needed) continue;
    for (const ColumnRef& column : graph.node(index).encoder->columns()) {
      columns_.push_back(column);
      if (targets.contains(index) || column.is_optional) continue;
      const std::string name = column.position > 0 ? column.Describe() : column.name;
      const auto [found, is_new] = numbers.try_emplace(name, inputs_.size());
      if (is_new) inputs_.push_back({name});
      inputs_[found->second].slots.push_back(columns_.size() - 1);
    }
  }
  if (CanMeasure())
    sample_ = Reservoir<std::vector<std::string>>(
        std::min(kMaxShuffledRows, kMaxRowsInAll / std::ssize(inputs_)));
}

std::vector<std::pair<std::string, std::string>> TestColumns::InputsOf(
    const std::vector<std::string>& row) const {
  constexpr int kMaxCharacters = 200;
  std::vector<std::pair<std::string, std::string>> fields;
  for (const Input& input : inputs_) {
    std::string field = row[input.slots[0]];
    std::ranges::replace(field, kListMark, ' ');
    fields.emplace_back(input.name, fmt::format("{:.{}}", field, kMaxCharacters));
  }
  return fields;
}

void TestColumns::MeasureImportance(Evaluator& evaluator, const DataConfig& options,
                                    Report& report) const {
  const int64_t rows = std::ssize(sample_.items());
  if (rows < 2) return;
  // An error in the target's own units says more than a loss in standardised ones.
  const MetricValues& metrics = report.evaluation().metrics;
  const bool has_error =
      !metrics.empty() && evaluator.Traits().at(metrics[0].first).is_lower_better;
  const std::string measure = has_error ? metrics[0].first : "loss";
  const auto score = [&](const std::vector<size_t>& slots, uint64_t key) {
    ShuffledRows shuffled(graph_, plan_, sample_.items(), options, slots, key);
    const Evaluation evaluation = evaluator.Run(shuffled, BatchSize(graph_.config(), 0));
    return has_error ? evaluation.metrics[0].second : evaluation.loss;
  };
  const int64_t repeats = std::min(kMaxRowsInAll / (rows * std::ssize(inputs_)), kMaxRepeats);
  const double unshuffled = score({}, 0);
  MetricValues rises;
  for (const Input& input : inputs_) {
    double sum = 0;
    for (int64_t repeat = 0; repeat < repeats; ++repeat)
      sum += score(input.slots, repeat) - unshuffled;
    if (std::isfinite(sum)) rises.emplace_back(input.name, sum / static_cast<double>(repeats));
  }
  std::ranges::stable_sort(rises, {}, [](const auto& each) { return -each.second; });
  OrderedJson listed;
  for (const auto& [column, rise] : rises)
    listed.push_back(
        {{"column", column}, {"rise", rise}, {"_bar", rise > 0 ? rise / rises[0].second : 0}});
  report.Add("_importance_metric", measure);
  report.AddTable(
      {.name = "importance",
       .title = "Importance of columns",
       .explanation = fmt::format("How much the {} rises when a column is shuffled among the rows. "
                                  "Columns that say the same share their importance.",
                                  measure),
       .columns = {{"column", "shuffled column", "column"}, {"rise", "rise in " + measure, "rise"}},
       .rows_in_terminal = 10},
      std::move(listed));
}

// Shuffling sequences that have to be as long as each other would make invalid rows.
bool TestColumns::CanMeasure() const {
  const auto is_costly = [](const Node* node) {
    return node->config->data().has_subwords() || node->encoder->columns()[0].is_image;
  };
  return inputs_.size() > 1 && std::ssize(inputs_) <= kMaxInputs &&
         std::ranges::none_of(NeededDataLayers(graph_, plan_), is_costly) &&
         plan_.length_constraints.empty();
}

}  // namespace paddle_lite
