#include "paddle_lite/text/tokenizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/added_tokens.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/post_processor.h"
#include "paddle_lite/text/subword_model.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite {
namespace subwords {
namespace {

// Gives each byte of the user's text the range of its character.
AlignedView Align(std::string_view text, std::vector<ByteRange>& origins) {
  origins.resize(text.size());
  for (size_t end = 0; end < text.size();) {
    const size_t begin = end;
    NextCharacter(text, end);
    std::fill_n(&origins[begin], end - begin,
                ByteRange{static_cast<uint32_t>(begin), static_cast<uint32_t>(end)});
  }
  return {text, origins.data()};
}

// Calls on_token(token) for each added token in the text, and on_text(view) for what lies between.
template <typename OnToken, typename OnText>
void SplitAtAddedTokens(const AddedTokenFinder& finder, AlignedView text,
                        const TokenizeOptions& options, const OnToken& on_token,
                        const OnText& on_text) {
  size_t from = 0;
  while (const auto match =
             finder.Find(text, from, options.special_tokens, options.control_ranges)) {
    if (match->begin > from) on_text(text.Slice(from, match->begin));
    on_token(Token{match->id, text.OriginOf(match->begin, match->end)});
    from = match->end;
  }
  if (from < text.text.size()) on_text(text.Slice(from, text.text.size()));
}

void TrimOffsets(std::string_view text, std::vector<Token>& tokens) {
  for (Token& token : tokens) {
    auto& [begin, end] = token.offsets;
    while (begin < end && text[begin] == ' ') ++begin;
    while (begin < end && text[end - 1] == ' ') --end;
  }
}

// How many tokens two texts keep if they have `room` together. The longer is cut first. If both
// must be cut, the one that was longer keeps the odd token, or else the second.
std::array<size_t, 2> ShareRoom(size_t first, size_t second, size_t room) {
  if (first + second <= room) return {first, second};
  const size_t shorter = std::min({first, second, room / 2});
  if (first > second) return {room - shorter, shorter};
  return {shorter, room - shorter};
}

// Older files do not name their model's type.
std::string ModelTypeOf(const JsonOptions& options, const RawMembers& members,
                        const ModelVocabulary& vocabulary) {
  if (options.Has("type")) return options.type();
  if (members.contains("merges")) return "BPE";
  if (options.Has("max_input_chars_per_word")) return "WordPiece";
  if (vocabulary.scores.empty()) options.FailOn("type", "BPE, Unigram or WordPiece");
  return "Unigram";
}

}  // namespace

class Pipeline {
 public:
  explicit Pipeline(std::string_view json) {
    Require(json.size() <= kMaxTokenizerBytes, "a tokenizer.json may have at most {} MiB",
            kMaxTokenizerBytes >> 20);
    const RawMembers members = SplitJsonObject(json, "the top level");
    for (const auto& [key, value] : members) {
      constexpr std::array<std::string_view, 9> kKeys = {
          "version",       "truncation", "padding",        "added_tokens", "normalizer",
          "pre_tokenizer", "model",      "post_processor", "decoder"};
      Require(std::ranges::count(kKeys, key) > 0, "the key {:.60} is not supported",
              JsonString(key));
    }
    Require(members.contains("model"), "expected a key \"model\"");
    ReadModel(members.at("model"));
    normalizers_ = MakeNormalizers(ParseMember(members, "normalizer"));
    normalizers_.emplace(normalizers_.begin(), Lowercase);
    pre_tokenizers_ = MakePreTokenizers(ParseMember(members, "pre_tokenizer"));
    decoders_ = MakeDecoders(ParseMember(members, "decoder"));
    ReadAddedTokens(ParseMember(members, "added_tokens"));
    post_processor_ = PostProcessor(ParseMember(members, "post_processor"), id_count());
    if (const Json truncation = ParseMember(members, "truncation"); !truncation.is_null())
      truncates_left_ = JsonOptions(truncation, "truncation").Text("direction", "") == "Left";
  }

