#include "paddle_lite/model/derived_model.h"

#include <map>
#include <string_view>
#include <utility>

#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {
namespace {

Encoders DeriveEncoders(const Graph& graph, const ConfigFile& config, const ModelFile& added) {
  Encoders encoders = MakeEncoders(config);
  for (const LayerConfig& layer : config.proto().model().layer()) {
    if (!encoders.contains(layer.name())) continue;
    std::shared_ptr<Encoder>& encoder = encoders.at(layer.name());
    const auto old = graph.encoders().find(layer.name());
    if (old != graph.encoders().end() && !encoder->columns().empty())
      encoder->mutable_columns()[0].other_name = old->second->columns()[0].other_name;
    if (added.HasLearned(layer.name())) {
      added.LoadLearned(layer, *encoder);
    } else if (old != graph.encoders().end() && encoder->traits().subwords == nullptr) {
      encoder = old->second;
    } else if (old != graph.encoders().end() && encoder->learns()) {
      encoder->JoinVocabulary(*old->second);  // It then has the tokenizer that is already built.
    }
  }
  return encoders;
}

}  // namespace

std::shared_ptr<ModelState> DeriveModel(const ModelState& model, TrainerConfig config,
                                        const TensorMap& added) {
  const auto derived_config =
      std::make_shared<ConfigFile>(model.graph.config().shared_from_this(), std::move(config));
  const ModelFile file(Safetensors{.path = "the model", .tensors = added});
  auto derived =
      std::make_shared<ModelState>(*derived_config, model.options,
                                   DeriveEncoders(model.graph, *derived_config, file), Weights());

  std::map<std::string_view, size_t> old;
  for (const GraphParameter& parameter : model.graph.parameters())
    old.emplace(parameter.name, old.size());
  const Graph& graph = derived->graph;
  Weights& weights = derived->weights = Weights(graph.parameters().size());
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (const auto found = old.find(parameter.name); found != old.end()) {
      weights.Share(i, model.weights, found->second);
      continue;
    }
    weights.Replace(i, NewMatrixLike(parameter, *derived->backend));
    if (const auto stored = FindStoredWeight(file, graph, i, /*required=*/true)) {
      stored->CopyTo(weights[i], *derived->backend);
    } else {
      weights.Initialize(graph, i, *derived->backend, model.options.seed);
    }
  }
  derived->backend->Wait();  // Other back ends will read the weights.
  return derived;
}

}  // namespace paddle_lite
