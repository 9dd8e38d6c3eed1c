#include "paddle_lite/runtime/training_data.h"

#include <algorithm>

#include "paddle_lite/data/row_source.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {
namespace {

// Given paths start at the working folder, and the config's at its own.
DataFiles ChooseFiles(const ConfigFile& config, DataUse use, const std::string& given,
                      const RunOptions& run) {
  const DataConfig& data =
      use == DataUse::kTrain ? config.proto().train_data() : config.proto().test_data();
  return {
      given.empty() ? SplitPaths(data.path(), config.origin().parent_path()) : SplitPaths(given),
      ReadingOptions(config, use, run.data_options), run.on_notice};
}

}  // namespace

TrainingData::TrainingData(const ConfigFile& config, const std::string& train_data,
                           const std::string& test_data, const RunOptions& run)
    : config_(config),
      train_(ChooseFiles(config, DataUse::kTrain, train_data, run)),
      test_(ChooseFiles(config, DataUse::kTest, test_data, run)) {
  if (train_.paths.empty()) {
    config.FailAt("train_data",
                  "expected training data: `train_data { path: \"...\" }`, or --train_data");
  }
}

Encoders TrainingData::Learn(const ModelFile* initial) const {
  [[maybe_unused]] const LayerOrder checks_names_before_any_reading(config_);
  Encoders encoders = MakeEncoders(config_);
  std::vector<Encoder*> readers;  // Those that do not learn still help to find the header.
  for (const LayerConfig& layer : config_.proto().model().layer()) {
    if (layer.type() != "data" || !ReadsColumns(layer)) continue;
    if (initial != nullptr && initial->HasLearned(layer.name())) {
      initial->LoadLearned(layer, *encoders[layer.name()]);
    } else {
      readers.push_back(encoders[layer.name()].get());
    }
  }
  if (std::ranges::none_of(readers, &Encoder::learns)) return encoders;
  Require(AreRows(config_, train_),
          "{}: data layers that read columns learn from files of text, not from tensors",
          train_.Name());
  LearnFromRows(train_, {held_out_share()}, readers);
  return encoders;
}

Encoders LearnIfPossible(const ConfigFile& config, const std::string& train_data,
                         const RunOptions& run) {
  if (!train_data.empty() || config.proto().train_data().has_path())
    return TrainingData(config, train_data, "", run).Learn();
  if (run.on_notice && std::ranges::any_of(config.proto().model().layer(), ReadsColumns)) {
    run.on_notice(
        "there is no training data to learn from (--train_data), so each vocabulary is taken to "
        "have 2 entries");
  }
  return {};
}

}  // namespace paddle_lite
