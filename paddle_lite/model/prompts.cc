#include "paddle_lite/model/prompts.h"

#include <memory>
#include <optional>

#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/text_rules.h"

namespace paddle_lite {
namespace {

// Null unless the graph is a published text model.
const Node* FindPublishedText(const Graph& graph) {
  const std::optional<int> text = FindPublishedLayer(graph, kTextLayer);
  return text && graph.node(*text).config->data().has_subwords() ? &graph.node(*text) : nullptr;
}

}  // namespace

SearchPrompts PromptsOf(const Graph& graph) {
  const Node* text = FindPublishedText(graph);
  if (text == nullptr) return {};
  const std::string& usual = text->config->data().subwords().prefix();
  const PublishedSearch& search = graph.config().proto().model().source(0).search();
  return {search.has_query_prompt() ? search.query_prompt() : usual,
          search.has_document_prompt() ? search.document_prompt() : usual};
}

SharedModel WithPrompt(const SharedModel& model, const std::string& prompt) {
  const Graph& graph = model->graph;
  const Node* text = FindPublishedText(graph);
  Require(text != nullptr || prompt.empty(),
          "only a published text model takes a prompt; a config has `subwords {{ prefix }}`");
  if (text == nullptr || prompt == text->config->data().subwords().prefix()) return model;

  TrainerConfig proto = graph.config().proto();
  LayerConfig& layer = *proto.mutable_model()->mutable_layer(text->config_index);
  layer.mutable_data()->mutable_subwords()->set_prefix(prompt);
  SkipPromptInPooling(layer, text->encoder->traits().subwords->tokenizer(), *proto.mutable_model());
  const std::shared_ptr<ModelState> state = DeriveModel(*model, std::move(proto));
  state->weights_owner = model;
  return state;
}

}  // namespace paddle_lite