  int32_t id_count() const {
    return std::max(vocabulary_.tokens.id_count(), added_names_.id_count());
  }
  const PostProcessor& post_processor() const { return post_processor_; }
  const std::vector<DecoderStep>& decoders() const { return decoders_; }
  bool truncates_left() const { return truncates_left_; }
  bool IsSpecial(int32_t id) const { return id >= 0 && special_ids_.Contains(id); }

  std::string_view TokenOf(int32_t id) const {
    const std::string_view added = added_names_.TokenOf(id);
    return added.empty() ? vocabulary_.tokens.TokenOf(id) : added;
  }

  int32_t IdOf(std::string_view token) const {
    const int32_t added = added_names_.Find(token);
    return added == kNoToken ? vocabulary_.tokens.Find(token) : added;
  }

  // Calls on_token(token) for each added token of the text, and on_word(view) for each word.
  template <typename OnToken, typename OnWord>
  void Split(std::string_view text, const TokenizeOptions& options, const OnToken& on_token,
             const OnWord& on_word) const {
    Require(text.size() <= kMaxTokenizedTextBytes,
            "a text to tokenize may have at most {} MiB, got {} bytes",
            kMaxTokenizedTextBytes >> 20, text.size());
    Require(IsValidUtf8(text), "expected UTF-8 text");
    // Each thread keeps its buffers, so that a warm predictor allocates nothing.
    thread_local Buffers buffers;
    const auto split_into_words = [&](AlignedView part, size_t max_bytes) {
      const AlignedWords& words = buffers.pre_tokenizer.Run(pre_tokenizers_, part, max_bytes);
      for (size_t word = 0; word < words.size(); ++word) on_word(words[word]);
    };
    const auto normalize = [&](AlignedView part) {
      const size_t max_bytes = MaxExpandedBytes(part.text.size());
      SplitAtAddedTokens(
          normalized_finders_.at(options.lower_case ? 1 : 0),
          buffers.normalizer.Run(Normalizers(options.lower_case), part, max_bytes).all(), options,
          on_token, [&](AlignedView rest) { split_into_words(rest, max_bytes); });
    };
    SplitAtAddedTokens(raw_finder_, Align(text, buffers.origins), options, on_token, normalize);
    constexpr size_t kLongestTextWorthBuffers = 1 << 20;
    if (text.size() > kLongestTextWorthBuffers) buffers = {};
  }

  void Tokenize(std::string_view text, const TokenizeOptions& options,
                std::vector<Token>& tokens) const {
    const ForbiddenIds none;
    const size_t max_tokens = MaxExpandedBytes(text.size());
    tokens.clear();
    Split(
        text, options, [&](const Token& token) { tokens.push_back(token); },
        [&](AlignedView word) {
          model_->Encode(word, options.special_tokens ? none : special_ids_, tokens);
          Require(tokens.size() <= max_tokens, "the tokenizer expands the text to over {} tokens",
                  max_tokens);
        });
    if (post_processor_.trims_offsets()) TrimOffsets(text, tokens);
  }

 private:
  struct Buffers {
    std::vector<ByteRange> origins;
    StepRunner normalizer;
    StepRunner pre_tokenizer;
  };

  std::span<const TextStep> Normalizers(bool lower_case) const {
    return std::span(normalizers_).subspan(lower_case ? 0 : 1);
  }

  void ReadModel(std::string_view json) {
    const RawMembers members = SplitJsonObject(json, "model");
    Json settings = Json::object();
    for (const auto& [key, value] : members) {
      if (key != "vocab" && key != "merges") settings[key] = ParseJson(value, "model");
    }
    const JsonOptions options(settings, "model");
    Require(members.contains("vocab"), "{}: expected a key \"vocab\"", options.place());
    vocabulary_ = ParseVocabulary(members.at("vocab"));
    Require(vocabulary_.tokens.id_count() > 0, "{}: the vocabulary is empty", options.place());
    const std::string type = ModelTypeOf(options, members, vocabulary_);
    if (type == "WordPiece") {
      model_ = MakeWordPiece(options, vocabulary_);
    } else if (type == "Unigram") {
      model_ = MakeUnigram(options, vocabulary_);
    } else if (type == "BPE") {
      Require(members.contains("merges"), "{}: expected a key \"merges\"", options.place());
      model_ = MakeBpe(options, vocabulary_, members.at("merges"));
    } else {
      options.FailOnType("BPE, Unigram and WordPiece");
    }
  }

