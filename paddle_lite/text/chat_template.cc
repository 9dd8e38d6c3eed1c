#include "paddle_lite/text/chat_template.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

constexpr const char* kOtherFormatHint =
    "name a format or give its file with --chat_format=NAME|FILE, put a chat_format.prototxt in "
    "the model's folder, or write `subwords { chat_format { ... } }` in the config";

std::string SourceOfChatFormat(const ChatFormat& format) {
  Require(!format.is_unknown(), "the model's chat template is unknown; {}", kOtherFormatHint);
  if (!format.has_jinja()) return ToJinjaTemplate(format);
  ChatFormat others = format;
  others.clear_jinja();
  others.clear_tool_jinja();
  others.clear_named_tokens();
  Require(others.ByteSizeLong() == 0,
          "a chat format with `jinja` takes no other options than tool_jinja and named_tokens");
  return format.jinja();
}

jinja::Dict VariablesOfJson(std::string_view json, std::string_view place, jinja::Origin origin) {
  const Json parsed = Trim(json).empty() ? Json() : ParseJson(json, place);
  if (parsed.is_null()) return {};
  Require(parsed.is_object(), "{}: expected a JSON object, got {}", place, parsed.type_name());
  return jinja::ValueOfJson(json, origin).dict();
}

// Makes the variables of one rendering, and counts how many steps they entitle it to.
class ChatVariables {
 public:
  ChatVariables(jinja::Dict named_tokens, const ChatTemplateInput& input)
      : input_(input), dict_(std::move(named_tokens)) {
    dict_.Set("documents", jinja::Value::None());
    const jinja::Dict given =
        VariablesOfJson(input.template_args, "template_args", jinja::kFromData);
    bytes_ += input.template_args.size();
    for (const auto& [name, value] : given.entries()) {
      Require(name.view() != "messages" && name.view() != "tools" &&
                  name.view() != "add_generation_prompt",
              "template_args may not set \"{}\"", name.view());
      dict_.Set(name, value);
    }
    jinja::List messages;
    for (const Message& message : input.messages)
      messages.emplace_back(OfMessage(message, static_cast<jinja::Origin>(messages.size())));
    dict_.Set("messages", std::move(messages));
    jinja::List tools;
    for (const Tool& tool : input.tools)
      tools.emplace_back(OfFunction(OfJson(tool.function, jinja::kFromData), {}));
    dict_.Set("tools", tools.empty() ? jinja::Value::None() : jinja::Value(std::move(tools)));
    dict_.Set("add_generation_prompt", jinja::Value::Bool(input.opens_answer));
  }

  const jinja::Dict& dict() const { return dict_; }

  // Real templates take some hundred steps for a message, and a few for each byte of a tool.
  int64_t max_steps() const {
    return static_cast<int64_t>(
        std::min<size_t>(2'000'000 + 10'000 * input_.messages.size() + 32 * bytes_, 50'000'000));
  }

 private:
  jinja::Value OfText(std::string_view text, jinja::Origin origin) {
    Require(IsValidUtf8(text), "expected UTF-8 text");
    bytes_ += text.size();
    Require(bytes_ <= jinja::TracedText::kMaxBytes, "a conversation may have at most {} MiB",
            jinja::TracedText::kMaxBytes >> 20);
    return jinja::Value::String(text, origin);
  }

  jinja::Value OfJson(std::string_view json, jinja::Origin origin) {
    bytes_ += json.size();
    return jinja::ValueOfJson(json, origin);
  }

  static jinja::Dict OfFunction(jinja::Value function, jinja::Dict outer) {
    outer.Set("type", jinja::Value::String("function"));
    outer.Set("function", std::move(function));
    return outer;
  }

  jinja::Dict OfCall(const ToolCall& call, jinja::Origin origin) {
    jinja::Dict function;
    function.Set("name", OfText(call.name, origin));
    const jinja::Value arguments = OfJson(ArgumentsOf(call), origin);
    function.Set("arguments",
                 input_.has_arguments_as_text ? jinja::Value(ToJson(arguments)) : arguments);
    jinja::Dict outer;
    if (!call.id.empty()) outer.Set("id", OfText(call.id, origin));
    return OfFunction(std::move(function), std::move(outer));
  }

  jinja::Dict OfMessage(const Message& message, jinja::Origin origin) {
    jinja::Dict dict;
    dict.Set("role", jinja::Value::String(ToString(ParseRole(message.role))));
    dict.Set("content", OfText(message.content, origin));
    if (!message.reasoning.empty()) {
      const jinja::Value reasoning = OfText(message.reasoning, origin);
      for (const char* key : {"reasoning_content", "thinking"}) dict.Set(key, reasoning);
    }
    jinja::List calls;
    for (const ToolCall& call : message.tool_calls) calls.emplace_back(OfCall(call, origin));
    if (!calls.empty()) dict.Set("tool_calls", std::move(calls));
    if (!message.tool_call_id.empty())
      dict.Set("tool_call_id", OfText(message.tool_call_id, origin));
    // A speaker's name stands in front of an answer, and is no part of it.
    if (!message.name.empty()) dict.Set("name", OfText(message.name, jinja::kFromData));
    return dict;
  }

  const ChatTemplateInput& input_;
  jinja::Dict dict_;
  size_t bytes_ = 0;
};

}  // namespace

ChatTemplate::ChatTemplate(const ChatFormat& format)
    : source_(SourceOfChatFormat(format)),
      named_tokens_(VariablesOfJson(format.named_tokens(), "named_tokens", jinja::kFromTemplate)) {
  try {
    usual_ = std::make_unique<jinja::Template>(source_);
    if (format.has_tool_jinja())
      for_tools_ = std::make_unique<jinja::Template>(format.tool_jinja());
  } catch (const Error& error) {
    Fail("the chat template cannot be parsed: {}; {}", error.what(), kOtherFormatHint);
  }
}

jinja::TracedText ChatTemplate::Render(const ChatTemplateInput& input) const {
  const ChatVariables variables(named_tokens_, input);
  const jinja::Template& chosen = for_tools_ && !input.tools.empty() ? *for_tools_ : *usual_;
  return AtPlace("the chat template",
                 [&] { return chosen.Render(variables.dict(), variables.max_steps()); });
}

}  // namespace paddle_lite
