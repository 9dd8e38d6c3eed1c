#include "paddle_lite/text/tokenizer_files.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/random_access_file.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/added_tokens.h"
#include "paddle_lite/text/subword_model.h"
#include "paddle_lite/text/token.h"
#include "paddle_lite/text/tokenizer_classes.h"

namespace paddle_lite {
namespace subwords {
namespace {

// A token's id is its line number, from 0. Of equal lines, the last counts.
std::string VocabularyJsonOfLines(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Require(IsValidUtf8(text), "vocab.txt: expected UTF-8 text");
  std::string json = "{";
  for (int32_t id = 0; !text.empty(); ++id) {
    Require(id < kMaxTokenizerIds, "vocab.txt: expected at most {} lines", kMaxTokenizerIds);
    const std::string_view line = text.substr(0, text.find('\n'));
    json += fmt::format("{}{}:{}", id > 0 ? "," : "",
                        JsonString(line.substr(0, SkipWhiteSpaceBack(line, line.size()))), id);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return json + "}";
}

// Each line is two tokens with a space between them.
std::string MergesJsonOfLines(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Require(IsValidUtf8(text), "merges.txt: expected UTF-8 text");
  std::string json = "[";
  for (int64_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || line.starts_with("#version")) continue;
    Require(std::ranges::count(line, ' ') == 1,
            "merges.txt:{}: expected two tokens with a space between them, got {:.60}", number,
            JsonString(line));
    json.append(json.size() > 1 ? "," : "").append(JsonString(line));
  }
  return json + "]";
}

class TokenizerFolder {
 public:
  explicit TokenizerFolder(std::filesystem::path folder)
      : folder_(std::move(folder)),
        settings_json_(ReadObject("tokenizer_config.json")),
        settings_(settings_json_, "tokenizer_config.json") {}

  bool WithholdsTokenTypes() const {
    if (!settings_.Has("model_input_names")) return ClassWithholdsTokenTypes(ClassName());
    const Json& names = settings_.List("model_input_names");
    return std::find(names.begin(), names.end(), "token_type_ids") == names.end();
  }

  std::string MakeTokenizerJson() {
    const std::string class_name = ClassName();
    TokenizerClass kind = FindTokenizerClass(class_name);
    const std::optional<WholeFile> file = Open("tokenizer.json");
    const bool reads_merges = !file && IsByteLevel(kind);
    if (file) {
      ReadTokenizerFile(file->bytes());
      // Some byte-level models name Llama's SentencePiece class by mistake. For a Mistral,
      // transformers takes the file as it is, whichever class is named.
      if ((kind == TokenizerClass::kLlama &&
           tokenizer_["pre_tokenizer"].dump().find("\"ByteLevel\"") != std::string::npos) ||
          ReadObject("config.json")["model_type"] == "mistral")
        kind = TokenizerClass::kOther;
    } else if (reads_merges) {
      ReadVocabularyAndMerges();
    } else {
      const std::optional<WholeFile> lines = Open("vocab.txt");
      Require(lines.has_value(),
              "expected a tokenizer.json or a vocab.txt; the tokenizer's save_pretrained in "
              "transformers writes one");
      if (class_name.empty()) kind = TokenizerClass::kBert;
      Require(kind == TokenizerClass::kBert || kind == TokenizerClass::kMpnet,
              "the tokenizer class {:.60} is not supported without a tokenizer.json",
              JsonString(class_name));
      vocabulary_json_ = VocabularyJsonOfLines(lines->bytes());
    }
    ReadAddedTokens(kind);
    const Json special_tokens = ReadSpecialTokens(kind);
    ApplyTokenizerClass(
        kind, settings_, {special_tokens, "tokenizer_config.json"},
        [&](const std::string& content) { return added_.at(content).id; }, tokenizer_);
    if (reads_merges && kind != TokenizerClass::kRoberta) AddStartAndEnd(special_tokens);
    KeepOnlyTruncationSide();
    return Serialize();
  }

 private:
  std::string ClassName() const {
    const Json model_config = ReadObject("config.json");
    return TokenizerClassName(settings_, {model_config, "config.json"});
  }

  std::optional<WholeFile> Open(const char* name) const {
    std::error_code error;
    const uintmax_t size = file_size(folder_ / name, error);
    if (error == std::errc::no_such_file_or_directory) return std::nullopt;
    Require(!error, "{}: cannot read it: {}", name, error.message());
    Require(size <= kMaxTokenizerBytes, "{}: the file may have at most {} MiB", name,
            kMaxTokenizerBytes >> 20);
    return WholeFile(folder_ / name);
  }

