#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {
namespace {

// The `tokens` block, which gives a language model's input ids, and `shifted`, which gives its
// next-token targets.
class TokenEncoder : public Encoder, public PromptEncoder {
 public:
  explicit TokenEncoder(const LayerConfig& layer) : config_(layer.data().tokens()) {
    PositiveOption("data.tokens.min_count", config_.min_count());
    PositiveOption("data.tokens.max_size", config_.max_size());
    if (config_.has_window()) PositiveOption("data.tokens.window", window());
    RequireOption(window() == 0 || !(config_.has_column() || config_.has_position()),
                  "data.tokens.window", "running text is a whole file, so it has no column");
    ChooseColumn(layer, "data.tokens", config_);
    first_column().windows = {window(), config_.unit(), /*shifted=*/false, rules_.get()};
  }

  std::vector<int32_t> EncodePrompt(std::string_view prompt,
                                    std::vector<std::string>& unseen) const override {
    std::vector<int32_t> ids;
    std::set<std::string, std::less<>> listed(unseen.begin(), unseen.end());
    if (window() == 0) ids.push_back(kMarkToken);
    ForEachToken(prompt, [&](std::string_view token) {
      ids.push_back(IdOf(token));
      if (ids.back() == kUnseenToken && listed.emplace(token).second) unseen.emplace_back(token);
    });
    // Running text has no start token, so an empty prompt starts after a line break.
    if (ids.empty()) ids.push_back(IdOf("\n") == kUnseenToken ? kFirstToken : IdOf("\n"));
    return ids;
  }

  // Running text has no end.
  std::optional<int32_t> FindEndId() const override {
    return window() == 0 ? std::optional(kMarkToken) : std::nullopt;
  }

  void AppendText(int32_t id, std::string& text) const override {
    const std::string token = NameOf(id);
    if (config_.unit() == TokensConfig::WORDS && NeedsSpaceBetween(text, token, *rules_))
      text += ' ';
    text += token;
  }

  EncoderTraits traits() const override {
    return {.grows = learns(), .has_names = true, .prompts = this, .own_tokens = vocabulary_.get()};
  }

  std::unique_ptr<Encoder> Shifted() const override {
    auto shifted = std::make_unique<TokenEncoder>(*this);
    shifted->is_shifted_ = shifted->first_column().windows.shifted = true;
    return shifted;
  }

  bool learns() const override { return !is_shifted_; }

  bool JoinVocabulary(Encoder& other) override {
    RequireOption(
        other.traits().own_tokens == vocabulary_.get(), "share",
        "the two lookups' ids mean different things; a `tokens` layer has a vocabulary of its own");
    return false;
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (held_out) return;
    ForEachToken(fields.values[0],
                 [this](std::string_view token) { vocabulary_->Count(token, config_.max_size()); });
  }

  void FinishLearning() override {
    if (!learns()) return;
    vocabulary_->KeepCommonest(config_.min_count(), config_.max_size());
    Require(vocabulary_->size() > 0, "no token occurs at least {} times, which min_count asks for",
            config_.min_count());
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    if (!learns()) return;
    tensors.emplace_back(prefix + "vocabulary", vocabulary_->ToTensor());
    if (config_.unit() == TokensConfig::WORDS) SaveWordRules(prefix, *rules_, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    if (!learns()) return;
    *vocabulary_ = Vocabulary(LearnedTensor(file, prefix + "vocabulary"));
    if (config_.unit() == TokensConfig::WORDS) *rules_ = LoadWordRules(prefix, file);
  }

  void Describe(DataLayerConfig& data) const override {
    data.set_vocab_size(kFirstToken + std::max(1, vocabulary_->size()));
    data.set_sequence(true);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    std::string_view text = fields.values[0];
    // The window reader shifts a file's text. Other text is shifted here, and gets the end token.
    const bool came_shifted = is_shifted_ && window() > 0 && text.starts_with(kListMark);
    if (came_shifted) {
      text.remove_prefix(1);
    } else if (is_shifted_ && window() > 0 && TakeToken(text, config_.unit(), *rules_).empty()) {
      return;
    }
    if (!is_shifted_ && window() == 0) words.push_back(kMarkToken);
    ForEachToken(text, [&](std::string_view token) {
      words.push_back(IdOf(token));
      if (words.back() == kUnseenToken && !is_shifted_) tally.unseen_tokens.Add(token);
    });
    if (is_shifted_ && !came_shifted) words.push_back(kMarkToken);
  }

  std::string NameOf(int32_t id) const override {
    if (id < kFirstToken || id - kFirstToken >= vocabulary_->size())
      return id == kMarkToken ? "<end>" : "<unseen>";
    return std::string((*vocabulary_)[id - kFirstToken]);
  }

  bool IsItem(int32_t id) const override { return id != kUnseenToken; }

 private:
  static constexpr int32_t kFirstToken = 2;

  // The length of a window of running text, or 0 if each line or field is a sample.
  int window() const { return config_.window(); }

  template <typename Body>
  void ForEachToken(std::string_view text, const Body& body) const {
    // Each token is normalized by itself, since normalizing the text could change their number.
    for (std::string_view token; !(token = TakeToken(text, config_.unit(), *rules_)).empty();)
      body(NormalizeToken(token, config_, *rules_));
  }

  int32_t IdOf(std::string_view token) const {
    const int32_t number = vocabulary_->Find(token);
    return number == Vocabulary::kUnknown ? kUnseenToken : kFirstToken + number;
  }

  TokensConfig config_;
  bool is_shifted_ = false;
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
  std::shared_ptr<WordRules> rules_ = std::make_shared<WordRules>(kLatestWordRules);
};

}  // namespace

std::unique_ptr<Encoder> MakeTokenEncoder(const LayerConfig& layer) {
  return std::make_unique<TokenEncoder>(layer);
}

}  // namespace paddle_lite
