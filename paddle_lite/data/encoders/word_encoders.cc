// The encoders that give ids to strings: text, category and label.

#include "layers/option_error.h"
#include "math/philox.h"
#include "math/suggestion.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/data/word_splitter.h"

namespace paddle_lite {
namespace {

constexpr int32_t kStandInSize = 2;  // Of a vocabulary that has not been learned.

class VocabularyEncoder : public Encoder {
 public:
  bool grows() const override { return learns(); }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    if (learns()) tensors.emplace_back(prefix + "vocabulary", vocabulary_->ToTensor());
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    if (learns()) *vocabulary_ = Vocabulary(LearnedTensor(file, prefix + "vocabulary"));
  }

 protected:
  Vocabulary& vocabulary() { return *vocabulary_; }
  const Vocabulary& vocabulary() const { return *vocabulary_; }

  // Both take the same one of the two, whichever way round they are given.
  bool Join(VocabularyEncoder& other) {
    if (vocabulary_ == other.vocabulary_) return false;
    vocabulary_ = other.vocabulary_ = std::min(vocabulary_, other.vocabulary_);
    return true;
  }

  // The field of a column that holds one value, even if the format made a list of it.
  std::string_view OneValue(const Fields& fields, std::string_view advice) const {
    std::string_view value = fields.values[0];
    if (value.starts_with(kListMark)) value.remove_prefix(1);
    if (value.find(kListMark) != std::string_view::npos) {
      Fail("{}: expected one value, got several; {}", columns()[0].Describe(), advice);
    }
    return value;
  }

 private:
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
};

// Id 0 is for what training did not see, unless everything is hashed.
class OpenVocabularyEncoder : public VocabularyEncoder {
 public:
  static constexpr int32_t kUnseen = 0;

  template <typename Block>
  OpenVocabularyEncoder(const std::string& block, const Block& config)
      : min_count_(CheckedOption(block + ".min_count", config.min_count(), config.min_count() > 0,
                                 "above 0")),
        max_size_(CheckedOption(block + ".max_size", config.max_size(), config.max_size() > 0,
                                "above 0")),
        buckets_(CheckedOption(block + ".buckets", config.buckets(),
                               !config.has_buckets() || config.buckets() > 0, "above 0")) {
    RequireOption(!config.has_buckets() || !(config.has_min_count() || config.has_max_size()),
                  block + ".buckets",
                  "with buckets there is no vocabulary, so min_count and max_size do not apply");
  }

  bool learns() const override { return buckets_ == 0; }
  bool JoinVocabulary(Encoder& other) override {
    auto* open = dynamic_cast<OpenVocabularyEncoder*>(&other);
    return open != nullptr && learns() && other.learns() ? Join(*open)
                                                         : Encoder::JoinVocabulary(other);
  }
  void FinishLearning() override { vocabulary().KeepCommonest(min_count_, max_size_); }

  void Describe(DataLayerConfig& data) const override {
    data.set_vocab_size(learns() ? std::max(1 + vocabulary().size(), kStandInSize) : buckets_);
  }

  std::string NameOf(int32_t id) const override {
    if (!learns()) return "#" + std::to_string(id);
    return id == kUnseen || id > vocabulary().size() ? "<unseen>"
                                                     : std::string(vocabulary()[id - 1]);
  }
  bool IsItem(int32_t id) const override {
    return !learns() || (id != kUnseen && id <= vocabulary().size());
  }

 protected:
  void Count(std::string_view word) { vocabulary().Count(word, max_size_); }
  int32_t IdOf(std::string_view word) const {
    return learns() ? 1 + vocabulary().Find(word)
                    : static_cast<int32_t>(Below(buckets_, HashWord(word)));
  }