  // Empty if there is no such file.
  Json ReadObject(const char* name) const {
    const std::optional<WholeFile> file = Open(name);
    Json object = file ? ParseJson(file->bytes(), name) : Json::object();
    Require(object.is_object(), "{}: expected a JSON object", name);
    return object;
  }

  // The vocabulary and the merges stay text, because they pass through unchanged.
  void ReadTokenizerFile(std::string_view json) {
    tokenizer_["model"] = Json::object();
    for (const auto& [key, value] : SplitJsonObject(json, "tokenizer.json")) {
      if (key != "model") {
        tokenizer_[key] = ParseJson(value, "tokenizer.json: " + key);
        continue;
      }
      for (const auto& [option, text] : SplitJsonObject(value, "tokenizer.json: model")) {
        if (option == "vocab" || option == "merges") {
          (option == "vocab" ? vocabulary_json_ : merges_json_) = text;
        } else {
          tokenizer_["model"][option] = ParseJson(text, "tokenizer.json: model");
        }
      }
    }
    Require(!vocabulary_json_.empty(), "tokenizer.json: expected a \"model\" with a \"vocab\"");
  }

  void ReadVocabularyAndMerges() {
    const std::optional<WholeFile> merges = Open("merges.txt");
    const std::optional<WholeFile> vocabulary = Open("vocab.json");
    Require(merges && vocabulary, "expected a tokenizer.json, or a vocab.json and a merges.txt");
    std::string_view json = vocabulary->bytes();
    if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
    // The text becomes part of a larger object, so it must be one whole value.
    Require(Trim(json).starts_with('{') && IsJson(json),
            "vocab.json: expected a JSON object with the id of each token");
    vocabulary_json_ = Trim(json);
    merges_json_ = MergesJsonOfLines(merges->bytes());
  }

  // transformers heeds add_bos_token and add_eos_token only where there is no tokenizer.json.
  void AddStartAndEnd(const Json& special_tokens) {
    Json processor = {{"type", "TemplateProcessing"}};
    const auto append_text = [&](const char* id, int type) {
      const auto append_special = [&](const std::string& key) {
        if (!settings_.Flag("add_" + key, false) || !special_tokens.contains(key)) return;
        const std::string content = special_tokens[key];
        processor["special_tokens"][content] = {{"id", content},
                                                {"ids", Json::array({added_.at(content).id})},
                                                {"tokens", Json::array({content})}};
        processor["pair"].push_back({{"SpecialToken", {{"id", content}, {"type_id", type}}}});
      };
      append_special("bos_token");
      processor["pair"].push_back({{"Sequence", {{"id", id}, {"type_id", type}}}});
      append_special("eos_token");
    };
    append_text("A", 0);
    processor["single"] = Json(processor["pair"]);
    append_text("B", 1);
    if (processor.contains("special_tokens")) tokenizer_["post_processor"] = std::move(processor);
  }

  void Put(const JsonOptions& options, int32_t id) {
    Require(id >= 0 && id < kMaxTokenizerIds, "{}: expected token ids from 0 to {}",
            options.place(), kMaxTokenizerIds - 1);
    AddedToken token(options);
    token.id = id;
    next_id_ = std::max(next_id_, id + 1);
    added_.insert_or_assign(token.content, token);
  }

  // tokenizer_config.json's list wins. Older folders have it in two other files.
  void ReadAddedTokens(TokenizerClass kind) {
    const bool has_list = settings_.Has("added_tokens_decoder");
    const Json ids = has_list ? Json::object() : ReadObject("added_tokens.json");
    for (const auto& [content, id] : ids.items())
      Put({Json{{"content", content}}, "added_tokens.json"},
          JsonOptions(ids, "added_tokens.json").Count(content));
    const JsonOptions file(tokenizer_, "tokenizer.json");
    if (file.Has("added_tokens") && (!has_list || kind == TokenizerClass::kOther)) {
      for (const Json& each : file.List("added_tokens")) {
        const JsonOptions token(each, "tokenizer.json: added_tokens");
        Put(token, token.Count("id"));
      }
    }
    if (!has_list) return;
    const JsonOptions list = settings_.Object("added_tokens_decoder");
    for (const auto& [id, token] : settings_.Get("added_tokens_decoder").items()) {
      const Json entry = {{"id", ParseJson(id, list.place())}};
      Put({token, list.place()}, JsonOptions(entry, list.place()).Count("id"));
    }
  }

