#include "paddle_lite/text/tokenizer_classes.h"

#include <initializer_list>
#include <map>
#include <set>
#include <utility>

namespace paddle_lite::subwords {
namespace {

constexpr const char* kSpaceSymbol = "▁";  // SentencePiece's stand-in for a space.
constexpr const char* kEndOfText = "<|endoftext|>";

Json SequenceOf(const char* list_key, std::initializer_list<Json> steps) {
  return {{"type", "Sequence"}, {list_key, Json::array_t(steps)}};
}

Json ByteLevelStep(bool add_prefix_space, bool use_regex = true) {
  return {{"type", "ByteLevel"},
          {"add_prefix_space", add_prefix_space},
          {"trim_offsets", true},
          {"use_regex", use_regex}};
}

Json MetaspaceStep(const char* prepend_scheme, bool split) {
  return {{"type", "Metaspace"},
          {"replacement", kSpaceSymbol},
          {"prepend_scheme", prepend_scheme},
          {"split", split}};
}

void UseWordPiece(const JsonOptions& settings, const std::string& unknown, Json& tokenizer) {
  const bool lowercase = settings.Flag("do_lower_case", true);
  tokenizer["normalizer"] = {
      {"type", "BertNormalizer"},
      {"clean_text", true},
      {"handle_chinese_chars", settings.Flag("tokenize_chinese_chars", true)},
      {"strip_accents", settings.Flag("strip_accents", lowercase)},
      {"lowercase", lowercase}};
  tokenizer["pre_tokenizer"] = {{"type", "BertPreTokenizer"}};
  tokenizer["model"] = {{"type", "WordPiece"},
                        {"unk_token", unknown},
                        {"continuing_subword_prefix", "##"},
                        {"max_input_chars_per_word", 100}};
  tokenizer["decoder"] = {{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}};
}

void UseByteLevelBpe(const JsonOptions& settings, Json& tokenizer) {
  tokenizer["normalizer"] = nullptr;
  tokenizer["pre_tokenizer"] = ByteLevelStep(settings.Flag("add_prefix_space", false));
  tokenizer["model"] = {{"type", "BPE"}};
  tokenizer["decoder"] = ByteLevelStep(true);
}

void UseQwen2(const JsonOptions& settings, Json& tokenizer) {
  constexpr const char* kWords =
      R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*)"
      R"(|\s*[\r\n]+|\s+(?!\S)|\s+)";
  UseByteLevelBpe(settings, tokenizer);
  tokenizer["normalizer"] = {{"type", "NFC"}};
  const Json split = {{"type", "Split"},
                      {"pattern", {{"Regex", kWords}}},
                      {"behavior", "Isolated"},
                      {"invert", false}};
  tokenizer["pre_tokenizer"] = SequenceOf(
      "pretokenizers",
      {split, ByteLevelStep(settings.Flag("add_prefix_space", false), /*use_regex=*/false)});
}

void UseXlmRoberta(const JsonOptions& settings, Json& tokenizer) {
  Json charsmap;
  ForEachStep(tokenizer["normalizer"], "normalizer", "normalizers", [&](const JsonOptions& step) {
    if (step.type() == "Precompiled" && charsmap.is_null())
      charsmap = {{"type", "Precompiled"},
                  {"precompiled_charsmap", step.Get("precompiled_charsmap")}};
  });
  const Json metaspace =
      MetaspaceStep(settings.Flag("add_prefix_space", true) ? "always" : "never", /*split=*/true);
  tokenizer["normalizer"] = std::move(charsmap);
  tokenizer["pre_tokenizer"] =
      SequenceOf("pretokenizers", {Json{{"type", "WhitespaceSplit"}}, metaspace});
  tokenizer["model"] = {{"type", "Unigram"}, {"unk_id", 3}, {"byte_fallback", false}};
  tokenizer["decoder"] = metaspace;
}

void UseLlama(const JsonOptions& settings, Json& tokenizer) {
  const bool prepends = settings.Flag("add_prefix_space", true);
  tokenizer["normalizer"] = nullptr;
  tokenizer["pre_tokenizer"] = MetaspaceStep(
      !prepends ? "never" : (settings.Flag("legacy", false) ? "always" : "first"), /*split=*/false);
  tokenizer["model"] = {{"type", "BPE"}, {"fuse_unk", true}, {"byte_fallback", true}};
  tokenizer["decoder"] = SequenceOf(
      "decoders",
      {Json{{"type", "Replace"}, {"pattern", {{"String", kSpaceSymbol}}}, {"content", " "}},
       Json{{"type", "ByteFallback"}}, Json{{"type", "Fuse"}},
       Json{{"type", "Strip"}, {"content", " "}, {"start", prepends ? 1 : 0}, {"stop", 0}}});
}

}  // namespace

