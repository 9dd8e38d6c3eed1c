// JSON Schemas and regular expressions, and the texts that their masks allow.
#include <cstdlib>
#include <functional>
#include <random>

#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/grammar/matcher.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

std::shared_ptr<const grammar::TokenTrie> MakeFuzzTrie() {
  std::vector<std::string> tokens = {"ab",  " a",  "Ab",  "é",      "\",\"",
                                     "\"]", "\":", "1,1", "\\ud83d"};
  for (int byte = 0; byte < 0xFE; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  return std::make_shared<const grammar::TokenTrie>(std::move(tokens));
}

// Aborts at a dead end, if a mask and Accept disagree, or if a whole text is not well formed.
void WalkGrammar(std::shared_ptr<const grammar::Grammar> rules, std::string_view seed,
                 bool (*is_well_formed)(std::string_view)) {
  static const auto kTrie = MakeFuzzTrie();
  std::minstd_rand random(std::hash<std::string_view>()(seed));
  grammar::Matcher matcher(std::make_shared<grammar::Automaton>(std::move(rules), kTrie, 1 << 16),
                           true);
  std::string text;
  for (int step = 0; step < 30; ++step) {
    if (matcher.CanEnd() && !is_well_formed(text)) std::abort();
    const std::span<const uint64_t> mask = matcher.Mask();
    std::vector<int32_t> allowed;
    std::vector<int32_t> forbidden;
    for (int32_t id = 0; id < kTrie->size(); ++id)
      ((mask[id / 64] >> id % 64 & 1) != 0 ? allowed : forbidden).push_back(id);
    if (!forbidden.empty() && matcher.Accept(forbidden[random() % forbidden.size()])) std::abort();
    if (allowed.empty() && matcher.CanEnd()) return;
    if (allowed.empty()) std::abort();
    const int32_t id = allowed[random() % (1 + random() % allowed.size())];
    if (!matcher.Accept(id)) std::abort();
    text += kTrie->BytesOf(id, /*is_first=*/false);
  }
}

void FuzzJsonSchema(std::string_view bytes) {
  grammar::GrammarBuilder builder;
  const auto rule = builder.JsonSchema(bytes, /*closes_objects=*/bytes.size() % 2 == 1);
  WalkGrammar(std::move(builder).Build(rule), bytes, IsJson);
}

std::vector<std::string> JsonSchemaSeeds() {
  return {
      R"({"type":"object","properties":{"a":{"$ref":"#/$defs/n~0"},"b":{"$ref":"x#y"}},"required":["a","c"],"$id":"http://a/b",
          "$defs":{"n~":{"type":["integer","null"]},"x":{"$id":"x","$anchor":"y","items":{"$ref":"b"}}}})",
      R"({"type":"number","minimum":-1.5e2,"exclusiveMaximum":99.25,"multipleOf":0.5})",
      R"({"type":"number","exclusiveMinimum":1e-9,"maximum":1e19,"not":{"enum":[1,2.5]}})",
      R"({"type":"string","pattern":"^(ab)*é?$","minLength":3,"maxLength":9})",
      R"({"type":"array","uniqueItems":true,"minItems":2,"items":{"enum":[1,"a",[null],{"b":true}]}})",
      R"({"type":"array","anyOf":[{"prefixItems":[{"format":"date"}],"items":false},{"contains":{"const":1},"maxContains":2}]})",
      R"({"type":"object","patternProperties":{"^a":{}},"propertyNames":{"maxLength":2},"minProperties":2,"dependentRequired":{"a":["b"]}})",
      R"({"oneOf":[{"type":"integer"},{"maximum":2}],"if":{"required":["a"]},"then":false,"else":{"allOf":[{"maxItems":1}]}})"};
}

void FuzzRegex(std::string_view bytes) {
  grammar::GrammarBuilder builder;
  const auto rule = builder.Regex(bytes);
  WalkGrammar(std::move(builder).Build(rule), bytes, IsValidUtf8);
}

std::vector<std::string> RegexSeeds() {
  return {R"(^(?!\.)(?=.*\d)[^\s@-]{2,5}?@(?:é|\w+)\b$)", R"((?is)(?<n>a|\x41.)*\B\t)",
          R"([\u00e9-\u{1F600}]\uD83D\uDE00\p{Lu}?)"};
}

FUZZ_TARGET(json_schema, FuzzJsonSchema, JsonSchemaSeeds);
FUZZ_TARGET(regex, FuzzRegex, RegexSeeds);

}  // namespace
}  // namespace paddle_lite
