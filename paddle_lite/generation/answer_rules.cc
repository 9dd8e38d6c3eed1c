#include "paddle_lite/generation/answer_rules.h"

#include <algorithm>
#include <functional>

#include "base/check.h"
#include "base/json.h"
#include "base/suggestion.h"
#include "paddle_lite/generation/token_vocabulary.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/text/grammar/grammar.h"
#include "paddle_lite/text/tools.h"

namespace paddle_lite {
namespace {

using grammar::GrammarBuilder;

constexpr size_t kKeptRules = 8;
constexpr size_t kMostPropertyNames = 128;

bool HasSchema(const schema::GenerateRequest& options) {
  return !options.json_schema().empty() && options.json_schema() != "false";
}

bool MayCallTools(const schema::GenerateRequest& options) {
  return !options.tools().empty() && options.tool_choice() != "none";
}

// The tools that `tool_choice` leaves.
std::vector<Tool> CallableTools(const schema::GenerateRequest& options) {
  std::vector<Tool> tools;
  if (MayCallTools(options))
    tools = ForOption("tools", [&] { return ParseTools(options.tools()); });
  const std::string& choice = options.tool_choice();
  if (choice == "auto" || choice == "none") return tools;
  return ForOption("tool_choice", [&] {
    Require(!tools.empty(), "{:.100} needs `tools`, but there are none", JsonString(choice));
    if (choice == "required") return tools;
    std::vector<std::string> names = {"auto", "required", "none"};
    for (const Tool& tool : tools) {
      if (tool.name == choice) return std::vector{tool};
      names.push_back(tool.name);
    }
    Fail("expected auto, required, none or the name of a tool, got {:.100}{}", JsonString(choice),
         Suggest(choice, names));
  });
}

// The model's own ids would cost steps and are never used, so every call has the same.
void FillInCallIds(CallSyntax& calls) {
  for (std::string* text : {&calls.opening, &calls.after_name, &calls.after_arguments,
                            &calls.separator, &calls.closing}) {
    for (size_t at = 0; (at = text->find(CallSyntax::kCallId, at)) != std::string::npos;)
      text->replace(at, 1, "a1B2c3D4e");
  }
}

void FindTrigger(AnswerRules& rules) {
  std::string& opening = rules.calls.opening;
  opening.erase(0, opening.find_first_not_of(" \n"));
  Require(!opening.empty(), "the chat template writes tool calls with no mark before them");
  const char first = opening.front();
  const size_t tag_end = first == '\xFF' ? opening.find('\xFF', 1)
                         : first == '<'  ? opening.find('>')
                                         : std::string::npos;
  rules.trigger_is_tag = tag_end != std::string::npos;
  rules.trigger = opening.substr(0, rules.trigger_is_tag ? tag_end + 1 : opening.rfind(':'));
}

GrammarBuilder::Rule CallsRule(GrammarBuilder& builder, const CallSyntax& syntax,
                               const std::vector<Tool>& tools, bool may_repeat) {
  std::vector<GrammarBuilder::Rule> each;
  for (const Tool& tool : tools) {
    const auto arguments = AtPlace(JsonString(tool.name), [&] {
      return builder.JsonObjectSchema(
          tool.parameters.empty() ? R"({"additionalProperties": false})" : tool.parameters,
          /*closes_objects=*/true);
    });
    each.push_back(builder.Sequence({builder.Literal(tool.name + syntax.after_name), arguments,
                                     builder.Literal(syntax.after_arguments)}));
  }
  const auto call = builder.AnyOf(std::move(each));
  std::vector<GrammarBuilder::Rule> parts = {builder.Literal(syntax.opening), call};
  if (may_repeat && !syntax.separator.empty())
    parts.push_back(
        builder.ZeroOrMore(builder.Sequence({builder.Literal(syntax.separator), call})));
  parts.push_back(builder.Literal(syntax.closing));
  // A line break after a call need not lead to another.
  if (parts.size() > 3 && syntax.closing.empty() && syntax.separator.starts_with('\n'))
    parts.push_back(builder.Optional(builder.Literal("\n")));
  return builder.Sequence(std::move(parts));
}

const char* NameOfConstraint(const schema::GenerateRequest& options) {
  return HasSchema(options) ? "json_schema" : options.has_regex() ? "regex" : "choices";
}

GrammarBuilder::Rule TextRule(GrammarBuilder& builder, const schema::GenerateRequest& options) {
  Require(HasSchema(options) + options.has_regex() + !options.choices().empty() == 1,
          "expected only one of json_schema, regex and choices");
  if (HasSchema(options)) return builder.JsonSchema(options.json_schema(), /*closes_objects=*/true);
  if (options.has_regex()) return builder.Regex(options.regex());
  std::vector<GrammarBuilder::Rule> choices;
  for (const std::string& choice : options.choices()) choices.push_back(builder.Literal(choice));
  return builder.AnyOf(std::move(choices));
}

// The schema has been compiled, so it is valid JSON of a limited depth.
void CollectPropertyNames(std::string_view json, std::vector<std::string>& names,
                          bool keys_are_names = false) {
  json = Trim(json);
  if (json.starts_with('[')) {
    for (const std::string_view item : ItemsAsWritten(json)) CollectPropertyNames(item, names);
  } else if (json.starts_with('{')) {
    for (const auto& [key, value] : MembersAsWritten(json)) {
      if (names.size() == kMostPropertyNames) return;
      if (keys_are_names) names.push_back(key);
      CollectPropertyNames(value, names, !keys_are_names && key == "properties");
    }
  }
}

}  // namespace

bool HasConstraint(const schema::GenerateRequest& options) {
  return HasSchema(options) || options.has_regex() || !options.choices().empty();
}

bool AnswerRules::IsMark(const std::string& spelled_token) const {
  return (reasoning.opening + reasoning.closing + trigger).find(spelled_token) != std::string::npos;
}

AnswerRules AnswerRulesCache::Make(const schema::GenerateRequest& options,
                                   ReasoningSyntax reasoning) {
  AnswerRules rules{.reasoning = std::move(reasoning)};
  const std::vector<Tool> tools = CallableTools(options);
  if (tools.empty() && !HasConstraint(options)) return rules;
  const bool must_call = !tools.empty() && options.tool_choice() != "auto";
  const bool limits_text = HasConstraint(options) && !must_call;
  const char* option = limits_text ? NameOfConstraint(options) : "tools";
  if (!trie_) trie_ = ForOption(option, [&] { return MakeTokenTrie(codec_, end_ids_); });
  rules.trie = trie_;
  if (!tools.empty()) {
    rules.calls = ForOption("tools", [&] { return codec_.subwords()->call_syntax(); });
    FillInCallIds(rules.calls);
    FindTrigger(rules);
  }

  const bool may_repeat =
      options.parallel_tool_calls() && (!must_call || options.tool_choice() == "required");
  // `frame` puts the answer's rule among what may come before it.
  const auto compile = [&](const auto& frame, bool only_calls = false) {
    GrammarBuilder builder;
    std::vector<GrammarBuilder::Rule> answers;
    if (limits_text && !only_calls)
      answers.push_back(ForOption(option, [&] { return TextRule(builder, options); }));
    if (!tools.empty()) {
      answers.push_back(
          ForOption("tools", [&] { return CallsRule(builder, rules.calls, tools, may_repeat); }));
    }
    const GrammarBuilder::Rule start = frame(builder, builder.AnyOf(std::move(answers)));
    return std::make_shared<grammar::Automaton>(
        ForOption(option, [&] { return std::move(builder).Build(start); }), trie_);
  };
  const auto alone = [](GrammarBuilder&, GrammarBuilder::Rule answer) { return answer; };
  if (!tools.empty() && !must_call) rules.from_trigger = compile(alone, /*only_calls=*/true);
  const bool limits_answer = limits_text || must_call;
  if (limits_answer && rules.reasoning.closing.empty()) {
    rules.at_start = compile(alone);
  } else if (limits_answer) {
    rules.after_reasoning = compile([](GrammarBuilder& builder, GrammarBuilder::Rule answer) {
      return builder.Sequence({builder.Regex("\n{0,2}"), answer});
    });
    // If the answer may itself start with a line break, only a fixed number tells them apart.
    if (grammar::Matcher(rules.after_reasoning, /*is_first_token=*/false).AcceptBytes("\n\n\n")) {
      rules.after_reasoning = compile([](GrammarBuilder& builder, GrammarBuilder::Rule answer) {
        return builder.Sequence({builder.Literal("\n\n"), answer});
      });
    }
    if (!rules.reasoning.is_opened_by_prompt) {
      rules.at_start = compile([&](GrammarBuilder& builder, GrammarBuilder::Rule answer) {
        return builder.AnyOf({builder.Literal(rules.reasoning.opening), answer});
      });
    }
  }

  if (limits_text) CollectPropertyNames(options.json_schema(), rules.property_names);
  for (const Tool& tool : tools) {
    rules.tool_names.push_back(tool.name);
    CollectPropertyNames(tool.parameters, rules.property_names);
  }
  return rules;
}

std::shared_ptr<const AnswerRules> AnswerRulesCache::RulesFor(
    const schema::GenerateRequest& options, std::span<const int32_t> prompt) {
  ReasoningSyntax reasoning;
  if (IsChat(options)) reasoning = codec_.subwords()->ReasoningSyntaxAfter(prompt);
  // Kept rules start sooner, so the cache key keeps that from telling what others have sent.
  const std::string key = DumpJson(Json::array(
      {options.cache_key(), options.json_schema(), options.has_regex(), options.regex(),
       ToVector(options.choices()), options.tools(), options.tool_choice(),
       options.parallel_tool_calls(), reasoning.closing, reasoning.is_opened_by_prompt}));
  const auto found =
      std::ranges::find_if(kept_, [&](const auto& each) { return each.first == key; });
  if (found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
  } else {
    kept_.emplace_front(key, std::make_shared<AnswerRules>(Make(options, std::move(reasoning))));
    if (kept_.size() > kKeptRules) kept_.pop_back();
  }
  return kept_.front().second;
}

}  // namespace paddle_lite