  // Makes the token special, and adds it if it is new. Returns its text.
  std::string AddSpecial(const Json& given, const std::string& key, bool lstrip) {
    Json fields = given.is_string() ? Json{{"content", given}, {"lstrip", lstrip}} : given;
    if (fields.is_object()) fields["special"] = true;
    const JsonOptions options(fields, fmt::format("the special token {:.60}", JsonString(key)));
    std::string content = options.Text("content");
    if (!added_.contains(content)) {
      if (!vocabulary_) vocabulary_ = ParseVocabulary(vocabulary_json_);
      const int32_t id = vocabulary_->tokens.Find(content);
      Put(options, id != kNoToken ? id : std::max(next_id_, vocabulary_->tokens.id_count()));
    }
    added_.at(content).special = true;
    return content;
  }

  // Returns the text of each named special token, such as "cls_token".
  Json ReadSpecialTokens(TokenizerClass kind) {
    Json given = DefaultSpecialTokens(kind);
    given.update(settings_json_);
    if (!settings_.Has("added_tokens_decoder")) given.update(ReadObject("special_tokens_map.json"));
    Json named = Json::object();
    // The order decides the ids of any that are new.
    for (const std::string key : {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token",
                                  "cls_token", "mask_token"}) {
      if (!given[key].is_null())
        named[key] =
            AddSpecial(given[key], key, kind == TokenizerClass::kMpnet && key == "mask_token");
    }
    for (const auto& [key, token] : given.items()) {
      if (key.ends_with("_token") && token.is_string()) AddSpecial(token, key, /*lstrip=*/false);
    }
    for (const char* key :
         {"additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens"}) {
      for (const Json& token : given[key]) AddSpecial(token, key, /*lstrip=*/false);
    }
    return named;
  }

  // transformers ignores the file's padding and length unless asked. Only the side carries over.
  void KeepOnlyTruncationSide() {
    const JsonOptions file(tokenizer_, "tokenizer.json");
    const bool is_left =
        settings_.Has("truncation_side")
            ? settings_.Text("truncation_side") == "left"
            : file.Has("truncation") && file.Object("truncation").Text("direction", "") == "Left";
    tokenizer_["padding"] = tokenizer_["truncation"] = nullptr;
    if (is_left)
      tokenizer_["truncation"] = {{"direction", "Left"},
                                  {"max_length", INT32_MAX},
                                  {"strategy", "LongestFirst"},
                                  {"stride", 0}};
  }

  std::string Serialize() {
    std::vector<const AddedToken*> by_id;
    by_id.reserve(added_.size());
    for (const auto& [content, token] : added_) by_id.push_back(&token);
    std::ranges::stable_sort(by_id, {}, &AddedToken::id);
    Json& list = tokenizer_["added_tokens"] = Json::array();
    for (const AddedToken* token : by_id) list.push_back(token->ToJson());

    std::string model_options;
    for (const auto& [key, value] : tokenizer_["model"].items())
      model_options += JsonString(key) + ":" + value.dump() + ",";
    tokenizer_.erase("model");
    std::string json = tokenizer_.dump();
    json.back() = ',';
    json.append("\"model\":{").append(model_options).append("\"vocab\":").append(vocabulary_json_);
    if (!merges_json_.empty()) json.append(",\"merges\":").append(merges_json_);
    json += "}}";
    return json;
  }

  std::filesystem::path folder_;
  Json settings_json_;
  JsonOptions settings_;
  Json tokenizer_ = {{"version", "1.0"}};
  std::string vocabulary_json_;
  std::string merges_json_;
  std::optional<ModelVocabulary> vocabulary_;  // Parsed only if a token must be looked up.
  std::map<std::string, AddedToken> added_;    // By content.
  int32_t next_id_ = 0;                        // One more than the highest id in added_.
};

}  // namespace
}  // namespace subwords

std::string ReadTokenizerJson(const std::filesystem::path& folder) {
  return AtPlace(folder.string(),
                 [&] { return subwords::TokenizerFolder(folder).MakeTokenizerJson(); });
}

bool HasTokenizerFiles(const std::filesystem::path& folder) {
  std::error_code absent;
  return exists(folder / "tokenizer.json", absent) || exists(folder / "vocab.txt", absent) ||
         exists(folder / "vocab.json", absent);
}

bool WithholdsTokenTypes(const std::filesystem::path& folder) {
  return AtPlace(folder.string(),
                 [&] { return subwords::TokenizerFolder(folder).WithholdsTokenTypes(); });
}

}  // namespace paddle_lite