  void ReadAddedTokens(const Json& list) {
    Require(list.is_null() || list.is_array(), "added_tokens: expected a list");
    for (const Json& each : list) {
      const JsonOptions options(each, "added_tokens");
      AddedToken& token = added_tokens_.emplace_back(options);
      token.id = vocabulary_.tokens.Find(token.content);
      if (token.id == kNoToken) {
        token.id = options.Count("id");
        if (!TokenOf(token.id).empty() && TokenOf(token.id) != token.content)
          Fail("added_tokens: {:.60} has id {}, which is already that of {:.60}",
               JsonString(token.content), token.id, JsonString(TokenOf(token.id)));
      }
      added_names_.Add(token.content, token.id);
      if (token.special) special_ids_.Add(token.id);
    }
    Buffers buffers;
    for (const AddedToken& token : added_tokens_) {
      if (!token.normalized) raw_finder_.Add(token.content, token);
      for (size_t lower_case = 0; token.normalized && lower_case < 2; ++lower_case) {
        const AlignedWords& spelling = buffers.normalizer.Run(
            Normalizers(lower_case == 1), Align(token.content, buffers.origins),
            MaxExpandedBytes(token.content.size()));
        normalized_finders_.at(lower_case).Add(spelling.all().text, token);
      }
    }
    added_names_.Finish();
    raw_finder_.Finish();
    for (AddedTokenFinder& finder : normalized_finders_) finder.Finish();
  }

  ModelVocabulary vocabulary_;
  std::unique_ptr<SubwordModel> model_;
  TextSteps normalizers_;  // The first is Lowercase, which runs only with `lower_case`.
  TextSteps pre_tokenizers_;
  PostProcessor post_processor_;
  std::vector<DecoderStep> decoders_;
  bool truncates_left_ = false;

  std::vector<AddedToken> added_tokens_;
  TokenTable added_names_;
  ForbiddenIds special_ids_;
  AddedTokenFinder raw_finder_;
  std::array<AddedTokenFinder, 2> normalized_finders_;  // Without and with `lower_case`.
};

}  // namespace subwords

Tokenizer::Tokenizer(std::string json) : json_(std::move(json)) {
  AtPlace("tokenizer.json", [&] { pipeline_ = std::make_unique<subwords::Pipeline>(json_); });
}

Tokenizer::~Tokenizer() = default;

int32_t Tokenizer::id_count() const { return pipeline_->id_count(); }
std::string_view Tokenizer::TokenOf(int32_t id) const { return pipeline_->TokenOf(id); }
bool Tokenizer::IsSpecial(int32_t id) const { return pipeline_->IsSpecial(id); }

std::optional<int32_t> Tokenizer::IdOf(std::string_view token) const {
  const int32_t id = pipeline_->IdOf(token);
  return id == subwords::kNoToken ? std::nullopt : std::optional(id);
}

int32_t Tokenizer::CountTemplateTokens(bool is_pair) const {
  return static_cast<int32_t>(pipeline_->post_processor().CountAdded(is_pair));
}

int32_t Tokenizer::CountClosingTokens() const {
  return static_cast<int32_t>(pipeline_->post_processor().CountClosing());
}

std::optional<int32_t> Tokenizer::FindEndId() const {
  // tokenizer.json does not say which token that is, so these names are tried in order.
  for (const char* name : {"<|endoftext|>", "<|end_of_text|>", "</s>", "[SEP]"}) {
    if (const auto id = IdOf(name); id && IsSpecial(*id)) return id;
  }
  return std::nullopt;
}

