// Tagging: giving each word of a sentence a class.

#include "paddle_lite/tasks/tag/tag_decoder.h"
#include "paddle_lite/tasks/tag/tag_metrics.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

class TagTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    const bool has_tags =
        loss.spec.loss == LossKind::kClasses && graph.node(loss.target()).config->data().has_tags();
    return has_tags ? Claim::kByTarget : Claim::kNone;
  }

  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    return MakeTagDecoder(request);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeTagMetrics(network, loss);
  }

  KeptFields FieldsToEvaluate(const Graph& graph) const override { return SentencesToScore(graph); }
};

REGISTER_TASK(tag, TagTask);

}  // namespace
}  // namespace paddle_lite
