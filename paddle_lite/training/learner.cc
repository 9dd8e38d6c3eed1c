#include "paddle_lite/training/learner.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "paddle_lite/model/weight_loading.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/memory_estimate.h"

namespace paddle_lite {
namespace {

// It also checks, before anything is allocated, that there is memory for the smallest batch.
TableSlices ChooseSlices(const RunSettings& settings, const Encoders& encoders) {
  const Graph graph(*settings.config, encoders);
  TableSlices slices;
  if (settings.divide_tables) slices = ChooseTablesToDivide(graph, settings.ranks);
  if (!settings.run.use_gpu) RequireMemoryToTrain(graph, 1, settings.ranks.count(), slices);
  return slices;
}

// The size of the layer's vocabulary, or 0 if it cannot grow: the layer gives floats, or hashed
// ids, which all change with the number of buckets.
int64_t CountOfIds(const LayerConfig& layer, const Encoder& encoder) {
  if (ReadsColumns(layer) && !encoder.traits().grows) return 0;
  DataLayerConfig described = layer.data();
  encoder.Describe(described);
  return layer.data().label().multiple() ? described.shape(0) : described.vocab_size();
}

// The old and new sizes of each vocabulary that has grown since `initial`, with its old ids
// unchanged.
GrownCounts FindGrownCounts(const ModelFile& initial, const Graph& graph) {
  const auto config =
      initial.has_config() ? initial.ReadConfig() : graph.config().shared_from_this();
  std::map<std::string_view, const LayerConfig*> layers;
  for (const LayerConfig& layer : config->proto().model().layer()) layers[layer.name()] = &layer;
  const Encoders encoders = MakeEncoders(*config);
  GrownCounts grown;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    if (!encoders.contains(node.name())) continue;
    const LayerConfig* before = layers.at(node.name());
    if (ReadsColumns(*before) != ReadsColumns(*node.config) ||
        before->data().first_id() != node.config->data().first_id()) {
      continue;
    }
    Encoder& encoder = *encoders.at(node.name());
    if (encoder.learns() && !initial.HasLearned(node.name())) continue;
    initial.LoadLearned(*before, encoder);
    const int64_t count_before = CountOfIds(*before, encoder);
    const int64_t count = CountOfIds(*node.config, *node.encoder);
    if (count_before > 0 && count > count_before) grown.emplace(count_before, count);
  }
  return grown;
}

}  // namespace

Learner::Learner(const RunSettings& settings, Encoders encoders)
    : slices(ChooseSlices(settings, encoders)),
      model(std::make_shared<ModelState>(*settings.config, settings.run, std::move(encoders),
                                         slices)),
      tables(slices.empty() ? nullptr
                            : std::make_unique<DividedTables>(model->weights, *model->backend,
                                                              *settings.ranks.communicator())),
      frozen_features(model->network()),
      soft_targets(settings.teacher && !settings.teacher->likely.empty()
                       ? std::make_unique<SoftTargets>(model->graph, settings.teacher)
                       : nullptr),
      step_runner(model->network(), settings.ranks, &frozen_features, soft_targets.get()),
      average(model->network()) {}

void Learner::Initialize(const std::optional<ModelFile>& initial,
                         const std::function<void(const LoadReport&)>& on_init_model) const {
  const Network network = model->network();
  const ModelFile published = ModelFile::PublishedIn(network.graph.config());
  if (!initial) {
    PackFrozenWeights(published, network, model->weights);
    LoadWeights(published, network, model->weights, /*strict=*/false);  // It initialises the rest.
    return;
  }
  ModelFile start = *initial;
  start.FillFrom(published);
  const GrownCounts grown = FindGrownCounts(*initial, network.graph);
  PackFrozenWeights(start, network, model->weights, grown);
  LoadReport report = LoadWeights(start, network, model->weights, /*strict=*/false, grown);
  std::erase_if(report.unused, BelongsToCheckpoint);
  // The report is about the initial model alone, so what the published one filled in is `left`.
  const auto was_filled_in = [&](const std::string& name) {
    return published.contents().tensors.contains(name) &&
           !initial->contents().tensors.contains(name);
  };
  std::ranges::copy_if(report.loaded, std::back_inserter(report.left), was_filled_in);
  std::erase_if(report.loaded, was_filled_in);
  if (on_init_model) on_init_model(report);
  Require(!report.loaded.empty(),
          "{}: no tensor has the name of one of this network's parameters, such as \"{}\"",
          initial->contents().path, report.left.empty() ? "" : report.left[0]);
}

SharedModel Learner::Snapshot() const {
  Require(!tables,
          "no rank has the whole model, since divide_tables is set; save a checkpoint instead");
  Encoders encoders = model->graph.encoders();
  for (const Task* task : AllTasks()) task->UnshareCalibration(encoders);
  auto copy =
      std::make_shared<ModelState>(model->graph.config(), model->options, std::move(encoders));
  model->backend->Wait();
  copy->weights.CopyFrom(model->weights, *copy->backend);
  copy->backend->Wait();
  average.CopyTo(copy->weights);
  model->backend->Wait();
  return copy;
}

}  // namespace paddle_lite
