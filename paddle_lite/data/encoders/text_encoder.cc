// The `text` block: a sequence of ids for a text's words and n-grams.

#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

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

}  // namespace

std::unique_ptr<Encoder> MakeTextEncoder(const LayerConfig& layer) {
  return std::make_unique<TextEncoder>(layer);
}

}  // namespace paddle_lite
