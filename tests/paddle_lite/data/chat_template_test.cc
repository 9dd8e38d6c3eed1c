// What is learned from a chat template: where its answers are, and how it writes calls and
// reasoning.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "paddle_lite/text/chat_tokenizer.h"
#include "tests/math/error_of.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

using testing::FieldsAre;

// In its vocabulary, <s>, </s> and <mask> are special.
class ChatTemplateTest : public testing::Test {
 protected:
  // `answer` writes the message m of the assistant, and `opening` ends the generation prompt.
  ChatTokenizer With(
      const std::string& answer, const std::string& opening = "",
      const std::string& start = "{{ tools | map(attribute='function.name') | join }}") {
    ChatFormat format;
    format.set_named_tokens(R"({"eos_token": "</s>"})");
    format.set_jinja(start +
                     "{% for m in messages %}<s>{{ m.role[0] }}:{% if m.role == 'assistant' %}" +
                     answer +
                     "{% else %}{{ m.content | trim }}{{ m.tool_call_id }}{% endif %}{{ eos_token "
                     "}};{% endfor %}"
                     "{% if add_generation_prompt %}<s>a:" +
                     opening + "{% endif %}");
    return {tokenizer_, &format, {}, 1};
  }

  ChatTokenizer WithCalls(const std::string& before, const std::string& call,
                          const std::string& after = "") {
    return With("{{ m.content }}{% if m.tool_calls %}" + before +
                "{% for c in m.tool_calls %}{% set f = c.function %}" + call + "{% endfor %}" +
                after + "{% endif %}");
  }

  // The text, with answers in «» and special tokens in capitals.
  std::string Shown(const ChatTokens& tokens) const {
    std::string text;
    bool is_in_answer = false;
    for (size_t i = 0; i < tokens.ids.size(); ++i) {
      if (!tokens.is_answer.empty() && tokens.is_answer[i] != is_in_answer) {
        is_in_answer = !is_in_answer;
        text += is_in_answer ? "«" : "»";
      }
      const int32_t id = tokens.ids[i];
      text += id < 3 ? std::vector{"<S>", "</S>", "<MASK>"}[id] : tokenizer_.Decode({&id, 1});
    }
    return text + (is_in_answer ? "»" : "");
  }

  const std::string tools_ = R"([{"type": "function", "function": {"name": "f", "description": "d",
                                  "parameters": {"type": "object", "properties": {}}}}])";
  const std::vector<Message> calling_ = ParseMessages(R"([{"role": "user", "content": "q"},
      {"role": "assistant", "content": null, "tool_calls": [{"id": "7", "type": "function",
       "function": {"name": "f", "arguments": {"z":"</s>","y":1}}}]},
      {"role": "tool", "tool_call_id": "7", "content": "r"}, {"role": "assistant", "content": "x"}])");

 private:
  Tokenizer tokenizer_{TinyGpt2Tokenizer().dump()};
};

TEST_F(ChatTemplateTest, NoInputSpellsASpecialToken) {
  const ChatTokenizer chat =
      With("{{ m.content }}", "",
           "{{ tools[0].function.name }}{{ tools[1].function.name }}{{ a ~ b }}<{{ c }}>");
  EXPECT_EQ(Shown({chat.EncodePrompt({{{"user", " <s> "}},
                                      R"([{"name": "<s>"}, {"name": "</s>"}])",
                                      R"({"a": "</", "b": "s>", "c": "mask"})"})}),
            "<s></s></s><mask><S>u:<s></S>;<S>a:");
  EXPECT_THAT(ErrorOf([&] { chat.EncodePrompt({{{"user", "q"}}, "", R"({"messages": []})"}); }),
              testing::HasSubstr("may not set \"messages\""));
}

TEST_F(ChatTemplateTest, AnswersWithCallsAreLearned) {
  const ChatTokenizer chat = WithCalls("<mask>", "{{ f | tojson }}");
  EXPECT_EQ(Shown(chat.EncodeAnswered({calling_, tools_})),
            R"(f<S>u:q</S>;<S>a:«<MASK>{"name": "f", "arguments": {"z": "</s>", "y": 1}}</S>»;)"
            "<S>t:r7</S>;<S>a:«x</S>»");
  std::vector<Message> weighted = calling_;
  weighted[1].weight = 0;
  EXPECT_THAT(Shown(chat.EncodeAnswered({ParseMessages(MessagesToJson(weighted)), tools_})),
              testing::HasSubstr("a:<MASK>{"));
}

TEST_F(ChatTemplateTest, ATemplateWithoutToolsGetsTheBuiltInFormat) {
  const ChatTokenizer chat = With("{{ m.content }}", "", "");
  EXPECT_EQ(Shown(chat.EncodeAnswered({calling_, tools_})),
            "<S>s:You may call these tools:\n"
            R"({"name":"f","description":"d","parameters":{"type":"object","properties":{}}})"
            "\nTo call one, write:\n<tool_call>\n{\"name\": NAME, \"arguments\": "
            "{...}}\n</tool_call></S>;"
            "<S>u:q</S>;<S>a:«<tool_call>\n"
            R"({"name": "f", "arguments": {"z": "</s>", "y": 1}})"
            "\n</tool_call></S>»;<S>u:<tool_response>\nr\n</tool_response></S>;<S>a:«x</S>»");
  EXPECT_EQ(chat.call_syntax().opening, "<tool_call>\n{\"name\": \"");
}

TEST_F(ChatTemplateTest, NothingMayFollowTheArgumentsOfACall) {
  const ChatTokenizer chat = With("{{ m.content }}", "", "");
  std::vector<Message> messages = calling_;
  messages[1].tool_calls[0].arguments = {'{', '}', '\0', '"'};
  EXPECT_THAT(ErrorOf([&] { chat.EncodeAnswered({messages, tools_}); }),
              testing::HasSubstr("arguments: expected JSON"));
}

