// Writes a chat format that is given by its turns as a Jinja template.

#include <string>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/text/chat_template.h"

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
    {%- elif mark != "" and message.reasoning_content %}
        {{- raise_exception("the chat format has no place for reasoning_content; write it in the content") }}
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
    {%- if format.system_place != "OWN_TURN" %}
        {{- raise_exception("the chat format puts the system message into one of the user's, but there is none") }}
    {%- endif %}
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

}  // namespace

std::string ToJinjaTemplate(const ChatFormat& format) {
  Require(format.has_user() && format.has_assistant(),
          "a chat format needs `jinja`, or a `user` and an `assistant` block; only a pretrained "
          "model can take them from a `name`");
  Require(format.assistant().before().starts_with(format.generation_prompt()),
          "in a chat format, the assistant's `before` should start with the generation_prompt");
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
