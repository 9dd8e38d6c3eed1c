// Model's methods for embeddings.

#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_files.h"

namespace paddle_lite {

std::string Model::VectorLayer() const { return SearchLayers().query; }

std::string Model::EmbeddingLayer() const {
  return FindPublishedLayer(state_->graph, kEmbeddingLayer) ? kEmbeddingLayer : VectorLayer();
}

SearchLayerNames Model::SearchLayers(const std::vector<std::string>& layers) const {
  const Graph& graph = state_->graph;
  const Towers towers = ChooseTowers(graph, layers);
  return {graph.node(towers.query).name(), graph.node(towers.candidate).name()};
}

int64_t Model::ExportVectors(const std::filesystem::path& output, const std::string& layer) const {
  const std::string ending = FoldCase(output.extension().string());
  Require(ending == ".npy" || ending == ".vec" || ending == ".txt",
          "{}: expected the ending .npy, or .vec or .txt for word2vec's text format",
          output.string());
  const Towers towers =
      ChooseTowers(state_->graph, layer.empty() ? std::vector<std::string>() : std::vector{layer});
  const NamedVectors items =
      EmbedKnownItems(ExecutionContext(*this).network(), towers.candidate,
                      "name a lookup layer, or predict this one into a .npy file");
  const Notice notice = NoticeOf(state_->options);
  ending == ".npy" ? WriteNpyWithNames(output, items, notice)
                   : WriteWord2Vec(output, items, notice);
  return items.set.size();
}

}  // namespace paddle_lite
