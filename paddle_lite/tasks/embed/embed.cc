// Embedding: giving a vector for each row.

#include "paddle_lite/tasks/embed/embed.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/tasks/answers/row_command.h"

namespace paddle_lite {
namespace {

SharedModel PromptedModel(const schema::EmbedRequest& request, const RequestContext& context) {
  SharedModel model = context.GetModel();
  if (request.prompt() == schema::EmbedRequest::NONE) return model;
  const SearchPrompts prompts = PromptsOf(model->graph);
  const std::string& prompt =
      request.prompt() == schema::EmbedRequest::QUERY ? prompts.query : prompts.document;
  return *context.Kept<SharedModel>("with prompt " + prompt, [&] {
    return std::make_shared<SharedModel>(WithPrompt(model, prompt));
  });
}

OutputDecoders EmbeddingDecoders(const Graph& graph, const std::string& layer) {
  const int output = graph.Find(layer.empty() ? DefaultEmbeddingLayer(graph) : layer);
  const Node& node = graph.node(output);
  Require(!node.type().sequence && !node.type().ids,
          "the model has no embedding: its layer \"{}\" gives {}; name another layer", node.name(),
          node.type().ids ? "ids" : "a vector for each token");
  OutputDecoders decoders;
  decoders.push_back(std::make_unique<OutputDecoder>(graph, output, "embedding"));
  return decoders;
}

RowCommand EmbedCommand(const schema::EmbedRequest& request, const RequestContext& context) {
  return {.model = PromptedModel(request, context),
          .rows = request.rows(),
          .key = DumpJson(OrderedJson{"embed", request.prompt(), request.layer()}),
          .make_decoders = [&request](const ModelState& model, DecodingOptions /*options*/) {
            return EmbeddingDecoders(model.graph, request.layer());
          }};
}

CommandResult RunEmbed(const schema::EmbedRequest& request, RequestContext& context) {
  return EmbedCommand(request, context).Run(context);
}

std::optional<RowJob> StartEmbed(const schema::EmbedRequest& request, RequestContext& context) {
  return EmbedCommand(request, context).Start(context);
}

REGISTER_COMMAND(embed, RunEmbed, StartEmbed);

}  // namespace

std::string DefaultEmbeddingLayer(const Graph& graph) {
  if (FindPublishedLayer(graph, kEmbeddingLayer)) return kEmbeddingLayer;
  return graph.node(ChooseTowers(graph, {}).query).name();
}

}  // namespace paddle_lite
