#include "paddle_lite/training/training_data.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "layers/traits.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/model/choose_files.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {
namespace {

bool GivesNoData(const schema::Data& data) { return data.files().empty() && data.rows().empty(); }

// A teacher's soft targets are found by each row's key, in training too.
KeptFields KeptToEvaluate(const Graph& graph, const DataFiles& files) {
  if (!AreRows(graph.config(), files)) return {};
  KeptFields kept = TaskOfFirstLoss(graph).FieldsToEvaluate(graph);
  kept.has_key = files.supplied != nullptr;
  return kept;
}

// The names of the layers that a lookup reads with a frozen table, be that its own or a shared one.
std::set<std::string> InputsOfFrozenTables(const ModelConfig& model) {
  std::multimap<std::string_view, const LayerConfig*> sharers;
  std::vector<const LayerConfig*> frozen;
  for (const LayerConfig& layer : model.layer()) {
    if (layer.has_share()) {
      sharers.emplace(layer.share(), &layer);
    } else if (layer.frozen()) {
      frozen.push_back(&layer);
    }
  }
  std::set<std::string> inputs;
  while (!frozen.empty()) {
    const LayerConfig& layer = *frozen.back();
    frozen.pop_back();
    if (TraitsOf(layer).is_embedding) inputs.insert(layer.input().begin(), layer.input().end());
    while (const auto sharer = sharers.extract(layer.name())) frozen.push_back(sharer.mapped());
  }
  return inputs;
}

// The data layers whose vocabularies may grow. A vocabulary does not grow if nothing would train
// the new embedding rows, since "unseen" is better than a random row. Labels always grow, because
// every sample needs its class.
std::set<std::string> GrowingLayers(const ConfigFile& config, int passes) {
  const ModelConfig& model = config.proto().model();
  // A new row of a frozen table would keep its random initial values.
  const std::set<std::string> would_stay_random = InputsOfFrozenTables(model);
  std::set<std::string> growing;
  for (const LayerConfig& data : model.layer()) {
    if (!TraitsOf(data).is_data) continue;
    if (data.data().has_label() || data.data().has_tags() ||
        (passes > 0 && !would_stay_random.contains(data.name()))) {
      growing.insert(data.name());
    }
  }
  return growing;
}

}  // namespace

TrainingData::TrainingData(const RunSettings& settings)
    : config_(settings.config.get()),
      train_(ChooseFiles(*config_, DataUse::kTrain, settings.request.train_data(), "train_data",
                         settings.run)),
      test_(ChooseFiles(*config_, DataUse::kTest, settings.request.test_data(), "test_data",
                        settings.run)),
      train_samples_(settings.train_samples),
      test_samples_(settings.test_samples),
      fold_(settings.fold) {
  constexpr int kMaxFolds = 100;
  Require(fold_.count == 0 || (fold_.count >= 2 && fold_.count <= kMaxFolds),
          "expected 2 to {} folds, got {}", kMaxFolds, fold_.count);
  Require(fold_.count == 0 || (fold_.index >= 0 && fold_.index < fold_.count),
          "expected a fold's index from 0 to {}, got {}", fold_.count - 1, fold_.index);
  Require(fold_.time.empty() || fold_.group.empty(),
          "expected folds either by time or by group, got both");
  Require(fold_.count == 0 || (!settings.has_save_dir() && settings.steps_in_pass == 0),
          "a fold of cross-validation takes neither a save_dir nor steps_in_pass");
  Require((train_samples_.empty() || GivesNoData(settings.request.train_data())) &&
              (test_samples_.empty() || GivesNoData(settings.request.test_data())),
          "expected data either as files or as samples in memory, got both");
  if (settings.teacher) train_.supplied = settings.teacher->targets;
  if (!train_samples_.empty()) train_.paths.clear();
  if (!test_samples_.empty()) test_.paths.clear();
}

TrainingData::TrainingData(const ConfigFile& config, DataFiles train)
    : config_(&config), train_(std::move(train)) {
  RequireTrain();
}

