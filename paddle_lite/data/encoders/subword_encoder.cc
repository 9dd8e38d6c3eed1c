#include "paddle_lite/data/encoders/subword_encoder.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/check.h"
#include "base/suggestion.h"
#include "layers/option_error.h"
#include "math/id_range.h"
#include "paddle_lite/data/encoders/chat_row.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/bpe_learner.h"
#include "paddle_lite/text/built_in_tools.h"
#include "paddle_lite/text/chat_tokenizer.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite {

// Layers whose lookups share a table have one of these, as do a layer and those derived from it.
struct SubwordEncoder::SharedTokenizer {
  std::shared_ptr<SharedTokenizer> joined_to;  // If set, that one counts instead of this.
  std::shared_ptr<const Tokenizer> tokenizer;
  std::optional<BpeLearner> learner;
  // Each layer has its own chat format, so these count even after joining.
  std::mutex chat_mutex;
  std::optional<ChatTokenizer> chat;
};

SubwordEncoder::SubwordEncoder(const LayerConfig& layer)
    : layer_(layer.name()),
      config_(layer.data().subwords()),
      shared_(std::make_shared<SharedTokenizer>()) {
  CheckedOption("data.subwords.max_length", max_length(),
                !config_.has_max_length() || max_length() > 0, "above 0");
  const int32_t vocab_size = config_.vocab_size();
  CheckedOption(
      "data.subwords.vocab_size", vocab_size,
      !config_.has_vocab_size() || (vocab_size > 0 && vocab_size <= subwords::kMaxTokenizerIds),
      fmt::format("1 to {}", subwords::kMaxTokenizerIds));
  RequireOption(!config_.words() || !reads_chats(), "data.subwords.words",
                "a chat has no words to tag");
  if (reads_chats()) {
    RequireOption(
        !config_.has_column() && !config_.has_position() && !config_.has_pair_column() &&
            !config_.has_prefix(),
        "data.subwords.chat",
        "a chat comes from the column \"messages\", or from \"prompt\" and \"completion\", "
        "so it takes no column, position, pair_column or prefix");
    for (const ColumnRef& column : ChatColumns()) AddColumn(column);
    return;
  }
  ChooseColumn(layer, "data.subwords", config_);
  first_column().keeps_spaces = true;
  first_column().keeps_lists = config_.words();
  if (!config_.has_pair_column()) return;
  AddColumn({.name = config_.pair_column(),
             .is_optional = true,
             .keeps_spaces = true,
             .marks_empty = config_.empty_pairs()});
}

std::unique_ptr<SubwordEncoder> SubwordEncoder::ForTokenTypes(const LayerConfig& layer,
                                                              const Encoders& encoders) {
  SubwordsConfig others = layer.data().subwords();
  const std::string name = others.token_types_of();
  others.clear_token_types_of();
  const int32_t type_count = others.has_vocab_size() ? others.vocab_size() : 2;
  CheckedOption("data.subwords.vocab_size", type_count, type_count > 0, "above 0");
  others.clear_vocab_size();
  RequireOption(others.ByteSizeLong() == 0, "data.subwords.token_types_of",
                "token_types_of takes no other option than vocab_size; those of \"{}\" apply",
                name);
  const auto as_source = [](const std::shared_ptr<Encoder>& encoder) {
    return encoder->learns() ? encoder->traits().subwords : nullptr;
  };
  if (const SubwordEncoder* source =
          encoders.contains(name) ? as_source(encoders.at(name)) : nullptr) {
    auto types = std::make_unique<SubwordEncoder>(*source);
    types->output_ = Output::kTokenTypes;
    types->type_count_ = type_count;
    return types;
  }
  std::vector<std::string> choices;
  for (const auto& [other, encoder] : encoders) {
    if (as_source(encoder) != nullptr) choices.push_back(other);
  }
  throw OptionError(
      "data.subwords.token_types_of",
      fmt::format("expected the name of a data layer with a `subwords` block, got \"{}\"{}", name,
                  Suggest(name, choices)));
}

EncoderTraits SubwordEncoder::traits() const {
  const bool gives_ids = output_ == Output::kIds;
  return {.has_names = output_ != Output::kTokenTypes,
          .gives_ignored_ids = reads_chats() && output_ == Output::kNextIds,
          .max_length = gives_ids ? max_length() : 0,
          .has_windows = gives_ids && max_length() > 0 && config_.windows() && !reads_chats(),
          .words = gives_ids && config_.words() ? this : nullptr,
          .prompts = this,
          .subwords = this};
}

