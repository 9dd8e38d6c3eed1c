#include "paddle_lite/generation/answer_reader.h"

#include <gmock/gmock.h>

#include "paddle_lite/text/grammar/grammar.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;

const CallSyntax kHermesCalls{"<tool_call>\n{\"name\": \"",
                              "\", \"arguments\": ", "}\n</tool_call>",
                              "\n<tool_call>\n{\"name\": \"", ""};
const CallSyntax kLlamaCalls{"{\"name\": \"", "\", \"parameters\": ", "}", "", ""};
const CallSyntax kMistralCalls{SpellSpecialToken("[TOOL_CALLS]") + "[{\"name\": \"",
                               "\", \"arguments\": ", "}", ", {\"name\": \"", "]"};

// The model may reason, and may call the tools "get" and "get_all".
AnswerRules RulesWithTools(const CallSyntax& calls, const std::string& trigger, bool is_tag) {
  grammar::GrammarBuilder builder;
  const auto start = builder.Literal(calls.opening);
  const auto trie = std::make_shared<grammar::TokenTrie>(std::vector<std::string>{"a"});
  return {
      .reasoning = {"<think>", "</think>"},
      .calls = calls,
      .tool_names = {"get", "get_all"},
      .trigger = trigger,
      .trigger_is_tag = is_tag,
      .from_trigger = std::make_shared<grammar::Automaton>(std::move(builder).Build(start), trie)};
}

// The reasoning, the content and each call, of an answer that comes a byte at a time.
std::vector<std::string> PartsOfAnswer(const AnswerRules& rules, std::string_view answer) {
  AnswerReader reader(rules, /*is_first_token=*/true, /*random_key=*/1);
  std::string content;
  SampleDetails details;
  for (const char& byte : answer) reader.Read({&byte, 1}, /*is_last=*/false, content, details);
  reader.Read("", /*is_last=*/true, content, details);
  std::vector<std::string> parts = {details.reasoning, content};
  for (const ToolCall& call : details.tool_calls) parts.push_back(call.name + call.arguments);
  return parts;
}

TEST(AnswerReaderTest, ReasoningIsReadOnlyAtTheStart) {
  AnswerRules rules{.reasoning = {"<think>", "</think>"}};
  EXPECT_THAT(PartsOfAnswer(rules, "<think>\na </b>\n</think>\n\n c "),
              ElementsAre("a </b>", " c "));
  EXPECT_THAT(PartsOfAnswer(rules, " a <think>b</think>"), ElementsAre("", " a <think>b</think>"));
  EXPECT_THAT(PartsOfAnswer(rules, "<thin"), ElementsAre("", "<thin"));
  EXPECT_THAT(PartsOfAnswer(rules, "<think>cut </th"), ElementsAre("cut </th", ""));
  rules.reasoning.is_opened_by_prompt = true;
  EXPECT_THAT(PartsOfAnswer(rules, "a</think>b"), ElementsAre("a", "b"));
}

TEST(AnswerReaderTest, ReadsTheCallsOfQwenAndHermes) {
  const AnswerRules rules = RulesWithTools(kHermesCalls, "<tool_call>", true);
  EXPECT_THAT(PartsOfAnswer(rules, R"(<think>Use <tool_call>.</think>I <tool> look.
<tool_call>
{"name": "get", "arguments": {"a": "}\"</tool_call>\\", "b": {}}}
</tool_call>
<tool_call>
{"name": "get_all", "arguments": {}}
</tool_call>)"),
              ElementsAre("Use <tool_call>.", "I <tool> look.",
                          R"(get{"a": "}\"</tool_call>\\", "b": {}})", "get_all{}"));
  EXPECT_THAT(PartsOfAnswer(rules, "Cut.\n<tool_call>\n{\"na"), ElementsAre("", "Cut."));
  EXPECT_THAT(PartsOfAnswer(rules, "No call. \n<tool"), ElementsAre("", "No call. \n<tool"));
}

TEST(AnswerReaderTest, ReadsTheCallsOfLlamaOnlyAtTheStart) {
  const AnswerRules rules = RulesWithTools(kLlamaCalls, "{\"name\"", false);
  const std::string call = R"({"name": "get", "parameters": {"a": 1}})";
  EXPECT_THAT(PartsOfAnswer(rules, call), ElementsAre("", "", R"(get{"a": 1})"));
  EXPECT_THAT(PartsOfAnswer(rules, "Say " + call), ElementsAre("", "Say " + call));
}

TEST(AnswerReaderTest, ReadsTheCallsOfMistralOnlyAfterItsSpecialToken) {
  const std::string mark = SpellSpecialToken("[TOOL_CALLS]");
  const AnswerRules rules = RulesWithTools(kMistralCalls, mark, true);
  const std::string calls =
      R"([{"name": "get", "arguments": {}}, {"name": "get", "arguments": {"a": []}}])";
  EXPECT_THAT(PartsOfAnswer(rules, mark + calls), ElementsAre("", "", "get{}", R"(get{"a": []})"));
  EXPECT_THAT(PartsOfAnswer(rules, "[TOOL_CALLS]" + calls),
              ElementsAre("", "[TOOL_CALLS]" + calls));
}

}  // namespace
}  // namespace paddle_lite