void TrainingData::RequireTrain() const {
  if (has_train()) return;
  config_->FailAt("train_data",
                  "expected training data: `train_data { path: \"...\" }`, or --train_data");
}

// Tensor files hold ids and not words, and a pipe can be read only once, which training needs.
bool TrainingData::CanGrowVocabularies() const {
  return !train_samples_.empty() || (AreRows(*config_, train_) && !train_.HasPipe());
}

Encoders TrainingData::Learn(const ModelFile* initial, int passes) const {
  [[maybe_unused]] const LayerOrder checks_names_before_any_reading(*config_);
  RequireKnownTypes(*config_);
  Encoders encoders = MakeEncoders(*config_);
  const ModelFile published = ModelFile::PublishedIn(*config_);
  const std::set<std::string> growing = GrowingLayers(*config_, passes);
  Encoders learners;
  // Encoders that learn nothing are included, since their columns help to find the header.
  std::vector<Encoder*> readers;
  for (const LayerConfig& layer : config_->proto().model().layer()) {
    if (!TraitsOf(layer).is_data) continue;
    const std::shared_ptr<Encoder>& encoder = encoders[layer.name()];
    if (!ReadsColumns(layer)) {
      if (initial != nullptr) encoder->items().Load(layer.name() + ".", initial->contents());
      continue;
    }
    if (published.HasLearned(layer.name())) {
      published.LoadLearned(layer, *encoder);
      continue;
    }
    if (initial != nullptr && initial->HasLearned(layer.name())) {
      initial->LoadLearned(layer, *encoder);
      if (!encoder->traits().grows || !growing.contains(layer.name()) || !CanGrowVocabularies())
        continue;
    } else if (initial != nullptr && !encoder->learns() &&
               (layer.data().has_text() || layer.data().has_category() ||
                layer.data().has_words())) {
      initial->LoadLearned(layer, *encoder);  // Words and names have to be hashed as in training.
    }
    if (const DataConfig& reading = train_.options.config; reading.has_keep_case())
      encoder->SetKeepCase(reading.keep_case());
    readers.push_back(encoder.get());
    if (encoder->learns()) learners[layer.name()] = encoder;
  }
  if (learners.empty()) return encoders;
  RequireTrain();
  if (!train_samples_.empty()) {
    LearnFromInputs(train_samples_, learners, SplitFor(Part::kTrain, encoders), train_.notice);
    return encoders;
  }
  Require(AreRows(*config_, train_),
          "{}: data layers that read columns learn from files of text, not from tensors",
          train_.Name());
  LearnFromRows(train_, SplitFor(Part::kTrain, encoders), readers);
  return encoders;
}

Split TrainingData::SplitFor(Part part, const Encoders& encoders) const {
  if (!std::exchange(is_divided_, true)) {
    if (fold_.count > 0) SetAside(ChooseFoldSplit(*config_, fold_), {.fold = fold_}, encoders);
    has_validation_ = held_out_share() > 0 && SetAsideValidation(encoders);
  }
  return {has_validation_ ? held_out_share() : 0, part, parts_};
}

bool TrainingData::SetAsideValidation(const Encoders& encoders) const {
  const TrainerConfig& config = config_->proto();
  const std::string name = train_samples_.empty() ? train_.Name() : "train_samples";
  const std::string_view stopping = config.has_early_stopping() ? ", with no early stopping" : "";
  const SplitBy by = ChooseValidationSplit(*config_);
  const std::vector<Part> before = parts_;
  if (!SetAside(by, {held_out_share()}, encoders)) {
    if (!parts_.empty())
      train_.notice(
          fmt::format("{}: too few rows are distinct to hold some out, so all are trained on{}",
                      name, stopping));
    return false;
  }
  const auto held_out = static_cast<double>(std::ranges::count(parts_, Part::kValidation));
  const double least = config.min_validation_rows();
  if (parts_.empty() || least == 0) return true;
  if (held_out < least) {
    train_.notice(
        fmt::format("{}: the rows are too few to spare {} of them, so all are trained on{}", name,
                    least, stopping));
    const size_t samples = parts_.size();
    parts_ = before;
    parts_.resize(samples, Part::kTrain);
    has_too_few_to_spare_ = true;
    return false;
  }
  if (!holds_out_least()) return true;
  parts_ = before;
  return SetAside(by, {held_out_share() * least / held_out}, encoders);
}

