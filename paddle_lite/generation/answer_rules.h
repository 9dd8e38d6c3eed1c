// What a request lets a sample write: its constraint, its tool calls and its reasoning.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/generation/text_codec.h"
#include "paddle_lite/text/answer_syntax.h"
#include "paddle_lite/text/grammar/matcher.h"

namespace paddle_lite {

// Whether the request's texts are held to a schema, a regular expression or choices.
bool HasConstraint(const schema::GenerateRequest& options);

struct AnswerRules {
  // Whether a special token is one of the marks below.
  bool IsMark(const std::string& spelled_token) const;

  ReasoningSyntax reasoning;
  CallSyntax calls;
  std::vector<std::string> tool_names;  // Those that may be called.
  // The start of `calls.opening` that turns free text into a call. One that is a tag does so
  // anywhere, and any other only at the start of the answer.
  std::string trigger;
  bool trigger_is_tag = false;

  // Each of these is null where the text is free.
  std::shared_ptr<grammar::Automaton> at_start;
  std::shared_ptr<grammar::Automaton> after_reasoning;
  std::shared_ptr<grammar::Automaton> from_trigger;  // It allows only calls.
  std::shared_ptr<const grammar::TokenTrie> trie;    // Null if all three are.
  std::vector<std::string> property_names;           // Those of the schemas, in their order.
};

// Makes requests' rules. It keeps the latest, so that a schema's masks are computed only once.
class AnswerRulesCache {
 public:
  // It views its arguments.
  AnswerRulesCache(const TextCodec& codec, std::span<const int32_t> end_ids)
      : codec_(codec), end_ids_(end_ids) {}

  // Throws a RequestError if an option cannot be enforced.
  std::shared_ptr<const AnswerRules> RulesFor(const schema::GenerateRequest& options,
                                              std::span<const int32_t> prompt);

 private:
  AnswerRules Make(const schema::GenerateRequest& options, ReasoningSyntax reasoning);

  const TextCodec& codec_;
  std::span<const int32_t> end_ids_;
  std::shared_ptr<const grammar::TokenTrie> trie_;  // It is built for the first constraint.
  std::list<std::pair<std::string, std::shared_ptr<const AnswerRules>>> kept_;  // The latest first.
};

}  // namespace paddle_lite
