// Recognises a model's Jinja chat template by its tags, without running it, and writes one.

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/pretrained/chat_formats.h"

namespace paddle_lite {
namespace {

// The same for every format, which it reads from the variable `format`.
constexpr const char* kJinjaChatWriter = R"jinja(
{%- macro turn(style, content, opening="") %}
    {{- style.before + opening + (content | trim if style.trim else content) + style.after }}
{%- endmacro %}
{%- macro system_turn(content, preamble) %}
    {%- if not format.has_system %}
        {{- raise_exception("the chat format has no system messages") }}
    {%- endif %}
    {{- turn(format.system, content, preamble) }}
{%- endmacro %}
{#- Only a last answer keeps its reasoning, which goes into the gap of empty_reasoning. #}
{%- macro answer(message, is_last) %}
    {%- set mark = format.reasoning_end %}
    {%- set is_inline = mark != "" and mark in message.content and not message.reasoning_content %}
    {%- set content = message.content.split(mark)[-1].lstrip("\n") if is_inline else message.content %}
    {%- set opening, gap, closing = format.empty_reasoning.partition("\n" + mark) %}
    {%- if not is_last %}
        {{- turn(format.assistant, content) }}
    {%- elif mark != "" and gap %}
        {%- set reasoning = message.content.split(mark)[0].split(opening.strip() or mark)[-1]
                if is_inline else message.reasoning_content or "" %}
        {{- turn(format.assistant, content.lstrip("\n"), opening + reasoning.strip("\n") + gap + closing) }}
    {%- elif is_inline %}
        {{- turn(format.assistant, message.content) }}
    {%- else %}
        {{- turn(format.assistant, content.lstrip("\n") if mark else content, format.empty_reasoning) }}
    {%- endif %}
{%- endmacro %}
{%- set system = namespace(content=format.default_system, host=-1) %}
{%- if messages and messages[0].role in ["system", "developer"] %}
    {%- set system.content = messages[0].content %}
    {%- set messages = messages[1:] %}
{%- endif %}
{%- for message in messages %}
    {%- if system.content is string and message.role == "user" and (format.system_place ==
           "LAST_USER_TURN" or format.system_place == "FIRST_USER_TURN" and system.host < 0) %}
        {%- set system.host = loop.index0 %}
    {%- endif %}
{%- endfor %}
{{- format.start }}
{%- if system.content is string and system.host < 0 %}
    {{- system_turn(system.content, format.system_preamble) }}
{%- endif %}
{%- for message in messages %}
    {%- if message.role == "user" %}
        {%- set is_host = loop.index0 == system.host %}
        {{- turn(format.user, message.content,
                 system_turn(system.content, format.system_preamble) if is_host else "") }}
    {%- elif message.role == "assistant" %}
        {{- answer(message, loop.last and not add_generation_prompt) }}
    {%- elif message.role in ["system", "developer"] and format.system_place == "OWN_TURN" %}
        {{- system_turn(message.content, "") }}
    {%- else %}
        {{- raise_exception("the chat format has no place here for the role " + message.role) }}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- format.generation_prompt }}
{%- endif %}
)jinja";

Json TurnAsJson(const ChatTurn& turn) {
  return {{"before", turn.before()}, {"after", turn.after()}, {"trim", turn.trim()}};
}

// A template's tags, spelled in one way: without comments and white space, with `a.b` for `a['b']`,
// with neighbouring literals joined, and with the text between tags as {{'text'}}.
class CanonicalTemplate {
 public:
  explicit CanonicalTemplate(std::string_view jinja) : rest_(jinja) {
    if (rest_.ends_with('\n')) rest_.remove_suffix(1);  // Jinja drops it.
    while (!rest_.empty() && is_readable_) {
      ReadText();
      if (!rest_.empty()) ReadTag();
    }
  }

  bool Matches(const ChatTemplateRule& rule) const {
    return is_readable_ && std::ranges::count(rule.outputs(), outputs_) > 0 &&
           std::ranges::all_of(rule.marker(),
                               [this](const std::string& marker) {
                                 return tags_.find(CanonicalTemplate(marker).tags_) !=
                                        std::string::npos;
                               }) &&
           HasOnlyStatementsOf(rule);
  }

  // The content of the first turn that the template writes whole, from a single literal.
  std::optional<std::string> FindLiteralTurn(const ChatTurn& turn) const {
    const std::string opening = "{{'" + turn.before();
    for (size_t at = 0; (at = tags_.find(opening, at)) != std::string::npos;) {
      at += opening.size();
      const size_t end = tags_.find('\'', at);
      std::string content = tags_.substr(at, end - at);
      if (!content.ends_with(turn.after()) || tags_.compare(end, 3, "'}}") != 0) continue;
      content.resize(content.size() - turn.after().size());
      std::ranges::replace(content, kInnerQuote, '\'');
      return content;
    }
    return std::nullopt;
  }

 private:
  static constexpr char kInnerQuote = '\1';  // Stands for an apostrophe inside a literal.
  static constexpr std::string_view kSpaces = " \t\r\n";

  // A statement writes nothing itself, but may change the messages or skip what others write.
  bool HasOnlyStatementsOf(const ChatTemplateRule& rule) const {
    std::string listed;
    for (const std::string& marker : rule.marker()) listed += marker;
    for (const auto* list : {&rule.statement(), &BuiltInChatFormats().statement()}) {
      for (const std::string& statement : *list) listed += fmt::format("{{% {} %}}", statement);
    }
    const std::vector<std::string> allowed = CanonicalTemplate(listed).statements_;
    return std::ranges::all_of(statements_, [&](std::string_view statement) {
      return std::ranges::any_of(allowed, [&](std::string_view form) {
        return form.ends_with("...") ? statement.starts_with(form.substr(0, form.size() - 3))
                                     : statement == form;
      });
    });
  }