bool TrainingData::SetAside(const SplitBy& by, const Holdout& holdout,
                            const Encoders& encoders) const {
  if (by.kind == SplitKind::kByTime ||
      (by.kind == SplitKind::kByGroup && (has_first_rules_ || HasWindows(*config_)))) {
    SetAsideInOrder({*config_, encoders, train_, train_samples_}, by, holdout, parts_);
    return true;
  }
  const bool has_history =
      std::ranges::any_of(config_->proto().model().layer(),
                          [](const LayerConfig& layer) { return layer.data().has_history(); });
  // Without parts, a Split draws for itself. A history's samples are users, and not rows.
  if (fold_.count == 0 && (has_first_rules_ || has_history)) return true;
  return SetAsideByClass({*config_, encoders, train_, train_samples_}, by, holdout, parts_);
}

std::unique_ptr<BatchSource> TrainingData::OpenTrain(const Graph& graph, const Plan& plan,
                                                     Part part) const {
  const Split split = SplitFor(part, graph.encoders());
  if (FindHistory(graph) != nullptr)
    return OpenHistories({graph, plan, train_, split}, train_samples_);
  return train_samples_.empty()
             ? OpenData({.graph = graph,
                         .plan = plan,
                         .files = train_,
                         .split = split,
                         .kept = part == Part::kTrain && !train_.supplied
                                     ? KeptFields()
                                     : KeptToEvaluate(graph, train_),
                         .backend = backend_,
                         .ranks = ranks_,
                         .mixes_sorted_rows = !has_first_rules_})
             : OpenInputs(graph, plan, train_samples_, split, "train_samples",
                          part == Part::kTrain ? train_.notice : nullptr, /*is_test_data=*/false,
                          part == Part::kTrain ? KeptFields()
                                               : TaskOfFirstLoss(graph).FieldsToEvaluate(graph));
}

std::unique_ptr<BatchSource> TrainingData::OpenTest(const Graph& graph, const Plan& plan) const {
  if (fold_.count > 0) return OpenTrain(graph, plan, Part::kTest);
  return test_samples_.empty()
             ? OpenData({.graph = graph,
                         .plan = plan,
                         .files = test_,
                         .is_test_data = true,
                         .kept = KeptToEvaluate(graph, test_),
                         .backend = backend_,
                         .ranks = ranks_})
             : OpenInputs(graph, plan, test_samples_, {}, "test_samples", test_.notice,
                          /*is_test_data=*/true, TaskOfFirstLoss(graph).FieldsToEvaluate(graph));
}

Encoders FitEncodersIfPossible(const ConfigFile& config, const schema::Data& train_data,
                               const RunOptions& run) {
  if (!GivesNoData(train_data) || config.proto().train_data().has_path())
    return TrainingData(config, ChooseFiles(config, DataUse::kTrain, train_data, "train_data", run))
        .Learn();
  const ModelFile published = ModelFile::PublishedIn(config);
  Encoders encoders = MakeEncoders(config);
  bool has_placeholders = false;
  for (const LayerConfig& layer : config.proto().model().layer()) {
    if (!TraitsOf(layer).is_data || !ReadsColumns(layer)) continue;
    if (published.HasLearned(layer.name())) {
      published.LoadLearned(layer, *encoders.at(layer.name()));
    } else {
      has_placeholders = has_placeholders || encoders.at(layer.name())->learns();
    }
  }
  if (run.on_notice && has_placeholders) {
    run.on_notice(
        "there is no training data to learn from (--train_data), so each vocabulary is taken to "
        "have 2 entries");
  }
  return encoders;
}

}  // namespace paddle_lite
