#include "paddle_lite/pretrained/chat_formats.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

const ChatFormat* FindBuiltInChatFormat(const std::string& name) {
  const auto& formats = BuiltInChatFormats().format();
  const auto found = std::ranges::find(formats, LooseForm(name), &ChatFormat::name);
  return found == formats.end() ? nullptr : &*found;
}

std::string ListBuiltInChatFormats() {
  std::vector<std::string> names;
  for (const ChatFormat& format : BuiltInChatFormats().format()) names.push_back(format.name());
  return fmt::format("{}", fmt::join(names, ", "));
}

// Null if the source lacks the file or the key.
Json FindSetting(const PublishedSource& source, const char* name, const char* key) {
  const PublishedFile* file = FindSourceFile(source, name);
  if (file == nullptr) return nullptr;
  const Json settings = ParseJson(file->contents(), name);
  return subwords::JsonOptions(settings, name).Get(key);
}

// A template that names a token which the tokenizer lacks writes nothing there.
std::string SpecialTokenText(const PublishedSource& source, const char* key) {
  for (const char* name : {"tokenizer_config.json", "special_tokens_map.json"}) {
    const Json token = FindSetting(source, name, key);
    if (token.is_string()) return token;
    if (token.is_object()) return subwords::JsonOptions(token, name).Text("content");
  }
  return "";
}

void FillInToken(const std::string& placeholder, const std::string& token, ChatFormat& format) {
  const auto fill = [&](std::string* text) {
    std::string filled;
    size_t from = 0;
    for (size_t at = 0; (at = text->find(placeholder, from)) != std::string::npos;
         from = at + placeholder.size()) {
      filled.append(*text, from, at - from).append(token);
      Require(filled.size() < 1 << 20, "a text of the chat format may have at most 1 MiB");
    }
    text->replace(0, from, filled);
  };
  const auto fill_turn = [&](ChatTurn* turn) {
    fill(turn->mutable_before());
    fill(turn->mutable_after());
  };
  if (format.has_start()) fill(format.mutable_start());
  if (format.has_generation_prompt()) fill(format.mutable_generation_prompt());
  if (format.has_system()) fill_turn(format.mutable_system());
  if (format.has_user()) fill_turn(format.mutable_user());
  if (format.has_assistant()) fill_turn(format.mutable_assistant());
}

ChatFormat ReadChatFormatFile(const std::filesystem::path& path) {
  std::string text = ReadConfigText(path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  FirstParseError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  ChatFormat format;
  if (!parser.ParseFromString(text, &format)) {
    Fail("{}:{}:{}: expected the options of a chat format, such as `user {{ before: ... }}`: {}",
         path.string(), error.location.line + 1, error.location.column + 1,
         error.message.value_or(""));
  }
  return format;
}

}  // namespace

std::optional<ChatFormat> ChatFormatOfTemplate(const PublishedSource& source) {
  const PublishedFile* file = FindSourceFile(source, kChatTemplateFile);
  Json jinja = file != nullptr ? Json(file->contents())
                               : FindSetting(source, "tokenizer_config.json", "chat_template");
  if (jinja.is_null()) return std::nullopt;
  if (jinja.is_array()) {  // A model may have further templates, such as one for tools.
    const auto usual = std::find_if(jinja.begin(), jinja.end(), [](const Json& named) {
      return named.contains("template") && named.contains("name") && named["name"] == "default";
    });
    if (usual != jinja.end()) jinja = Json(usual->at("template"));
  }
  ChatFormat unknown;
  unknown.set_is_unknown(true);
  if (!jinja.is_string()) return unknown;
  return CompleteChatFormat(RecognizeChatTemplate(jinja.get<std::string>()).value_or(unknown),
                            source);
}

std::optional<ChatFormat> ChatFormatOfFolder(const ModelFolder& folder) {
  if (folder.Has(kChatFormatFile)) return ReadChatFormatFile(folder.PathOf(kChatFormatFile));
  PublishedSource source;
  RecordSourceFiles(folder, /*is_language_model=*/true, source);
  return ChatFormatOfTemplate(source);
}

ChatFormat ReadChatFormat(const std::string& name_or_file) {
  if (const ChatFormat* format = FindBuiltInChatFormat(name_or_file)) return *format;
  std::error_code absent;
  Require(std::filesystem::exists(name_or_file, absent),
          "the chat format should be a file or one of {}, got \"{}\"", ListBuiltInChatFormats(),
          name_or_file);
  return ReadChatFormatFile(name_or_file);
}

ChatFormat CompleteChatFormat(const ChatFormat& format, const PublishedSource& source) {
  ChatFormat complete;
  if (format.has_name()) {
    const ChatFormat* built_in = FindBuiltInChatFormat(format.name());
    Require(built_in != nullptr, "the chat format's name should be one of {}, got \"{}\"",
            ListBuiltInChatFormats(), format.name());
    complete = *built_in;
  }
  complete.MergeFrom(format);
  for (const char* key : {"bos_token", "eos_token"})
    FillInToken(fmt::format("{{{}}}", key), SpecialTokenText(source, key), complete);
  return complete;
}

}  // namespace paddle_lite