TEST_F(ChatTemplateTest, TheSyntaxOfCallsComesFromTheTemplate) {
  const std::string mask = SpellSpecialToken("<mask>");
  const std::string name = R"({"name": ")";
  const std::string arguments = R"(", "arguments": )";
  EXPECT_THAT(WithCalls("", "{{ ' ' if not loop.first }}<c>{{ f | tojson }}</c>").call_syntax(),
              FieldsAre("<c>" + name, arguments, "}</c>", " <c>" + name, ""));
  EXPECT_THAT(
      WithCalls("", "{{ raise_exception('One') if loop.index > 1 }}{{ f | tojson }}").call_syntax(),
      FieldsAre(name, arguments, "}", "", ""));
  EXPECT_THAT(WithCalls("", "<mask>{{ f.name + '<s>' + f.arguments }}").call_syntax(),
              FieldsAre(mask, SpellSpecialToken("<s>"), "", mask, ""));
  EXPECT_THAT(
      ErrorOf([&] {
        WithCalls("",
                  "<{{ f.name }}>{% for k, v in f.arguments.items() %}{{ k }}={{ v }}{% endfor %}")
            .call_syntax();
      }),
      testing::HasSubstr("--chat_format=chatml"));
}

TEST_F(ChatTemplateTest, IdsThatATemplateWouldRefuseAreReplaced) {
  const ChatTokenizer chat =
      WithCalls("<mask>[",
                "{{ raise_exception('Nine') if c.id | length != 9 }}{{ f.name }}{{ ' ' ~ "
                "f.arguments | tojson }}#{{ c.id }}{{ ',' if not loop.last }}",
                "]");
  EXPECT_THAT(chat.call_syntax(), FieldsAre(SpellSpecialToken("<mask>") + "[", " ",
                                            std::string{'#', CallSyntax::kCallId}, ",", "]"));
  const std::string text = Shown(chat.EncodeAnswered({calling_, tools_}));
  EXPECT_THAT(text, testing::HasSubstr("t:r" + text.substr(text.find('#') + 1, 9) + "</S>"));
}

TEST_F(ChatTemplateTest, TheLastAnswerFollowsThePromptOfGeneration) {
  const std::vector<Message> messages = {
      {"user", "q"}, {"assistant", "x", "r"}, {"user", "v"}, {"assistant", "y", "s"}};
  const std::string reasoned =
      "{% if loop.last %}<r>{{ m.reasoning_content }}</r>{% endif %}{{ m.content }}";
  EXPECT_EQ(Shown(With(reasoned).EncodeAnswered({messages})),
            "<S>u:q</S>;<S>a:«x</S>»;<S>u:v</S>;<S>a:«<r>s</r>y</S>»");
  EXPECT_EQ(Shown(With(reasoned, "<r> ").EncodeAnswered({messages})),
            "<S>u:q</S>;<S>a:«x</S>»;<S>u:v</S>;<S>a:<r> «s</r>y</S>»");
  EXPECT_THAT(
      Shown(With("{{ m.content.split('</think>')[-1] }}", "<think>").EncodeAnswered({messages})),
      testing::EndsWith("a:<think>«s\n</think>\n\ny</S>»"));
}

TEST_F(ChatTemplateTest, EarlierAnswersMayEndWithAnotherToken) {
  const ChatTokenizer chat =
      With("{{ m.content }}{% if not loop.last %}<mask>{% continue %}{% endif %}");
  EXPECT_EQ(Shown(chat.EncodeAnswered(
                {{{"user", "q"}, {"assistant", "x"}, {"user", "v"}, {"assistant", "y"}}})),
            "<S>u:q</S>;<S>a:«x<MASK>»<S>u:v</S>;<S>a:«y</S>»");
}

TEST_F(ChatTemplateTest, ThePromptSaysWhetherReasoningIsOpen) {
  const ChatTokenizer chat = With("<r>{{ m.thinking }}</r>{{ m.content }}", "{{ ending }}");
  const auto syntax_after = [&](const std::string& ending) {
    return chat.ReasoningSyntaxAfter(
        chat.EncodePrompt({{{"user", "<r>"}}, "", R"({"ending": ")" + ending + "\"}"}));
  };
  EXPECT_THAT(syntax_after(""), FieldsAre("<r>", "</r>", false));
  EXPECT_THAT(syntax_after("<r> "), FieldsAre("<r>", "</r>", true));
  EXPECT_THAT(syntax_after("<r></r> "), FieldsAre("", "", false));
}

TEST(ToolsTest, BothFormsKeepTheOrderOfKeys) {
  const std::vector<Tool> tools = ParseTools(
      R"([{"type": "function", "function": {"name": "a.b", "parameters": {"z": 1, "a": 2}}}, {"name": "c"}])");
  ASSERT_EQ(tools.size(), 2);
  EXPECT_EQ(tools[0].name, "a.b");
  EXPECT_EQ(tools[0].parameters, R"({"z": 1, "a": 2})");
  EXPECT_EQ(tools[1].parameters, "");
  for (const auto& [given, message] :
       {std::pair{"{}", "expected a list"},
        {R"([{"name": ""}])", "tool 1: a tool's name"},
        {R"([{"name": "a"}, {"name": "a"}])", "tool 2: an earlier tool"},
        {R"([{"type": "web_search"}])", "web_search"},
        {R"([{"name": "a", "parameters": []}])", "parameters"}}) {
    EXPECT_THAT(ErrorOf([text = given] { ParseTools(text); }), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace paddle_lite