std::unique_ptr<Encoder> SubwordEncoder::Shifted() const {
  auto shifted = std::make_unique<SubwordEncoder>(*this);
  shifted->output_ = Output::kNextIds;
  return shifted;
}

SubwordEncoder::SharedTokenizer& SubwordEncoder::shared() const {
  SharedTokenizer* root = shared_.get();
  while (root->joined_to) root = root->joined_to.get();
  return *root;
}

bool SubwordEncoder::has_tokenizer() const { return shared().tokenizer != nullptr; }

const Tokenizer& SubwordEncoder::tokenizer() const {
  Require(has_tokenizer(),
          "layer \"{}\" has no tokenizer yet; it comes from a pretrained model, or is learned from "
          "the training data",
          layer_);
  return *shared().tokenizer;
}

std::optional<int32_t> SubwordEncoder::FindEndId() const {
  if (!has_tokenizer()) return std::nullopt;
  return config_.has_end_id() ? config_.end_id() : tokenizer().FindEndId();
}

int32_t SubwordEncoder::EndId() const {
  const std::optional<int32_t> id = FindEndId();
  Require(id.has_value(), "the tokenizer of \"{}\" has no end token, such as <|endoftext|> or </s>",
          layer_);
  return *id;
}

TokenizeOptions SubwordEncoder::OptionsWithinTemplate() const {
  return {.max_length = max_length(),
          .lower_case = config_.lower_case(),
          .special_tokens = config_.special_tokens()};
}

TokenizeOptions SubwordEncoder::Options() const {
  TokenizeOptions options = OptionsWithinTemplate();
  if (!config_.has_special_tokens()) options.special_tokens = config_.raw_special_tokens();
  return options;
}

std::string_view SubwordEncoder::WithPrefix(std::string_view text, std::string& buffer) const {
  if (config_.prefix().empty()) return text;
  return buffer.assign(config_.prefix()).append(text);
}

std::vector<int32_t> SubwordEncoder::EncodePrompt(std::string_view prompt,
                                                  std::vector<std::string>& /*unseen*/) const {
  TokenizeOptions options = Options();
  options.max_length = 0;
  std::string buffer;
  std::vector<int32_t> ids = tokenizer().EncodeIds(WithPrefix(prompt, buffer), options);
  if (!ids.empty()) return ids;
  // A new text starts where another has ended, as in the model's pretraining.
  const std::optional<int32_t> separator = tokenizer().FindEndId();
  ids.push_back(separator ? *separator : EndId());
  return ids;
}

const ChatTokenizer& SubwordEncoder::chat_tokenizer() const {
  const std::scoped_lock lock(shared_->chat_mutex);
  if (!shared_->chat) {
    shared_->chat.emplace(tokenizer(), config_.has_chat_format() ? &config_.chat_format() : nullptr,
                          OptionsWithinTemplate(), FindEndId());
  }
  return *shared_->chat;
}

std::vector<int32_t> SubwordEncoder::EncodeChat(const Conversation& conversation) const {
  return chat_tokenizer().EncodePrompt(conversation);
}

const CallSyntax& SubwordEncoder::call_syntax() const { return chat_tokenizer().call_syntax(); }

ReasoningSyntax SubwordEncoder::ReasoningSyntaxAfter(std::span<const int32_t> prompt) const {
  return chat_tokenizer().ReasoningSyntaxAfter(prompt);
}

void SubwordEncoder::EncodeChatRow(const Fields& fields, EncodingTally& tally,
                                   std::vector<int32_t>& words) const {
  Conversation conversation = ConversationOfRow(fields.values);
  const bool is_answered = conversation.messages.back().role == "assistant";
  Require(is_answered || output_ != Output::kNextIds,
          "expected an answer to learn: a \"completion\" that is not empty, or \"messages\" that "
          "end with the assistant's");
  const ChatTokenizer& chat = chat_tokenizer();
  ChatTokens tokens = is_answered ? chat.EncodeAnswered(std::move(conversation))
                                  : ChatTokens{chat.EncodePrompt(conversation)};
  // The answer's end token is only a target.
  size_t count = tokens.ids.size() - (is_answered ? 1 : 0);
  if (max_length() > 0 && std::cmp_greater(count, max_length())) {
    count = max_length();
    if (output_ == Output::kIds) TallyLongText({}, /*keeps_rest=*/false, tally);
    if (output_ == Output::kNextIds && !tokens.KeepWholeAnswers(count + 1)) ++tally.lost_answers;
  }
  for (size_t i = 0; i < count; ++i) {
    if (output_ == Output::kNextIds) {
      words.push_back(tokens.is_answer[i + 1] ? tokens.ids[i + 1] : kIgnoredId);
    } else {
      words.push_back(output_ == Output::kIds ? tokens.ids[i] : 0);
    }
  }
}