void Tokenizer::Encode(std::string_view first, std::string_view second,
                       const TokenizeOptions& options, TokenizedText& result) const {
  static const subwords::PostProcessor kNoTemplate;
  const subwords::PostProcessor& processor =
      options.applies_template ? pipeline_->post_processor() : kNoTemplate;
  const bool is_pair = options.is_pair || !second.empty();
  thread_local std::array<std::vector<subwords::Token>, 2> tokens;
  pipeline_->Tokenize(first, options, tokens[0]);
  pipeline_->Tokenize(second, options, tokens[1]);
  std::array<std::span<const subwords::Token>, 2> kept = {tokens[0], tokens[1]};
  // A text from a chat template already has its start token, and a second one would mislead the
  // model.
  if (options.special_tokens)
    kept[0] = kept[0].subspan(processor.CountRepeatedStart(kept[0], is_pair));

  const size_t added = processor.CountAdded(is_pair);
  const size_t max_length = options.max_length > 0 ? options.max_length : SIZE_MAX;
  Require(
      max_length > added,
      "max_length should be above {}, the number of special tokens that the tokenizer adds, got {}",
      added, max_length);
  const std::array<size_t, 2> counts =
      subwords::ShareRoom(kept[0].size(), kept[1].size(), max_length - added);
  result.was_truncated = counts[0] + counts[1] < kept[0].size() + kept[1].size();
  const bool cuts_start = pipeline_->truncates_left() && (is_pair || !options.keeps_rest);
  result.rest.clear();
  if (result.was_truncated && !is_pair && !cuts_start) {
    for (const subwords::Token& token :
         kept[0].subspan(counts[0], options.keeps_rest ? std::dynamic_extent : 1))
      result.rest.push_back(token.id);
  }
  for (size_t i = 0; i < kept.size(); ++i)
    kept[i] = cuts_start ? kept[i].last(counts[i]) : kept[i].first(counts[i]);
  result.tokens.clear();
  processor.Apply(kept[0], kept[1], is_pair, result.tokens);
}

std::vector<int32_t> Tokenizer::EncodeIds(std::string_view text,
                                          const TokenizeOptions& options) const {
  TokenizedText result;
  Encode(text, {}, options, result);
  std::vector<int32_t> ids(result.tokens.size());
  std::ranges::transform(result.tokens, ids.begin(), &subwords::Token::id);
  return ids;
}

std::string Tokenizer::Decode(std::span<const int32_t> ids, bool skip_special) const {
  std::vector<std::string> tokens;
  for (const int32_t id : ids) {
    if (!TokenOf(id).empty() && !(skip_special && IsSpecial(id))) tokens.emplace_back(TokenOf(id));
  }
  return subwords::RunDecoders(pipeline_->decoders(), std::move(tokens));
}

void Tokenizer::ForEachWord(std::string_view text, const TokenizeOptions& options,
                            const std::function<void(std::string_view)>& body) const {
  pipeline_->Split(
      text, options, [](const subwords::Token&) {},
      [&](subwords::AlignedView word) { body(word.text); });
}

TextStream::TextStream(const Tokenizer& tokenizer, std::span<const int32_t> prompt)
    : tokenizer_(&tokenizer),
      ids_(prompt.begin(), prompt.end()),
      given_count_(prompt.size()),
      given_text_(tokenizer.Decode(prompt)) {}

void TextStream::Append(int32_t id, std::string& text) {
  constexpr size_t kMaxWaiting = 32;  // After so many tokens, the bytes are simply not UTF-8.
  if (tokenizer_->IsSpecial(id) || tokenizer_->TokenOf(id).empty()) return;
  ids_.push_back(id);
  const std::string decoded = tokenizer_->Decode(ids_);
  if (decoded.ends_with(subwords::kReplacementCharacter) &&
      ids_.size() - given_count_ < kMaxWaiting)
    return;
  Give(decoded, text);
}

void TextStream::Flush(std::string& text) {
  if (ids_.size() > given_count_) Give(tokenizer_->Decode(ids_), text);
}

void TextStream::Give(const std::string& decoded, std::string& text) {
  ids_.erase(ids_.begin(), ids_.begin() + static_cast<std::ptrdiff_t>(given_count_));
  const std::string alone = tokenizer_->Decode(ids_);
  text += decoded.starts_with(given_text_) ? decoded.substr(given_text_.size()) : alone;
  given_count_ = ids_.size();
  given_text_ = alone;
}

}  // namespace paddle_lite
