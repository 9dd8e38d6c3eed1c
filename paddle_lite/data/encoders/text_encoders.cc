#include <utf8proc.h>

#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

// The `text` block: a sequence of ids for a text's words and n-grams.
class TextEncoder : public OpenVocabularyEncoder {
 public:
  explicit TextEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.text", layer.data().text()), config_(layer.data().text()) {
    constexpr int kLongestNgram = 16;
    ChooseColumns(layer, "data.text", {config_.column().begin(), config_.column().end()},
                  {config_.position().begin(), config_.position().end()});
    const int words = config_.word_ngrams();
    CheckedOption("data.text.word_ngrams", words, words >= 1 && words <= kLongestNgram, "1 to 16");
    if (!config_.has_min_char_ngram() && !config_.has_max_char_ngram()) return;
    const int shortest = config_.min_char_ngram();
    const int longest = config_.max_char_ngram();
    CheckedOption("data.text.min_char_ngram", shortest, shortest >= 1, "at least 1");
    CheckedOption("data.text.max_char_ngram", longest,
                  longest >= shortest && longest <= kLongestNgram, "from min_char_ngram to 16");
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (held_out) return;
    for (const std::string& text : fields.values)
      ForEachToken(text, config_, rules_, [this](std::string_view token) { Count(token); });
  }

  std::vector<std::string> Warnings() const override {
    if (!learns() || vocabulary().size() > 0) return {};
    return {columns()[0].Describe() +
            " gives an empty vocabulary: it has no words, or none as often as min_count asks"};
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    VocabularyEncoder::Save(prefix, tensors);
    SaveWordRules(prefix, rules_, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    VocabularyEncoder::Load(prefix, file);
    rules_ = LoadWordRules(prefix, file);
  }

  void Describe(DataLayerConfig& data) const override {
    OpenVocabularyEncoder::Describe(data);
    data.set_sequence(true);
  }

  // An unseen word has many unseen n-grams. They are dropped, so that the word gives id 0 once.
  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    for (const std::string& text : fields.values) {
      ForEachToken(text, config_, rules_, [&](std::string_view token) {
        const int32_t id = IdOf(token);
        if (id != kUnseen || !learns() || IsWholeWord(token)) words.push_back(id);
      });
    }
  }

  bool IsItem(int32_t id) const override {
    return OpenVocabularyEncoder::IsItem(id) && IsWholeWord(NameOf(id));
  }

 private:
  TextConfig config_;
  WordRules rules_ = kLatestWordRules;
};

// A run of characters of one kind counts as at most two.
std::string ShapeOfWord(std::span<const std::string_view> characters) {
  std::string shape;
  for (const std::string_view character : characters) {
    utf8proc_int32_t code = 0;
    utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(character.data()),
                     std::ssize(character), &code);
    const std::string_view category = utf8proc_category_string(code);
    std::string kind(character);
    if (category[0] == 'L' || category[0] == 'M') kind = category == "Lu" ? "X" : "x";
    if (category[0] == 'N') kind = "d";
    if (!shape.ends_with(kind + kind)) shape += kind;
  }
  return shape;
}

// The `words` block: for each word, the ids of its case-folded form, of its shape, such as "Xx-d"
// for "Covid-19", and of its first and last characters.
class WordsEncoder : public OpenVocabularyEncoder, public WordReader {
 public:
  explicit WordsEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.words", layer.data().words()),
        affixes_(layer.data().words().affixes()) {
    CheckedOption("data.words.affixes", affixes_, affixes_ >= 0 && affixes_ <= 16, "0 to 16");
    ChooseColumn(layer, "data.words", layer.data().words());
    first_column().keeps_spaces = first_column().keeps_lists = true;
    names().set_rules(NameRules::kKeepCase);
  }

  // A word's case is one of its features, whatever the option says of names.
  void SetKeepCase(bool /*keep_case*/) override {}

  void Learn(const Fields& fields, bool held_out) override {
    if (!held_out) ForEachFeature(fields, [this](const std::string& feature) { Count(feature); });
  }

  void Describe(DataLayerConfig& data) const override {
    OpenVocabularyEncoder::Describe(data);
    data.add_shape(2 + 2 * affixes_);
    data.set_sequence(true);
  }

  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    ForEachFeature(fields, [&](const std::string& feature) { words.push_back(IdOf(feature)); });
  }

  EncoderTraits traits() const override { return {.grows = learns(), .words = this}; }

 private:
  // The features share a vocabulary, so each is spelled with its kind in front.
  template <typename Body>
  void ForEachFeature(const Fields& fields, const Body& body) const {
    const Sentence sentence = Sentence::Of(fields.values[0]);
    std::vector<std::string_view> characters;
    for (int64_t i = 0; i < sentence.size(); ++i) {
      const std::string word(KeyUnder(name_rules(), sentence[i]));
      characters.clear();
      for (std::string_view rest = word; !rest.empty();) {
        const std::string_view character =
            TakeToken(rest, TokensConfig::CHARACTERS, kLatestWordRules);
        if (!character.empty()) characters.push_back(character);
      }
      body("word " + FoldCase(word));
      body("shape " + ShapeOfWord(characters));
      std::string prefix;
      std::string suffix;
      for (int length = 1; length <= affixes_; ++length) {
        if (length <= std::ssize(characters)) {
          prefix += characters[length - 1];
          suffix.insert(0, characters.end()[-length]);
        }
        body(fmt::format("first {} {}", length, prefix));
        body(fmt::format("last {} {}", length, suffix));
      }
    }
  }

  int affixes_;
};

}  // namespace

std::unique_ptr<Encoder> MakeTextEncoder(const LayerConfig& layer) {
  return std::make_unique<TextEncoder>(layer);
}

std::unique_ptr<Encoder> MakeWordsEncoder(const LayerConfig& layer) {
  return std::make_unique<WordsEncoder>(layer);
}

}  // namespace paddle_lite