bool SubwordEncoder::JoinVocabulary(Encoder& other) {
  const SubwordEncoder* theirs = other.traits().subwords;
  if (theirs != nullptr && !has_names() && !theirs->has_names()) return false;  // Both give types.
  RequireOption(theirs != nullptr && has_names() && theirs->has_names(), "share",
                "the two lookups' ids mean different things; let both read `subwords` layers");
  RequireOption(config_.vocab_size() == theirs->config_.vocab_size(), "share",
                "the layers \"{}\" and \"{}\" have one tokenizer, so they need the same vocab_size",
                layer_, theirs->layer_);
  if (&shared() == &theirs->shared()) return false;
  shared().joined_to = theirs->shared_;
  return true;
}

void SubwordEncoder::Learn(const Fields& fields, bool held_out) {
  if (has_tokenizer() || held_out || config_.vocab_size() < BpeLearner::kMinVocabSize) return;
  std::optional<BpeLearner>& learner = shared().learner;
  if (!learner) learner.emplace();
  if (reads_chats()) {
    const Conversation conversation = ConversationOfRow(fields.values);
    for (const Message& message : WriteToolsAsText(
             conversation.messages, ParseTools(conversation.tools), /*has_system_role=*/true))
      learner->Count(message.content, config_.lower_case());
    return;
  }
  for (const std::string& text : fields.values)
    learner->Count(config_.words() ? Sentence::Of(text).text : text, config_.lower_case());
}

void SubwordEncoder::FinishLearning() {
  if (!learns()) return;
  if (!has_tokenizer()) {
    Require(config_.has_vocab_size(),
            "layer \"{}\" gets no tokenizer from a pretrained model; to learn one from the data, "
            "give its size, as in `subwords {{ vocab_size: 8000 }}`",
            layer_);
    Require(config_.vocab_size() >= BpeLearner::kMinVocabSize,
            "layer \"{}\": to learn a tokenizer, vocab_size should be at least {} (the bytes and "
            "one special token), got {}",
            layer_, BpeLearner::kMinVocabSize, config_.vocab_size());
    std::optional<BpeLearner>& learner = shared().learner;
    Require(learner.has_value(), "layer \"{}\": there is no text to learn a tokenizer from",
            layer_);
    shared().tokenizer = std::make_shared<Tokenizer>(learner->Learn(config_.vocab_size()));
    learner.reset();
  }
  CheckOptionsAgainstTokenizer();
}

void SubwordEncoder::Save(const std::string& prefix, NamedTensors& tensors) const {
  if (!learns()) return;
  const std::string& json = tokenizer().json();
  tensors.emplace_back(
      prefix + "tokenizer",
      Tensor{ElementType::kU8, {std::ssize(json)}, json.data(), shared().tokenizer});
}

void SubwordEncoder::Load(const std::string& prefix, const Safetensors& file) {
  if (!learns()) return;
  const Tensor& tensor = LearnedTensor(file, prefix + "tokenizer");
  Require(tensor.type == ElementType::kU8,
          "tensor \"{}tokenizer\" should be U8, the text of a tokenizer.json, got {}", prefix,
          ToString(tensor.type));
  const std::string_view json(tensor.data, tensor.size());
  if (!has_tokenizer()) shared().tokenizer = std::make_shared<Tokenizer>(std::string(json));
  Require(tokenizer().json() == json,
          "its lookup shares a table with one whose data layer has another tokenizer");
  CheckOptionsAgainstTokenizer();
}

void SubwordEncoder::CheckOptionsAgainstTokenizer() const {
  const int32_t added = tokenizer().CountTemplateTokens(config_.has_pair_column());
  Require(max_length() == 0 || max_length() > added,
          "max_length of \"{}\" should be above {}, the number of special tokens that the "
          "tokenizer adds, got {}",
          layer_, added, max_length());
  const int32_t id_count = std::max(config_.vocab_size(), tokenizer().id_count());
  Require(config_.end_id() >= 0 && config_.end_id() < id_count,
          "end_id of \"{}\" should be 0 to {}, got {}", layer_, id_count - 1, config_.end_id());
}

