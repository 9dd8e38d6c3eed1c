// Model's methods for embeddings: VectorLayer, Nearest and ExportVectors.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/output_field.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_files.h"

namespace paddle_lite {
namespace {

// Calls body(the node's vectors) for each batch of the files, and returns how many samples there
// were.
int64_t EmbedFiles(const Network& network, int node, const DataFiles& files,
                   const std::function<void(const std::vector<float>&)>& body) {
  RequireOneVectorEach(network.graph, node);
  Executor executor(network, {{node}});
  const auto source = OpenData({network.graph, executor.plan(), files, {}, /*once=*/true});
  return ForEachBatch(*source, /*batch_size=*/256, [&](const Batch& batch, int64_t step) {
    executor.Feed(batch, step);
    executor.Forward();
    body(network.backend.Download(executor.Value(node).value));
  });
}

// A candidate in a file of text is named by the first column that its tower reads.
NamedVectors EmbedCandidateFiles(const Network& network, int node, const DataFiles& files) {
  const Graph& graph = network.graph;
  Require(std::ranges::count(files.paths, "-") == 0,
          "candidates have to be in files, and not on standard input");
  NamedVectors candidates{{graph.node(node).type().width()}};
  std::vector<float>& values = candidates.set.values;
  EmbedFiles(network, node, files, [&](const std::vector<float>& batch) {
    values.insert(values.end(), batch.begin(), batch.end());
  });
  if (AreRows(graph.config(), files)) {
    const Plan plan(graph, {{node}});
    std::vector<const Encoder*> encoders;
    for (const int input : graph.inputs()) {
      if (plan.nodes[input].needed) encoders.push_back(graph.node(input).encoder);
    }
    for (RowFiles rows(files.paths, files.options, encoders, nullptr); rows.Next();) {
      rows.ForEachEncoder([&](size_t i, const Fields& fields) {
        if (i == 0)
          candidates.names.push_back(
              fmt::format("{}", fmt::join(SplitField(fields.values[0], kListMark), " ")));
      });
    }
  }
  for (auto i = std::ssize(candidates.names); i < candidates.set.size(); ++i)
    candidates.names.push_back(std::to_string(i));
  return candidates;
}

}  // namespace

std::string Model::VectorLayer() const {
  return state_->graph.node(ChooseTowers(state_->graph, {}).query).name();
}

int64_t Model::Nearest(const NearestOptions& options,
                       const std::function<void(const std::vector<Neighbor>&)>& on_query) const {
  Require(options.k > 0, "k should be above 0, got {}", options.k);
  const Towers towers = ChooseTowers(state_->graph, options.layers);
  const ExecutionContext context(*this);
  const Network network = context.network();
  NamedVectors candidates =
      options.candidates.empty()
          ? EmbedKnownItems(network, towers.candidate, "give files of candidates")
          : EmbedCandidateFiles(network, towers.candidate, state_->Files(options.candidates));
  Scorer scorer(network.backend, candidates.set);
  candidates.set.values = std::vector<float>();  // The scorer has made its own copy.
  const std::vector<int32_t>& ids = candidates.set.ids;
  return EmbedFiles(
      network, towers.query, state_->Files(options.input), [&](const std::vector<float>& queries) {
        scorer.Score(queries, [&](int64_t /*query*/, std::span<const float> scores) {
          std::vector<Neighbor> best;
          for (const int32_t at : TopPositions(scores, options.k))
            best.push_back({ids.empty() ? at : ids[at], candidates.names[at], scores[at]});
          on_query(best);
        });
      });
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
