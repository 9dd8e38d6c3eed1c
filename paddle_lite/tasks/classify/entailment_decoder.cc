#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/classify/zero_shot.h"

namespace paddle_lite {
namespace {

std::optional<int32_t> FindEntailmentClass(const Graph& graph) {
  if (graph.losses().empty()) return std::nullopt;
  const Node& loss = graph.node(graph.losses()[0]);
  const Node& target = graph.node(loss.target());
  if (loss.spec.loss != LossKind::kClasses || !target.config->data().has_label() ||
      !std::ranges::all_of(InputsOf(graph, loss.inputs[0]), [](const Node* input) {
        return input->encoder->traits().subwords != nullptr &&
               input->encoder->columns().size() == 2;
      }))
    return std::nullopt;
  for (int32_t id = 0; id < target.type().ids->count; ++id) {
    if (FoldCase(target.encoder->NameOf(id)).starts_with("entail")) return id;
  }
  return std::nullopt;
}

// Runs the model on each text with each class as the hypothesis.
class EntailmentDecoder : public LabelDecoder {
 public:
  EntailmentDecoder(const Graph& graph, std::unique_ptr<DescribedClasses> classes, int k)
      : LabelDecoder(graph, graph.node(graph.losses()[0]).inputs[0], kLabelLayer, k,
                     classes->names),
        graph_(graph),
        classes_(std::move(classes)),
        count_(std::ssize(classes_->names)),
        entailment_(FindEntailmentClass(graph).value()) {}

  void Describe(Output& output) const override { output.shape = {&count_, 1}; }

  std::vector<ColumnRef> TextColumns() const override {
    return {InputsOf(graph_, index())[0]->encoder->columns()[0]};
  }

  void Decode(RowPredictor& predictor, const Batch& inputs, DecodedValues& values,
              Output& output) override {
    BatchBuilder builder(graph_, predictor.plan());
    values.column.Clear(/*sequence=*/false);
    for (const std::string& text : predictor.texts()) {
      builder.Clear(pairs_);
      for (const std::string& hypothesis : classes_->texts) {
        const std::array<std::string, 2> pair = {text, hypothesis};
        for (const Node* layer : builder.layers())
          builder.Add(*layer, {pair}, pairs_.samples, pairs_);
        ++pairs_.samples;
      }
      const std::vector<float>& logits = predictor.runner().Run(pairs_, 0)[0].floats;
      for (int64_t i = 0; i < count_; ++i)
        values.column.floats.push_back(logits[i * node().type().width() + entailment_]);
    }
    if (!builder.tally().truncated_texts.empty() && !std::exchange(has_noted_cut_, true)) {
      NoticeOf(predictor.model()->options)(
          fmt::format("a text is cut to the max_length of {} tokens",
                      builder.tally().truncated_texts.begin()->first));
    }
    LabelDecoder::Decode(predictor, inputs, values, output);
  }

 private:
  const Graph& graph_;
  std::unique_ptr<DescribedClasses> classes_;
  int64_t count_;
  int32_t entailment_;
  Batch pairs_;
  bool has_noted_cut_ = false;
};

}  // namespace

bool IsEntailmentModel(const Graph& graph) { return FindEntailmentClass(graph).has_value(); }

std::unique_ptr<OutputDecoder> MakeEntailmentDecoder(const ModelState& model,
                                                     DescribedClasses classes, int k) {
  return std::make_unique<EntailmentDecoder>(
      model.graph, std::make_unique<DescribedClasses>(std::move(classes)), k);
}

}  // namespace paddle_lite
