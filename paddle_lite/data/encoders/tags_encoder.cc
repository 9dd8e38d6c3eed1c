#include "paddle_lite/data/encoders/tags_encoder.h"

#include "math/id_range.h"
#include "paddle_lite/data/encoders/list_literal.h"

namespace paddle_lite {

TagsEncoder::TagsEncoder(const LayerConfig& layer, const Encoders& earlier)
    : config_(layer.data().tags()) {
  ChooseColumn(layer, "data.tags", config_, /*is_label=*/true);
  first_column().is_tags = true;
  RequireOption(config_.separator().size() == 1, "data.tags.separator",
                "expected one ASCII character as the separator");
  if (!config_.has_of()) return;
  if (earlier.contains(config_.of())) source_ = earlier.at(config_.of());
  RequireOption(
      source_ && source_->reads_words(), "data.tags.of",
      "expected the name of a data layer with `words {{}}`, `subwords {{ words: true }}` or "
      "`category {{ multiple: true }}`, got \"{}\"",
      config_.of());
  AddColumn(source_->columns()[0]);
}

TagScheme TagsEncoder::Scheme() const {
  std::vector<std::string> names(count());
  for (int32_t id = 0; id < count(); ++id) names[id] = NameOf(id);
  return {std::move(names), config_.iob2()};
}

std::vector<std::string> TagsEncoder::TagsOf(const Fields& fields) const {
  std::vector<std::string> tags = ReadList(fields.values[0], config_.separator()[0]);
  if (config_.iob2()) ConvertToIob2(tags);
  return tags;
}

void TagsEncoder::Learn(const Fields& fields, bool /*held_out*/) {
  for (const std::string& tag : TagsOf(fields)) vocabulary().Count(tag, INT32_MAX);
}

void TagsEncoder::FinishLearning() {
  vocabulary().KeepCommonest(1, INT32_MAX);
  Require(vocabulary().size() > 0, "{} has no tag in any row", columns()[0].Describe());
  if (!config_.iob2() || !Scheme().has_spans()) return;
  // With these, a tag can be unknown in a test only if its whole type is.
  for (int32_t id = 0; id < vocabulary().size(); ++id) {
    if (NameOf(id).starts_with('B')) vocabulary().Count('I' + NameOf(id).substr(1), INT32_MAX);
  }
  vocabulary().Count("O", INT32_MAX);
}

std::vector<std::string> TagsEncoder::Warnings() const {
  std::string odd;
  bool has_spans = false;
  for (int32_t id = 0; id < vocabulary().size(); ++id) {
    has_spans = has_spans || NameOf(id).starts_with("B-");
    if (!TagScheme({NameOf(id)}, config_.iob2()).has_spans()) odd = NameOf(id);
  }
  if (!has_spans || odd.empty()) return {};
  return {
      fmt::format("{}: the tag \"{:.60}\" is neither O nor one such as B-PER, so there will be no "
                  "spans and no span_f1",
                  columns()[0].Describe(), odd)};
}

void TagsEncoder::Describe(DataLayerConfig& data) const {
  data.set_vocab_size(count());
  data.set_sequence(true);
}

void TagsEncoder::Encode(const Fields& fields, EncodingTally& tally,
                         std::vector<int32_t>& words) const {
  const std::vector<std::string> tags = TagsOf(fields);
  if (!source_) {
    for (const std::string& tag : tags) words.push_back(IdOf(tag, tally));
    return;
  }
  const Sentence sentence = source_->ReadWords(fields.values[1]);
  if (sentence.size() != std::ssize(tags)) {
    Fail("{} has {} tags, but {} has {} words{}", columns()[0].Describe(), tags.size(),
         columns()[1].Describe(), sentence.size(),
         sentence.text == fields.values[1]
             ? "; a text is also cut at its punctuation, so give the words as a list"
             : "");
  }
  const WordAlignment alignment = source_->AlignWords(sentence);
  const size_t start = words.size();
  words.resize(start + alignment.length, kIgnoredId);
  // If one token covers two words, the first word's tag counts.
  for (size_t i = tags.size(); i-- > 0;) {
    if (alignment.steps[i] != WordAlignment::kNoStep)
      words[start + alignment.steps[i]] = IdOf(tags[i], tally);
  }
}

int32_t TagsEncoder::IdOf(const std::string& tag, EncodingTally& tally) const {
  if (const int32_t id = vocabulary().Find(tag); id != Vocabulary::kUnknown) return id;
  if (!tally.unknown_classes.contains(this))
    Fail("{}: the tag \"{:.60}\" is not one of the model's", columns()[0].Describe(), tag);
  tally.unknown_tags.Add(tag);
  return tag.find_first_of("IEL") == 0 ? kUnknownInsideTag : kUnknownTag;
}

std::string TagsEncoder::NameOf(int32_t id) const {
  if (id == kIgnoredId) return "<ignored>";
  return id < vocabulary().size() ? std::string(vocabulary()[id]) : std::to_string(id);
}

}  // namespace paddle_lite