std::string TokenizerClassName(const JsonOptions& settings, const JsonOptions& model_config) {
  static const std::map<std::string, std::string> kClassOfModel = {
      {"bert", "BertTokenizer"},
      {"distilbert", "BertTokenizer"},
      {"electra", "BertTokenizer"},
      {"gpt2", "GPT2Tokenizer"},
      {"mpnet", "MPNetTokenizer"},
      {"qwen2", "Qwen2Tokenizer"},
      {"qwen3", "Qwen2Tokenizer"},
      {"roberta", "RobertaTokenizer"},
      {"xlm-roberta", "XLMRobertaTokenizer"}};
  const std::string model_type = model_config.Text("model_type", "");
  std::string name = settings.Text("tokenizer_class", model_config.Text("tokenizer_class", ""));
  // transformers distrusts the class that a Qwen2 model names.
  if ((name.empty() || model_type == "qwen2") && kClassOfModel.contains(model_type))
    return kClassOfModel.at(model_type);
  if (name.ends_with("Fast")) name.resize(name.size() - 4);
  return name;
}

TokenizerClass FindTokenizerClass(const std::string& name) {
  using enum TokenizerClass;
  static const std::map<std::string, TokenizerClass> kClasses = {
      {"BertTokenizer", kBert},       {"DistilBertTokenizer", kBert},
      {"ElectraTokenizer", kBert},    {"MPNetTokenizer", kMpnet},
      {"RobertaTokenizer", kRoberta}, {"XLMRobertaTokenizer", kXlmRoberta},
      {"GPT2Tokenizer", kGpt2},       {"LlamaTokenizer", kLlama},
      {"Qwen2Tokenizer", kQwen2}};
  return kClasses.contains(name) ? kClasses.at(name) : kOther;
}

bool IsByteLevel(TokenizerClass kind) {
  using enum TokenizerClass;
  return kind == kGpt2 || kind == kRoberta || kind == kQwen2;
}

bool ClassWithholdsTokenTypes(const std::string& name) {
  static const std::set<std::string> kNames = {
      "DistilBertTokenizer", "GPT2Tokenizer",  "LlamaTokenizer",   "PreTrainedTokenizer",
      "PythonBackend",       "Qwen2Tokenizer", "TokenizersBackend"};
  return kNames.contains(name);
}

Json DefaultSpecialTokens(TokenizerClass kind) {
  using enum TokenizerClass;
  if (kind == kOther) return Json::object();
  if (kind == kBert)
    return {{"unk_token", "[UNK]"},
            {"sep_token", "[SEP]"},
            {"pad_token", "[PAD]"},
            {"cls_token", "[CLS]"},
            {"mask_token", "[MASK]"}};
  if (kind == kGpt2)
    return {{"bos_token", kEndOfText}, {"eos_token", kEndOfText}, {"unk_token", kEndOfText}};
  if (kind == kQwen2)
    return {{"eos_token", kEndOfText}, {"unk_token", kEndOfText}, {"pad_token", kEndOfText}};
  Json tokens = {{"bos_token", "<s>"},
                 {"eos_token", "</s>"},
                 {"unk_token", kind == kMpnet ? "[UNK]" : "<unk>"}};
  if (kind != kLlama)
    tokens.update({{"sep_token", "</s>"},
                   {"pad_token", "<pad>"},
                   {"cls_token", "<s>"},
                   {"mask_token", "<mask>"}});
  return tokens;
}

void ApplyTokenizerClass(TokenizerClass kind, const JsonOptions& settings,
                         const JsonOptions& special_tokens,
                         const std::function<int32_t(const std::string&)>& id_of, Json& tokenizer) {
  using enum TokenizerClass;
  if (kind == kBert || kind == kMpnet)
    UseWordPiece(settings, special_tokens.Text("unk_token"), tokenizer);
  if (kind == kRoberta || kind == kGpt2) UseByteLevelBpe(settings, tokenizer);
  if (kind == kXlmRoberta) UseXlmRoberta(settings, tokenizer);
  if (kind == kLlama) UseLlama(settings, tokenizer);
  if (kind == kQwen2) UseQwen2(settings, tokenizer);
  // The language models keep the file's post-processor.
  if (kind != kBert && kind != kMpnet && kind != kRoberta && kind != kXlmRoberta) return;

  const auto with_id = [&](const char* key) {
    return Json::array({special_tokens.Text(key), id_of(special_tokens.Text(key))});
  };
  Json& processor = tokenizer["post_processor"];
  processor = {{"type", kind == kBert ? "BertProcessing" : "RobertaProcessing"},
               {"cls", with_id(kind == kXlmRoberta ? "bos_token" : "cls_token")},
               {"sep", with_id(kind == kXlmRoberta ? "eos_token" : "sep_token")}};
  if (kind == kBert) return;
  processor["trim_offsets"] = kind != kXlmRoberta && settings.Flag("trim_offsets", true);
  processor["add_prefix_space"] = kind == kRoberta && settings.Flag("add_prefix_space", false);
}

}  // namespace paddle_lite::subwords