 private:
  int32_t min_count_;
  int32_t max_size_;
  int32_t buckets_;
};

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
    const int least = config_.min_char_ngram();
    const int most = config_.max_char_ngram();
    CheckedOption("data.text.min_char_ngram", least, least >= 1, "at least 1");
    CheckedOption("data.text.max_char_ngram", most, most >= least && most <= kLongestNgram,
                  "from min_char_ngram to 16");
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (held_out) return;
    for (const std::string& text : fields.values) {
      ForEachToken(text, config_, [this](std::string_view token) { Count(token); });
    }
  }

  void Describe(DataLayerConfig& data) const override {
    OpenVocabularyEncoder::Describe(data);
    data.set_sequence(true);
  }

  // An unseen word has many unseen n-grams. They are left out, so that it counts once.
  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    for (const std::string& text : fields.values) {
      ForEachToken(text, config_, [&](std::string_view token) {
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
};

class CategoryEncoder : public OpenVocabularyEncoder {
 public:
  explicit CategoryEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.category", layer.data().category()) {
    ChooseColumn(layer, "data.category", layer.data().category());
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (!held_out) Count(ValueOf(fields));
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    words.push_back(IdOf(ValueOf(fields)));
    if (IsItem(words.back())) return;
    if (EncodingTally::Unseen& unseen = tally.unseen_values[this]; unseen.count++ == 0)
      unseen.first = ValueOf(fields);
  }

  bool has_names() const override { return true; }

 private:
  std::string_view ValueOf(const Fields& fields) const {
    return OneValue(fields, "`text` reads any number");
  }
};

class LabelEncoder : public VocabularyEncoder {
 public:
  explicit LabelEncoder(const LayerConfig& layer) : config_(layer.data().label()) {
    ChooseColumn(layer, "data.label", config_, /*is_label=*/true);
    RequireOption(config_.separator().size() == 1, "data.label.separator",
                  "expected one ASCII character as the separator");
    RequireOption(config_.multiple() || !config_.has_separator(), "data.label.separator",
                  "a separator needs `multiple: true`");
  }

  void Learn(const Fields& fields, bool /*held_out*/) override {
    for (const std::string& label : LabelsOf(fields)) vocabulary().Count(label, INT32_MAX);
  }

  void FinishLearning() override {
    vocabulary().KeepCommonest(1, INT32_MAX);
    Require(vocabulary().size() > 0, "{} has no label in any row", columns()[0].Describe());
  }

  void Describe(DataLayerConfig& data) const override {
    const int32_t count = vocabulary().size() > 0 ? vocabulary().size() : kStandInSize;
    config_.multiple() ? data.add_shape(count) : data.set_vocab_size(count);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    for (const std::string& label : LabelsOf(fields)) {
      if (const int32_t id = vocabulary().Find(label); id != Vocabulary::kUnknown) {
        words.push_back(id);
      } else if (config_.multiple()) {
        ++tally.unknown_labels;
      } else {
        FailOnUnknown(label);
      }
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    if (!config_.multiple()) return Encoder::Unpack(words, column);
    const size_t row = column.floats.size();
    column.floats.resize(row + vocabulary().size(), 0);
    for (const int32_t id : words) column.floats[row + id] = 1;
  }

  std::string NameOf(int32_t id) const override { return std::string(vocabulary()[id]); }
  bool has_names() const override { return true; }

 private:
  std::vector<std::string> LabelsOf(const Fields& fields) const {
    if (config_.multiple()) return SplitField(fields.values[0], config_.separator()[0]);
    const std::string_view label =
        OneValue(fields, "set `multiple: true` on the label, and use sigmoid_cross_entropy");
    if (label.empty()) Fail("{}: expected a label, got an empty field", columns()[0].Describe());
    return {std::string(label)};
  }

  [[noreturn]] void FailOnUnknown(const std::string& label) const {
    std::vector<std::string> known(vocabulary().size());
    for (int32_t id = 0; id < vocabulary().size(); ++id) known[id] = vocabulary()[id];
    Fail(
        "{}: the label \"{}\" is not one that the model first learned{} (with `category` in place "
        "of `label`, "
        "unseen ones count as misses)",
        columns()[0].Describe(), label, Suggest(label, known));
  }

  LabelConfig config_;
};

}  // namespace

std::unique_ptr<Encoder> MakeTextEncoder(const LayerConfig& layer) {
  return std::make_unique<TextEncoder>(layer);
}

std::unique_ptr<Encoder> MakeCategoryEncoder(const LayerConfig& layer) {
  return std::make_unique<CategoryEncoder>(layer);
}

std::unique_ptr<Encoder> MakeLabelEncoder(const LayerConfig& layer) {
  return std::make_unique<LabelEncoder>(layer);
}

}  // namespace paddle_lite
