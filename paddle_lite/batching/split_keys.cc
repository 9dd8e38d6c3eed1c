#include "paddle_lite/batching/split_keys.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/memory_source.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/number_parser.h"

namespace paddle_lite {
namespace {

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
  for (size_t i = 0; i < keys.size(); ++i) {
    try {
      keys[i] = KeyOfRow(kind, key_column, fields.Of(static_cast<int64_t>(i)));
    } catch (const Error& error) {
      Fail("train_samples: sample {}: {}", i, error.what());
    }
  }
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

std::vector<SplitKey> ReadSplitKeys(const ConfigFile& config, const Encoders& encoders,
                                    const SplitBy& by, const DataFiles& files,
                                    std::span<const Input> samples) {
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

}  // namespace paddle_lite