void SubwordEncoder::Describe(DataLayerConfig& data) const {
  const int32_t stand_in = config_.has_vocab_size() ? 0 : BpeLearner::kMinVocabSize;
  const int32_t id_count =
      std::max(config_.vocab_size(), has_tokenizer() ? tokenizer().id_count() : stand_in);
  data.set_vocab_size(output_ == Output::kTokenTypes ? type_count_ : id_count);
  data.set_sequence(true);
}

void SubwordEncoder::Encode(const Fields& fields, EncodingTally& tally,
                            std::vector<int32_t>& words) const {
  if (reads_chats()) return EncodeChatRow(fields, tally, words);
  // Each thread keeps these, so that a warm predictor allocates nothing.
  thread_local std::string buffer;
  thread_local TokenizedText text;
  std::string_view second = fields.values.size() > 1 ? fields.values[1] : std::string_view();
  TokenizeOptions options = second.empty() ? Options() : OptionsWithinTemplate();
  options.is_pair = !second.empty();
  options.keeps_rest = !options.is_pair && std::ranges::count(tally.windowed, this) > 0;
  if (config_.empty_pairs() && second == kEmptyMark) second = {};
  const Sentence sentence = config_.words() ? Sentence::Of(fields.values[0]) : Sentence();
  tokenizer().Encode(WithPrefix(config_.words() ? sentence.text : fields.values[0], buffer), second,
                     options, text);
  if (output_ == Output::kNextIds) return AppendNextIds(text, words);
  if (output_ == Output::kIds && text.was_truncated) TallyLongText(text, options.keeps_rest, tally);
  for (const subwords::Token& token : text.tokens) {
    const int32_t type = config_.pair_types() ? token.type : 0;
    words.push_back(output_ == Output::kTokenTypes ? type : token.id);
  }
}

void SubwordEncoder::AppendNextIds(const TokenizedText& text, std::vector<int32_t>& words) const {
  if (text.tokens.empty()) return;
  for (const subwords::Token& token : std::span(text.tokens).subspan(1)) words.push_back(token.id);
  const int32_t closing = tokenizer().CountClosingTokens();
  const bool goes_on = !text.rest.empty();
  words.push_back(goes_on && closing == 0 ? text.rest[0] : EndId());
  // The template closes even a text that was cut, but the model must not learn that it ends there.
  if (goes_on && closing > 0) words[words.size() - 1 - closing] = text.rest[0];
}

void SubwordEncoder::TallyLongText(const TokenizedText& text, bool keeps_rest,
                                   EncodingTally& tally) const {
  LongText& long_text = tally.long_text.emplace();
  if (keeps_rest) {
    long_text.closing = tokenizer().CountClosingTokens();
    long_text.opening = tokenizer().CountTemplateTokens(/*is_pair=*/false) - long_text.closing;
    const size_t prefix_bytes = config_.prefix().size();
    const auto has_room = [&] { return long_text.RoomIn(max_length()) > 0; };
    while (has_room() && text.tokens[long_text.opening].offsets.end <= prefix_bytes)
      ++long_text.opening;
    if (has_room()) long_text.rest = text.rest;
  }
  if (long_text.rest.empty()) ++tally.truncated_texts[max_length()];
}

WordAlignment SubwordEncoder::AlignWords(const Sentence& sentence) const {
  std::string buffer;
  TokenizedText text;
  tokenizer().Encode(WithPrefix(sentence.text, buffer), {}, Options(), text);
  WordAlignment alignment{{}, std::ssize(text.tokens), text.was_truncated};
  alignment.steps.reserve(sentence.words.size());
  const size_t shift = config_.prefix().size();
  int32_t step = 0;
  for (const auto [begin, end] : sentence.words) {
    // The template's tokens have no bytes, and so belong to no word.
    while (step < alignment.length &&
           (text.tokens[step].offsets.end <= begin + shift ||
            text.tokens[step].offsets.begin == text.tokens[step].offsets.end))
      ++step;
    const bool has_token = step < alignment.length && text.tokens[step].offsets.begin < end + shift;
    alignment.steps.push_back(has_token ? step : WordAlignment::kNoStep);
  }
  return alignment;
}

std::string SubwordEncoder::NameOf(int32_t id) const {
  if (!has_names()) return std::to_string(id);
  if (id == kIgnoredId) return "<ignored>";
  const std::string_view token = has_tokenizer() ? tokenizer().TokenOf(id) : std::string_view();
  return token.empty() ? fmt::format("<unused {}>", id) : std::string(token);
}

}  // namespace paddle_lite
