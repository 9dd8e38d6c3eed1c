#include "paddle_lite/text/grammar/grammar.h"

#include <string>
#include <utility>

#include "paddle_lite/text/grammar/basic_productions.h"
#include "paddle_lite/text/grammar/regex_compiler.h"
#include "paddle_lite/text/grammar/schema_compiler.h"
#include "paddle_lite/text/grammar/state_table.h"
#include "paddle_lite/text/grammar/text_production.h"

namespace paddle_lite::grammar {

struct GrammarBuilder::Draft {
  const Production& ProductionOf(Rule rule) const {
    Require(rule < grammar.productions.size(), "expected a rule of this builder, got {}", rule);
    return *grammar.productions[rule];
  }

  // Finds out which of the new rules are satisfiable, and returns `rule`. They refer only to each
  // other and to older rules, and within a schema mostly to later ones.
  Rule Settle(Rule rule) {
    const size_t first = satisfiable.size();
    satisfiable.resize(grammar.productions.size());
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t i = satisfiable.size(); i-- > first;) {
        budget.Spend(satisfiable[i] ? 1 : 20);
        if (satisfiable[i] || !grammar.productions[i]->IsSatisfiable(satisfiable)) continue;
        satisfiable[i] = has_changed = true;
      }
    }
    for (size_t i = first; i < satisfiable.size(); ++i) grammar.productions[i]->Prune(satisfiable);
    return rule;
  }

  Rule AddSchema(std::string_view json, SchemaOptions options) {
    const size_t first = grammar.productions.size();
    const Rule rule = Settle(CompileSchema(json, options, grammar, budget));
    if (options.closes_objects && !satisfiable[rule]) {
      const std::string cause = ExplainUnsatisfiable(json, options);
      Fail("no text fits the constraint{}{}", cause.empty() ? "" : ": ", cause);
    }
    StateTable table(grammar);
    for (size_t i = first; i < satisfiable.size(); ++i) {
      if (satisfiable[i]) grammar.productions[i]->Verify(table);
    }
    budget.Spend(table.budget().spent());
    return rule;
  }

  Grammar grammar;
  Satisfiable satisfiable;
  Budget budget{"the constraint is too complex: compiling it takes too many steps"};
};

GrammarBuilder::GrammarBuilder() : draft_(std::make_unique<Draft>()) {}
GrammarBuilder::GrammarBuilder(GrammarBuilder&&) noexcept = default;
GrammarBuilder::~GrammarBuilder() = default;

GrammarBuilder::Rule GrammarBuilder::Literal(std::string_view bytes) {
  return draft_->Settle(draft_->grammar.Add<LiteralsProduction>(std::vector{std::string(bytes)}));
}

GrammarBuilder::Rule GrammarBuilder::Regex(std::string_view pattern) {
  Budget& budget = draft_->budget;
  return draft_->Settle(draft_->grammar.Add<TextProduction>(
      CompileRegex(pattern, Anchoring::kWholeText, budget), 0, kUnbounded, Quoting::kNone, budget));
}

GrammarBuilder::Rule GrammarBuilder::JsonSchema(std::string_view schema_json, bool closes_objects) {
  return draft_->AddSchema(schema_json, {.closes_objects = closes_objects});
}

GrammarBuilder::Rule GrammarBuilder::JsonObjectSchema(std::string_view schema_json,
                                                      bool closes_objects) {
  return draft_->AddSchema(schema_json, {.only_objects = true, .closes_objects = closes_objects});
}

GrammarBuilder::Rule GrammarBuilder::Sequence(std::vector<Rule> parts) {
  for (const Rule part : parts) draft_->ProductionOf(part);
  return draft_->Settle(draft_->grammar.Add<SequenceProduction>(std::move(parts)));
}

// Literals are joined in one production, which reads them all at once.
GrammarBuilder::Rule GrammarBuilder::AnyOf(std::vector<Rule> choices) {
  std::vector<std::string> texts;
  std::erase_if(choices, [&](Rule choice) {
    const auto* literals = dynamic_cast<const LiteralsProduction*>(&draft_->ProductionOf(choice));
    if (literals != nullptr)
      texts.insert(texts.end(), literals->texts().begin(), literals->texts().end());
    return literals != nullptr;
  });
  choices.push_back(draft_->grammar.Add<LiteralsProduction>(std::move(texts)));
  return draft_->Settle(draft_->grammar.Add<ChoiceProduction>(std::move(choices)));
}

GrammarBuilder::Rule GrammarBuilder::Optional(Rule rule) { return AnyOf({rule, Literal("")}); }

GrammarBuilder::Rule GrammarBuilder::ZeroOrMore(Rule rule) {
  draft_->ProductionOf(rule);
  return draft_->Settle(draft_->grammar.Add<RepeatProduction>(rule));
}

bool GrammarBuilder::IsSatisfiable(Rule rule) const { return draft_->satisfiable.at(rule); }

std::shared_ptr<const Grammar> GrammarBuilder::Build(Rule start) && {
  Require(IsSatisfiable(start), "no text fits the constraint");
  draft_->grammar.start = start;
  return std::make_shared<Grammar>(std::move(draft_->grammar));
}

}  // namespace paddle_lite::grammar
