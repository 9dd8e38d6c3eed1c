// Embedding: giving a vector for each row.

#include "paddle_lite/tasks/embed/embed.h"

#include <cmath>

#include "paddle_lite/io/text.h"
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

// Keeps the first values of each vector, and may scale them to length 1.
class CutVectorDecoder : public OutputDecoder {
 public:
  CutVectorDecoder(const Graph& graph, int output, int64_t width, bool normalizes)
      : OutputDecoder(graph, output, "embedding"), width_(width), normalizes_(normalizes) {}

  void Describe(Output& output) const override { output.shape = {&width_, 1}; }

  void Decode(RowPredictor& /*predictor*/, const Batch& inputs, DecodedValues& values,
              Output& /*output*/) override {
    std::vector<float>& floats = values.column.floats;
    for (int64_t sample = 0; sample < inputs.samples; ++sample) {
      const auto kept = std::span(floats).subspan(sample * node().type().width(), width_);
      double squares = 0;
      for (const double value : kept) squares += value * value;
      const double scale = normalizes_ && squares > 0 ? 1 / std::sqrt(squares) : 1;
      for (int64_t i = 0; i < width_; ++i)
        floats[sample * width_ + i] = static_cast<float>(kept[i] * scale);
    }
    floats.resize(inputs.samples * width_);
  }

  int64_t JsonBytesOfStep() const override {
    return OutputDecoder::JsonBytesOfStep() / (node().type().width() + 2) * (width_ + 2);
  }

  std::vector<std::string> CsvColumns() const override {
    std::vector<std::string> names = OutputDecoder::CsvColumns();
    names.resize(width_);
    return names;
  }

 protected:
  void AppendJsonStep(const Output& output, int64_t step, std::string& text) const override {
    int64_t at = step * width_;
    AppendJsonLists(output.shape, text, [&] { text += JsonNumber(output.floats[at++]); });
  }

 private:
  int64_t width_;
  bool normalizes_;
};

OutputDecoders EmbeddingDecoders(const Graph& graph, const schema::EmbedRequest& request) {
  const std::string& layer = request.layer();
  const int output = graph.Find(layer.empty() ? DefaultEmbeddingLayer(graph) : layer);
  const Node& node = graph.node(output);
  Require(!node.type().sequence && !node.type().ids,
          "the model has no embedding: its layer \"{}\" gives {}; name another layer", node.name(),
          node.type().ids ? "ids" : "a vector for each token");
  const int64_t whole = node.type().width();
  const int64_t width = request.has_dimensions() ? request.dimensions() : whole;
  if (width > whole) {
    throw RequestError(
        RequestError::Kind::kInvalid, "dimensions",
        fmt::format("dimensions should be at most the model's {}, got {}", whole, width));
  }
  const bool normalizes = request.has_normalize() ? request.normalize() : width < whole;
  OutputDecoders decoders;
  if (width < whole || normalizes) {
    decoders.push_back(std::make_unique<CutVectorDecoder>(graph, output, width, normalizes));
  } else {
    decoders.push_back(std::make_unique<OutputDecoder>(graph, output, "embedding"));
  }
  return decoders;
}

RowCommand EmbedCommand(const schema::EmbedRequest& request, const RequestContext& context) {
  return {
      .model = PromptedModel(request, context),
      .rows = request.rows(),
      .key = DumpJson(OrderedJson{"embed", request.prompt(), request.layer(), request.dimensions(),
                                  request.has_normalize(), request.normalize()}),
      .make_decoders = [&request](const ModelState& model, DecodingOptions /*options*/) {
        return EmbeddingDecoders(model.graph, request);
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
