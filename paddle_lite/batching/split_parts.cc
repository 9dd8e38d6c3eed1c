#include "paddle_lite/batching/split_parts.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/field_parser.h"

namespace paddle_lite {
namespace {

// Where a sample lies in the order that a split cuts. For a row, both are its time, or a hash of
// its group. For a window of a time series, they are the times of its first and last target.
struct SplitKey {
  double first = 0;
  double last = 0;
};

SplitKey KeyOfRow(SplitKind kind, const Encoder& key_column, const Fields& fields) {
  if (fields.values.empty()) return {};
  // A row without a time is not known to be late.
  if (kind == SplitKind::kByTime && IsMissingValue(fields.values[0])) return {-INFINITY, -INFINITY};
  const double key = kind == SplitKind::kByGroup
                         ? static_cast<double>(RandomKey(0, fields.values[0]))
                         : ParseRowTime(fields.values[0], key_column.columns()[0]).value;
  return {key, key};
}

// The data layers' columns are read too, since they decide which rows or windows are samples.
std::vector<SplitKey> KeysOfRows(const Encoders& encoders, SplitKind kind, const DataFiles& files,
                                 const Encoder& key_column) {
  files.RequireRereadable();
  std::vector<const Encoder*> readers = {&key_column};
  for (const auto& [name, encoder] : encoders) readers.push_back(encoder.get());
  std::vector<SplitKey> keys;
  for (RowFiles rows(files, readers); rows.Next();) {
    if (rows.series() != nullptr && kind == SplitKind::kByTime) {
      const auto [first, last] = rows.series()->FutureOf(rows.row());
      keys.push_back({first, last});
      continue;
    }
    rows.ForEachEncoder([&](size_t i, const Fields& fields) {
      if (i == 0) keys.push_back(KeyOfRow(kind, key_column, fields));
    });
  }
  return keys;
}

std::vector<SplitKey> KeysOfSamples(SplitKind kind, std::span<const Input> samples,
                                    const Encoder& key_column) {
  InputIndex index(samples);
  InputFields fields("validation_split", key_column);
  std::vector<SplitKey> keys(fields.Bind(index, nullptr));
  AtPlace("train_samples", [&] {
    fields.ForEachSample(
        [&](int64_t sample, const Fields& row) { keys[sample] = KeyOfRow(kind, key_column, row); });
  });
  return keys;
}

// For data that has no rows of text to count.
int64_t CountSamples(const ConfigFile& config, const DataFiles& files,
                     std::span<const Input> samples) {
  const Encoders encoders = MakeEncoders(config);
  for (const LayerConfig& layer : config.proto().model().layer()) {
    if (samples.empty() || !ReadsColumns(layer)) continue;
    InputIndex index(samples);
    InputFields fields(layer.name(), *encoders.at(layer.name()));
    return fields.Bind(index, fields.FindWhole(index));
  }
  const Graph graph(config);
  const Plan plan(graph, {graph.losses()});
  return (samples.empty() ? OpenData({graph, plan, files})
                          : OpenInputs(graph, plan, samples, {}, "train_samples"))
      ->samples();
}

// A key for each sample.
std::vector<SplitKey> ReadSplitKeys(const DataToSplit& data, const SplitBy& by) {
  const auto& [config, encoders, files, samples] = data;
  std::vector<ColumnRef> columns;
  if (by.kind == SplitKind::kByGroup) {
    columns.push_back({by.column});
  } else if (!by.column.empty()) {
    columns.push_back({.name = by.column, .type = CellType::kTime});
  }
  const PlainColumns key_column(columns);
  if (samples.empty() && AreRows(config, files))
    return KeysOfRows(encoders, by.kind, files, key_column);
  if (columns.empty()) {
    // Without a column, the samples are taken to be in the order of their times.
    std::vector<SplitKey> keys(CountSamples(config, files, samples));
    for (size_t i = 0; i < keys.size(); ++i) keys[i].first = keys[i].last = static_cast<double>(i);
    return keys;
  }
  if (samples.empty())
    config.FailAt("validation_split", "validation_split needs a table with columns, not tensors");
  return KeysOfSamples(by.kind, samples, key_column);
}

// A key with about that share of the training samples before it, and if possible with some on each
// side. `sorted` has their keys.
double CutAtShare(const std::vector<double>& sorted, double share) {
  if (share <= 0) return -INFINITY;
  if (share >= 1 || sorted.empty()) return INFINITY;
  const auto at = static_cast<size_t>(share * static_cast<double>(sorted.size()));
  const auto second = std::ranges::upper_bound(sorted, sorted.front());
  return second == sorted.end() ? INFINITY : std::max(sorted[at], *second);
}

}  // namespace

bool HasWindows(const ConfigFile& config) {
  return std::ranges::any_of(config.proto().model().layer(),
                             [](const LayerConfig& layer) { return layer.data().has_window(); });
}

SplitBy ChooseValidationSplit(const ConfigFile& config) {
  const ValidationSplitConfig& split = config.proto().validation_split();
  if (split.has_group()) return {SplitKind::kByGroup, split.group()};
  if (split.has_time() || HasWindows(config)) return {SplitKind::kByTime, split.time()};
  return {};
}

SplitBy ChooseFoldSplit(const ConfigFile& config, const Fold& fold) {
  if (!fold.group.empty()) return {SplitKind::kByGroup, fold.group};
  if (!fold.time.empty()) return {SplitKind::kByTime, fold.time};
  if (config.proto().trials().has_time() && !config.proto().has_validation_split())
    return {SplitKind::kByTime, config.proto().trials().time()};
  return ChooseValidationSplit(config);
}

void SetAsideInOrder(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                     std::vector<Part>& parts) {
  const std::vector<SplitKey> keys = ReadSplitKeys(data, by);
  parts.resize(keys.size(), Part::kTrain);
  std::vector<double> sorted;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (parts[i] == Part::kTrain) sorted.push_back(keys[i].first);
  }
  std::ranges::sort(sorted);
  const Fold& fold = holdout.fold;
  if (fold.count == 0) {
    const double cut = CutAtShare(sorted, 1 - holdout.share);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] == Part::kTrain && keys[i].last >= cut)
        parts[i] = keys[i].first >= cut ? Part::kValidation : Part::kNone;
    }
    return;
  }
  // By time, the data has one block more than there are folds, and each fold trains on the blocks
  // before its own.
  const int extra = by.kind == SplitKind::kByTime ? 1 : 0;
  const double blocks = fold.count + extra;
  const double begin = CutAtShare(sorted, (fold.index + extra) / blocks);
  const double end = CutAtShare(sorted, (fold.index + extra + 1) / blocks);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].first >= begin && keys[i].last < end) {
      parts[i] = Part::kTest;
    } else if (by.kind == SplitKind::kByTime && keys[i].last >= begin) {
      parts[i] = Part::kNone;
    }
  }
}

}  // namespace paddle_lite
