#include "paddle_lite/data/encoders/tags_encoder.h"

#include <algorithm>

#include "math/id_range.h"
#include "paddle_lite/data/encoders/field_parser.h"

namespace paddle_lite {

TagsEncoder::TagsEncoder(const LayerConfig& layer, const Encoders& earlier)
    : config_(layer.data().tags()) {
  ChooseColumn(layer, "data.tags", config_, /*is_label=*/true);
  first_column().is_tags = true;
  CompareByKey();
  RequireOption(config_.separator().size() == 1, "data.tags.separator",
                "expected one ASCII character as the separator");
  if (!config_.has_of()) return;
  if (earlier.contains(config_.of())) source_ = earlier.at(config_.of());
  RequireOption(
      source_ && source_->traits().words != nullptr, "data.tags.of",
      "expected the name of a data layer with `words {{}}`, `subwords {{ words: true }}` or "
      "`category {{ multiple: true }}`, got \"{}\"",
      config_.of());
  AddColumn(source_->columns()[0]);
}

TagScheme TagsEncoder::Scheme() const {
  std::vector<std::string> tags(count());
  for (int32_t id = 0; id < count(); ++id) tags[id] = NameOf(id);
  // Tags that stay as they are written get the same answers whether or not M- marks a span.
  return {std::move(tags), config_.iob2(), /*reads_bmes=*/!is_exact() || !config_.iob2()};
}

Sentence TagsEncoder::CutWords(std::string_view field) const {
  return cuts_text() && !Sentence::IsList(field) ? cutter_.Cut(field)
                                                 : word_reader().ReadWords(field);
}

std::vector<int32_t> TagsEncoder::TestIdsOf(std::string_view field) const {
  EncodingTally tally;
  tally.unknown_classes[this];
  std::vector<int32_t> ids;
  for (const std::string& tag : TagsOf(field)) ids.push_back(IdOf(tag, tally));
  return ids;
}

std::vector<std::string> TagsEncoder::TagsOf(std::string_view field) const {
  std::vector<std::string> tags = ReadList(field, config_.separator()[0]);
  if (config_.iob2()) ConvertToIob2(tags, name_rules());
  return tags;
}

void TagsEncoder::Learn(const Fields& fields, bool held_out) {
  for (const std::string& tag : TagsOf(fields.values[0])) vocabulary().Count(tag, INT32_MAX);
  if (cuts_text() && !held_out) cutter_.Learn(word_reader().ReadWords(fields.values[1]));
}

void TagsEncoder::FinishLearning() {
  names().KeepCommonest(1, INT32_MAX, columns()[0]);
  Require(vocabulary().size() > 0, "{} has no tag in any row", columns()[0].Describe());
  cutter_.FinishLearning();
  ChooseShownNames();
  if (!config_.iob2()) return;
  if (!is_exact()) mistyped_ = FindOddTag();
  if (!Scheme().has_spans() || Scheme().is_bare_bmes()) return;
  // With these, a tag can be unknown in a test only if its whole type is.
  const auto add = [this](const std::string& tag) {
    if (names().Find(tag) == Vocabulary::kUnknown) vocabulary().Count(tag, INT32_MAX);
  };
  for (const std::string& tag : shown_) {
    if (tag.starts_with('B')) add('I' + tag.substr(1));
  }
  add("O");
  names().IndexKeys();
  ChooseShownNames();
}

void TagsEncoder::ChooseShownNames() {
  shown_.clear();
  for (int32_t id = 0; id < vocabulary().size(); ++id) shown_.emplace_back(vocabulary()[id]);
  UnifyTagTypes(shown_, name_rules());
}

std::optional<int32_t> TagsEncoder::FindOddTag() const {
  if (std::ranges::none_of(shown_, [](const std::string& tag) { return tag.starts_with("B-"); }))
    return std::nullopt;
  const TagScheme scheme = Scheme();
  for (int32_t id = vocabulary().size(); id-- > 0;) {  // The rarest comes first.
    if (!scheme.IsOfScheme(id)) return id;
  }
  return std::nullopt;
}

std::vector<std::string> TagsEncoder::Warnings() const {
  const std::optional<int32_t> odd = FindOddTag();
  if (!odd || mistyped_) return {};
  return {
      fmt::format("{}: the tag \"{:.60}\" is neither O nor one such as B-PER, so there will be no "
                  "spans and no span_f1",
                  columns()[0].Describe(), NameOf(*odd))};
}

void TagsEncoder::Save(const std::string& prefix, NamedTensors& tensors) const {
  VocabularyEncoder::Save(prefix, tensors);
  if (cutter_.rules().size() > 0)
    tensors.emplace_back(prefix + "word_cuts", cutter_.rules().ToTensor());
}

void TagsEncoder::Load(const std::string& prefix, const Safetensors& file) {
  VocabularyEncoder::Load(prefix, file);
  ChooseShownNames();
  if (const auto cuts = file.tensors.find(prefix + "word_cuts"); cuts != file.tensors.end())
    cutter_ = WordCutter(Vocabulary(cuts->second));
}

void TagsEncoder::Describe(DataLayerConfig& data) const {
  data.set_vocab_size(count());
  data.set_sequence(true);
}

void TagsEncoder::Encode(const Fields& fields, EncodingTally& tally,
                         std::vector<int32_t>& words) const {
  const std::vector<std::string> tags = TagsOf(fields.values[0]);
  if (!source_) {
    for (const std::string& tag : tags) words.push_back(IdOf(tag, tally));
    return;
  }
  const Sentence sentence = word_reader().ReadWords(fields.values[1]);
  if (sentence.size() != std::ssize(tags)) {
    Fail("{} has {} tags, but {} has {} words{}", columns()[0].Describe(), tags.size(),
         columns()[1].Describe(), sentence.size(),
         sentence.text == fields.values[1]
             ? "; a text is also cut at its punctuation, so give the words as a list"
             : "");
  }
  const WordAlignment alignment = word_reader().AlignWords(sentence);
  const size_t start = words.size();
  words.resize(start + alignment.length, kIgnoredId);
  // If one token covers two words, the first word's tag counts.
  for (size_t i = tags.size(); i-- > 0;) {
    if (alignment.steps[i] != WordAlignment::kNoStep)
      words[start + alignment.steps[i]] = IdOf(tags[i], tally);
  }
}

int32_t TagsEncoder::IdOf(const std::string& tag, EncodingTally& tally) const {
  const int32_t id = names().Find(tag);
  if (id == mistyped_) {
    Fail(
        "{}: the tag \"{:.60}\" is neither O nor one such as B-PER, as others are. Correct it; or "
        "if the tags mark no spans, set `iob2: false` in the tags block",
        columns()[0].Describe(), tag);
  }
  if (id != Vocabulary::kUnknown) return id;
  if (!tally.unknown_classes.contains(this))
    Fail("{}: the tag \"{:.60}\" is not one of the model's", columns()[0].Describe(), tag);
  tally.unknown_tags.Add(tag);
  return tag.find_first_of("IELM") == 0 ? kUnknownInsideTag : kUnknownTag;
}

std::string TagsEncoder::NameOf(int32_t id) const {
  if (id == kIgnoredId) return "<ignored>";
  return id >= 0 && id < std::ssize(shown_) ? shown_[id] : std::to_string(id);
}

}  // namespace paddle_lite
