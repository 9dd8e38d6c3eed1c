#include <algorithm>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/history_encoder.h"

namespace paddle_lite {
namespace {

InteractionLog ReadLog(const Node& history, const DataFiles& files,
                       std::span<const Input> samples) {
  const Encoder& encoder = *history.encoder;
  InteractionLog log;
  if (samples.empty()) {
    for (RowFiles rows(files, {&encoder}, files.notice); rows.Next();)
      rows.ForEachEncoder(
          [&](size_t /*index*/, const Fields& fields) { log.Add(encoder, fields); });
    return log;
  }
  InputIndex index(samples);
  InputFields fields(history.name(), encoder);
  for (int64_t i = 0, count = fields.Bind(index, nullptr); i < count; ++i)
    log.Add(encoder, fields.Of(i));
  return log;
}

// A sample is a window of one user's items, with the next item as the target of each step.
class HistorySource : public IndexedSource {
 public:
  HistorySource(const DataRequest& request, std::span<const Input> samples)
      : IndexedSource(samples.empty() ? request.files.Name() : "train_samples"),
        column_count_(request.graph.inputs().size()),
        is_training_(request.split.taken == Part::kTrain) {
    const Node& history = *FindHistory(request.graph);
    length_ = history.config->data().history().length();
    input_ = history.column;
    for (const Node* node : NeededDataLayers(request.graph, request.plan)) {
      if (node == &history) continue;
      Require(node->config->data().shifted() == history.name(),
              "{}: a log gives only the layer \"{}\" and layers that are it `shifted`", node->place,
              history.name());
      targets_.push_back(node->column);
    }
    histories_ = ReadLog(history, request.files, samples).TakeHistories(*history.encoder);
    CutWindows(request.split);
    for (int64_t window = 0; window < std::ssize(windows_); ++window) AddSample(window);
    Require(!windows_.empty() || !is_training_, "{}: no user has two items to learn from", name());
    RequireSamples(name(), std::ssize(windows_), request.split);
  }

  void StartPass(std::optional<uint64_t> shuffle_key) override {
    IndexedSource::StartPass(shuffle_key);
    shuffle_key_ = shuffle_key;
  }

  bool Next(int batch_size, Batch& batch) override {
    const std::span<const int64_t> windows = TakeNext(batch_size);
    if (windows.empty()) return false;
    batch.samples = std::ssize(windows);
    batch.columns.resize(column_count_);
    for (Column& column : batch.columns) column.Clear(/*sequence=*/true);
    for (const int64_t window : windows) Append(ItemsOf(window), batch);
    return true;
  }

 private:
  struct Window {
    std::span<const int32_t> history;
    int64_t end;  // The index of its last target.
  };

  // Windows are cut from the end, since the latest items say most about the next.
  void CutWindows(const Split& split) {
    for (int64_t user = 0; user < histories_.size(); ++user) {
      std::span<const int32_t> history = histories_.Of(user);
      if (history.size() < 2 || (!is_training_ && !split.Takes(user))) continue;
      if (is_training_ && split.IsHeldOut(user)) history = history.first(history.size() - 1);
      for (int64_t end = std::ssize(history) - 1; end > 0; end = is_training_ ? end - length_ : 0)
        windows_.push_back({history, end});
    }
  }

  // Each epoch moves the earlier windows at random, so that an item is learned with varying
  // context.
  std::span<const int32_t> ItemsOf(int64_t window) const {
    auto [history, end] = windows_[window];
    const int64_t last = std::ssize(history) - 1;
    if (is_training_ && shuffle_key_ && end < last)
      end += static_cast<int64_t>(Below(length_, Draw64(*shuffle_key_, window, 1)));
    return history.first(end + 1).last(std::min(end, length_) + 1);
  }

  void Append(std::span<const int32_t> items, Batch& batch) const {
    const auto add = [](std::span<const int32_t> ids, Column& column) {
      column.ids.insert(column.ids.end(), ids.begin(), ids.end());
      column.EndSequence(std::ssize(ids));
    };
    add(items.first(items.size() - 1), batch.columns[input_]);
    for (const int target : targets_) {
      std::vector<int32_t>& ids = batch.columns[target].ids;
      add(items.subspan(1), batch.columns[target]);
      if (!is_training_) std::fill(ids.end() - (std::ssize(items) - 1), ids.end() - 1, kIgnoredId);
    }
  }

  size_t column_count_;
  bool is_training_;
  int64_t length_ = 0;
  int input_ = 0;  // This and the targets are columns of a batch.
  std::vector<int> targets_;
  Histories histories_;
  std::vector<Window> windows_;
  std::optional<uint64_t> shuffle_key_;
};

}  // namespace

const Node* FindHistory(const Graph& graph) {
  for (const int input : graph.inputs()) {
    if (graph.node(input).config->data().has_history()) return &graph.node(input);
  }
  return nullptr;
}

std::unique_ptr<BatchSource> OpenHistories(const DataRequest& request,
                                           std::span<const Input> samples) {
  const ConfigFile& config = request.graph.config();
  if (config.proto().has_validation_split())
    config.FailAt("validation_split",
                  "a history is validated on users' last items, so it takes no validation_split");
  return std::make_unique<HistorySource>(request, samples);
}

}  // namespace paddle_lite
