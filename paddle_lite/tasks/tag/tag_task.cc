// Tagging: giving each word of a sentence a class.

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/tag/tag_metrics.h"
#include "paddle_lite/tasks/tag/tagger.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite {
namespace {

// What a tagger's Output points to, besides its logits and labels.
struct TaggedBatch {
  std::vector<TaggedSentence> sentences;
  std::set<std::string> span_types;  // The tagger has them too, but the output may outlive it.
  std::vector<Entity> words;
  std::vector<std::vector<Entity>> entities;
};

// Its probability is the mean of those of the span's tags.
Entity EntityOf(const TaggedSentence& tagged, const TagSpan& span) {
  const Sentence& sentence = tagged.sentence;
  const auto probabilities = tagged.probabilities.begin();
  const float total = std::accumulate(probabilities + span.first, probabilities + span.end, 0.0F);
  return {sentence.Text(span.first, span.end), span.type, sentence.words[span.first].begin,
          sentence.words[span.end - 1].end, total / static_cast<float>(span.end - span.first)};
}

// Gives a text's words, their tags and the entities that those mark. Its JSON is declared as
// TagRow.
class TagDecoder : public LabelDecoder {
 public:
  TagDecoder(const DecoderRequest& request, const Node& target, const TagsEncoder& tags)
      : LabelDecoder(request, target, Link::kSoftmax), tags_(tags) {}

  void Describe(Output& output) const override { output.is_tagged = true; }

  std::vector<ColumnRef> TextColumns() const override {
    ColumnRef text = tags_.source()->columns()[0];
    text.takes_whole_line = true;
    return {text};
  }

  void Prepare(FilePass& pass) override {
    for (const ColumnRef& column : pass.kept->fields().columns) {
      Require(column.name != "words" && column.name != "tags" && column.name != "entities",
              "a tagger's output has its own \"{}\", so that column cannot be kept", column.name);
    }
  }

  void Decode(RowPredictor& predictor, const Batch& /*inputs*/, DecodedValues& values,
              Output& output) override {
    if (!tagger_) tagger_.emplace(predictor.model()->graph, tags_, predictor.runner());
    values.other = last_ = std::make_shared<TaggedBatch>();
    last_->sentences = tagger_->Tag(predictor.texts());
    Column& logits = values.column;
    logits.Clear(/*sequence=*/true);
    values.labels.clear();
    for (const TaggedSentence& tagged : last_->sentences) {
      logits.floats.insert(logits.floats.end(), tagged.logits.begin(), tagged.logits.end());
      logits.EndSequence(tagged.sentence.size());
      for (int64_t i = 0; i < tagged.sentence.size(); ++i) {
        const std::string& tag = class_names()[tagged.tags[i]];
        values.labels.push_back({tag, tagged.tags[i], tagged.probabilities[i]});
        last_->words.push_back(EntityOf(tagged, {tag, i, i + 1}));
      }
      std::vector<Entity>& entities = last_->entities.emplace_back();
      for (TagSpan span : tagged.spans) {
        span.type = *last_->span_types.emplace(span.type).first;
        entities.push_back(EntityOf(tagged, span));
      }
    }
    output.words = last_->words;
    output.entities = last_->entities;
  }

  void AppendJson(const Output& /*output*/, int64_t sample, std::string_view /*key*/,
                  std::string& text) const override {
    if (tagger_->scheme().has_spans()) AppendEntities(sample, text);
    const TaggedSentence& tagged = last_->sentences[sample];
    std::string words;
    std::string tags;
    for (int64_t i = 0; i < tagged.sentence.size(); ++i) {
      words += (i > 0 ? "," : "") + JsonString(tagged.sentence[i]);
      tags += (i > 0 ? "," : "") + JsonString(tagger_->scheme().NameOf(tagged.tags[i]));
    }
    text += fmt::format(R"("words":[{}],"tags":[{}])", words, tags);
  }

 private:
  // JSON gives places in code points, and an Entity in bytes.
  void AppendEntities(int64_t sample, std::string& text) const {
    const std::string_view input = last_->sentences[sample].sentence.text;
    size_t counted_bytes = 0;
    size_t start = 0;
    text += R"("entities":[)";
    for (const Entity& entity : last_->entities[sample]) {
      start += subwords::CountCharacters(input.substr(counted_bytes, entity.begin - counted_bytes));
      counted_bytes = entity.begin;
      text += fmt::format(
          R"({}{{"text":{},"label":{},"start":{},"end":{},"probability":{}}})",
          text.back() == '[' ? "" : ",", JsonString(entity.text), JsonString(entity.label), start,
          start + subwords::CountCharacters(entity.text), JsonNumber(entity.probability));
    }
    text += "],";
  }

  const TagsEncoder& tags_;
  std::optional<Tagger> tagger_;  // It is made for the first batch.
  std::shared_ptr<TaggedBatch> last_;
};

class TagTask : public Task {
 public:
  Claim ClaimOn(const Graph& graph, const Node& loss) const override {
    const bool has_tags =
        loss.spec.loss == LossKind::kClasses && graph.node(loss.target()).config->data().has_tags();
    return has_tags ? Claim::kByTarget : Claim::kNone;
  }

  // Null unless the output is the logits of a `tags { of }` layer, computed from just its words.
  std::unique_ptr<OutputDecoder> MakeDecoder(const DecoderRequest& request) const override {
    const Graph& graph = request.model.graph;
    const Node* target = request.FindTarget();
    if (!request.options.may_read_texts || target == nullptr || !request.IsScored(request.output))
      return nullptr;
    const auto& tags = *target->encoder->traits().tags;
    if (!Tagger::CanTag(graph, tags, Plan(graph, {{request.output}}))) return nullptr;
    return std::make_unique<TagDecoder>(request, *target, tags);
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return MakeTagMetrics(network, loss);
  }

  // The tags and the words, so that words past a max_length are scored too.
  KeptFields FieldsToEvaluate(const Graph& graph) const override {
    const TagsEncoder* tags = FindTruncatedTags(graph);
    return tags == nullptr ? KeptFields() : KeptFields{tags->columns()};
  }
};

REGISTER_TASK(tag, TagTask);

}  // namespace
}  // namespace paddle_lite