  void SkipSpaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
  }

  bool Take(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }

  // transformers turns on Jinja's lstrip_blocks, so the indentation of a statement is no text.
  void ReadText() {
    size_t end = 0;
    while (end < rest_.size() &&
           !(rest_[end] == '{' && end + 1 < rest_.size() &&
             std::string_view("{%#").find(rest_[end + 1]) != std::string_view::npos))
      ++end;
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end);
    std::erase(text, '\r');
    if (rest_.size() > 2 && rest_[2] == '-') {
      text.resize(text.find_last_not_of(kSpaces) + 1);
    } else if (rest_.size() > 1 && rest_[1] != '{') {
      const size_t kept = text.find_last_not_of(" \t") + 1;
      if (kept == 0 ? starts_line_ : text[kept - 1] == '\n') text.resize(kept);
    }
    if (text.empty()) return;
    std::ranges::replace(text, '\'', kInnerQuote);
    tags_ += "{{'" + text + "'}}";
    ++outputs_;
  }

  void ReadTag() {
    const char kind = rest_[1];
    const std::string closing = {kind == '{' ? '}' : kind, '}'};
    rest_.remove_prefix(2);
    Take("-");
    std::string body;
    while (!Take(closing)) {
      if (rest_.empty()) {
        is_readable_ = false;
        return;
      }
      const char next = rest_[0];
      rest_.remove_prefix(1);
      if (kind != '#' && (next == '\'' || next == '"')) {
        AppendLiteral(next, body);
      } else if (kSpaces.find(next) == std::string_view::npos) {
        body += next;
      }
    }
    // transformers also turns on trim_blocks, which drops the line break after a statement.
    starts_line_ = kind != '{' && (Take("\n") || Take("\r\n"));
    if (body.ends_with('-')) {
      body.pop_back();
      SkipSpaces();
    }
    if (kind == '#' || (kind == '%' && (body == "generation" || body == "endgeneration"))) return;
    const bool raises = kind == '{' && body.starts_with("raise_exception(");
    if (kind == '{' && !raises) ++outputs_;
    // A condition that only raises an error leads to no text at all.
    if (raises && tags_.ends_with("%}") && statements_.back().starts_with("if"))
      statements_.pop_back();
    if (kind == '%') statements_.push_back(body);
    tags_ += fmt::format("{{{}{}{}", kind, body, closing);
  }

  void AppendLiteral(char quote, std::string& body) {
    std::string literal;
    while (!rest_.empty() && !Take({&quote, 1})) {
      const bool is_escaped = rest_.size() > 1 && Take("\\");
      const char next = rest_[0];
      rest_.remove_prefix(1);
      // Other escapes, such as those of code points, are rare enough to leave to the user.
      if (is_escaped && std::string_view("n'\"\\").find(next) == std::string_view::npos)
        is_readable_ = false;
      if (next != '\r')
        literal += next == '\'' ? kInnerQuote : is_escaped && next == 'n' ? '\n' : next;
    }
    if (body.ends_with('[') && (literal == "role" || literal == "content") && Take("]")) {
      body.back() = '.';
      body += literal;
    } else if (body.ends_with("'+")) {
      body.replace(body.size() - 2, 2, literal + '\'');
    } else {
      body += '\'' + literal + '\'';
    }
  }

  std::string_view rest_;
  bool starts_line_ = true;  // Whether `rest_` starts a line.
  bool is_readable_ = true;
  std::string tags_;
  std::vector<std::string> statements_;
  int outputs_ = 0;  // The number of places that write text.
};

}  // namespace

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

std::optional<ChatFormat> RecognizeChatTemplate(std::string_view jinja) {
  const CanonicalTemplate canonical(jinja);
  for (const ChatTemplateRule& rule : BuiltInChatFormats().rule()) {
    if (!canonical.Matches(rule)) continue;
    ChatFormat format =
        *std::ranges::find(BuiltInChatFormats().format(), rule.format(), &ChatFormat::name);
    if (!rule.writes_default_system()) return format;
    if (std::optional<std::string> system = canonical.FindLiteralTurn(format.system())) {
      format.set_default_system(*std::move(system));
      return format;
    }
  }
  return std::nullopt;
}

std::string ToJinjaTemplate(const ChatFormat& format) {
  // Jinja reads JSON's strings, booleans and objects, but not its null.
  const Json options = {
      {"start", format.start()},
      {"has_system", format.has_system()},
      {"system", TurnAsJson(format.system())},
      {"user", TurnAsJson(format.user())},
      {"assistant", TurnAsJson(format.assistant())},
      {"generation_prompt",
       format.has_generation_prompt() ? format.generation_prompt() : format.assistant().before()},
      {"default_system", format.has_default_system() ? Json(format.default_system()) : Json(false)},
      {"system_preamble", format.system_preamble()},
      {"system_place", std::string(ChatFormat::SystemPlace_Name(format.system_place()))},
      {"reasoning_end", format.reasoning_end()},
      {"empty_reasoning", format.empty_reasoning()}};
  return "{%- set format = " + DumpJson(options, 4) + " %}" + kJinjaChatWriter;
}

}  // namespace paddle_lite
