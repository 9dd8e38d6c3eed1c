#include "paddle_lite/tasks/tag/tag_decoder.h"
#include <algorithm>
#include <set>
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/label_decoder.h"
#include "paddle_lite/tasks/tag/tagger.h"

namespace paddle_lite {
namespace {

size_t CountCodePoints(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// What a tagger's Output points to, besides its logits and labels.
struct TaggedBatch {
  std::vector<TaggedSentence> sentences;
  std::set<std::string> span_types;  // The tagger has them too, but the output may outlive it.
  std::vector<Entity> words;
  std::vector<std::vector<Entity>> entities;
};

Entity EntityOf(const TaggedSentence& tagged, const TagSpan& span) {
  const Sentence& sentence = tagged.sentence;
  return {sentence.Text(span.first, span.end), span.type, sentence.words[span.first].begin,
          sentence.words[span.end - 1].end, tagged.ProbabilityOf(span)};
}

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
    if (!tagger_)
      tagger_ = std::make_unique<Tagger>(predictor.model()->graph, tags_, predictor.runner());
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
      start += CountCodePoints(input.substr(counted_bytes, entity.begin - counted_bytes));
      counted_bytes = entity.begin;
      text += fmt::format(R"({}{{"text":{},"label":{},"start":{},"end":{},"probability":{}}})",
                          text.back() == '[' ? "" : ",", JsonString(entity.text),
                          JsonString(entity.label), start, start + CountCodePoints(entity.text),
                          JsonNumber(entity.probability));
    }
    text += "],";
  }

  const TagsEncoder& tags_;
  std::unique_ptr<Tagger> tagger_;  // It is made for the first batch.
  std::shared_ptr<TaggedBatch> last_;
};

}  // namespace

std::unique_ptr<OutputDecoder> MakeTagDecoder(const DecoderRequest& request) {
  const Graph& graph = request.model.graph;
  const Node* target = request.FindTarget();
  if (!request.options.may_read_texts || target == nullptr || !request.IsScored(request.output))
    return nullptr;
  const auto& tags = *target->encoder->traits().tags;
  if (!Tagger::CanTag(graph, tags, Plan(graph, {{request.output}}))) return nullptr;
  return std::make_unique<TagDecoder>(request, *target, tags);
}

}  // namespace paddle_lite
