// Grammars say which texts a model may write. docs/constraints.md has what they can express.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace paddle_lite::grammar {

// It never changes once built, so any number of threads may use it.
class Grammar;

// Puts a grammar together from rules. Each call throws if its input is malformed, cannot be
// enforced, or is past the limits, which hold for all the rules of a builder together.
class GrammarBuilder {
 public:
  using Rule = uint32_t;

  GrammarBuilder();
  GrammarBuilder(GrammarBuilder&&) noexcept;
  ~GrammarBuilder();

  // Any bytes, or none.
  Rule Literal(std::string_view bytes);
  // The UTF-8 texts that an ECMA-262 expression matches from their start to their end.
  Rule Regex(std::string_view pattern);
  // The JSON values that fit a schema, with no white space before or after them. With
  // `closes_objects`, an object that has `properties` or `patternProperties` has no others, unless
  // its schema mentions them. That is for generation, so it also refuses a misspelt keyword, and a
  // schema that nothing fits.
  Rule JsonSchema(std::string_view schema_json, bool closes_objects = false);
  // The same, but only objects, as a tool's arguments are.
  Rule JsonObjectSchema(std::string_view schema_json, bool closes_objects = false);

  Rule Sequence(std::vector<Rule> parts);
  Rule AnyOf(std::vector<Rule> choices);
  Rule Optional(Rule rule);
  Rule ZeroOrMore(Rule rule);

  // Whether any text fits the rule.
  bool IsSatisfiable(Rule rule) const;
  // Throws if no text fits.
  std::shared_ptr<const Grammar> Build(Rule start) &&;

 private:
  struct Draft;

  std::unique_ptr<Draft> draft_;
};

}  // namespace paddle_lite::grammar
