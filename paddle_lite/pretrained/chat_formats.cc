#include "paddle_lite/pretrained/chat_formats.h"

#include <fmt/ranges.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <vector>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

const ChatFormatTable& BuiltInChatFormats() {
  static const ChatFormatTable kTable = [] {
    const std::string text =
#include <paddle_lite/built_in_chat_formats.inc>
        ;
    ChatFormatTable table;
    Require(google::protobuf::TextFormat::ParseFromString(text, &table),
            "chat_formats.prototxt cannot be parsed");
    return table;
  }();
  return kTable;
}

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

// Such as {"bos_token": "<s>"}.
Json NamedTokensOf(const PublishedSource& source) {
  Json tokens = Json::object();
  for (const char* name : {"special_tokens_map.json", "tokenizer_config.json"}) {
    const PublishedFile* file = FindSourceFile(source, name);
    const Json settings = file != nullptr ? ParseJson(file->contents(), name) : Json::object();
    for (const auto& member : settings.items()) {
      const Json& token = member.value();
      const Json& text = token.contains("content") ? token["content"] : token;
      if (member.key().ends_with("_token") && text.is_string()) tokens[member.key()] = text;
    }
  }
  return tokens;
}

// The templates by their names. As in transformers, their own files come before the settings.
Json NamedTemplatesOf(const PublishedSource& source) {
  Json templates = Json::object();
  if (const PublishedFile* file = FindSourceFile(source, kChatTemplateFile))
    templates["default"] = file->contents();
  if (const PublishedFile* file = FindSourceFile(source, kToolTemplateFile))
    templates["tool_use"] = file->contents();
  if (!templates.empty()) return templates;
  Json setting = FindSetting(source, "tokenizer_config.json", "chat_template");
  if (setting.is_null()) setting = FindSetting(source, kProcessorTemplateFile, "chat_template");
  if (setting.is_null() || setting.is_object()) return setting;
  if (!setting.is_array()) return {{"default", setting}};
  for (const Json& named : setting) {
    if (named.contains("template") && named.contains("name") && named["name"].is_string())
      templates[named["name"].get<std::string>()] = named["template"];
  }
  return templates;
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
  ChatFormat format;
  if (path.extension() == ".jinja" || path.extension() == ".j2") {
    Require(IsValidUtf8(text), "{}: expected UTF-8 text", path.string());
    format.set_jinja(text);
    return format;
  }
  FirstParseError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(text, &format)) {
    Fail("{}:{}:{}: expected the options of a chat format, such as `user {{ before: ... }}`: {}",
         path.string(), error.location.line + 1, error.location.column + 1,
         error.message.value_or(""));
  }
  return format;
}

}  // namespace

std::optional<ChatFormat> ChatFormatOfTemplate(const PublishedSource& source) {
  const Json templates = NamedTemplatesOf(source);
  if (templates.is_null()) return std::nullopt;
  const auto has_text = [&](const char* name) {
    return templates.contains(name) && templates[name].is_string() &&
           IsValidUtf8(templates[name].get<std::string>());
  };
  ChatFormat format;
  if (has_text("default")) {
    format.set_jinja(templates["default"].get<std::string>());
    if (has_text("tool_use")) format.set_tool_jinja(templates["tool_use"].get<std::string>());
  } else {
    format.set_is_unknown(true);
  }
  return format;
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
  const Json tokens = NamedTokensOf(source);
  if (complete.has_jinja() && !complete.has_named_tokens())
    complete.set_named_tokens(DumpJson(tokens));
  for (const char* key : {"bos_token", "eos_token"})
    FillInToken(fmt::format("{{{}}}", key), tokens.value(key, ""), complete);
  return complete;
}

}  // namespace paddle_lite
