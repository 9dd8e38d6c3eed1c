#include <random>

#include "base/json.h"
#include "paddle_lite/text/answer_syntax.h"
#include "tests/paddle_lite/text/grammar/grammar_test.h"

namespace paddle_lite::grammar {
namespace {

std::vector<int32_t> IdsInMask(Matcher& matcher, int32_t count) {
  const std::span<const uint64_t> mask = matcher.Mask();
  std::vector<int32_t> ids;
  for (int32_t id = 0; id < count; ++id) {
    if ((mask[id / 64] >> id % 64 & 1) != 0) ids.push_back(id);
  }
  return ids;
}

// Draws tokens from the masks, and compares each mask with trying all tokens one by one.
void WalkAtRandom(Matcher matcher, std::mt19937& random) {
  const TokenTrie& trie = *TestTrie();
  std::string text;
  for (int step = 0; step < 20; ++step) {
    const std::vector<int32_t> allowed = IdsInMask(matcher, trie.size());
    std::vector<int32_t> accepted;
    for (int32_t id = 0; id < trie.size(); ++id) {
      if (Matcher(matcher).Accept(id)) accepted.push_back(id);
    }
    ASSERT_EQ(allowed, accepted) << text;
    ASSERT_TRUE(matcher.CanEnd() ? IsJson(text) : !allowed.empty()) << text;
    if (allowed.empty()) return;
    // The long tokens have the lowest ids, and are what ends strings and repeats values.
    const int32_t id = allowed[random() % (1 + random() % (1 + random() % allowed.size()))];
    ASSERT_TRUE(matcher.Accept(id));
    text += trie.BytesOf(id, /*is_first=*/false);
  }
}

TEST(MatcherTest, MasksHaveExactlyTheAcceptedTokensAndLeadToNoDeadEnd) {
  std::mt19937 random(1);
  for (
      const char* schema :
      {"{}", R"({"type": "string", "minLength": 2, "maxLength": 5})",
       R"({"type": "string", "maxLength": 25})",
       R"({"type": "string", "pattern": "^[a-z]+ [A-Zé].*b$", "maxLength": 9})",
       R"({"type": "number", "exclusiveMinimum": -12.5, "maximum": 0.125})",
       R"({"type": "array", "uniqueItems": true, "items": {"type": "string", "maxLength": 2}})",
       R"({"type": "array", "uniqueItems": true, "minItems": 4, "items": {"enum": [1, 12, "a", "ab", [1]]}})",
       R"({"type": "object", "minProperties": 3, "propertyNames": {"pattern": "^[ab]{1,2}$"}, "additionalProperties": {"const": 1}})",
       R"({"type": "object", "properties": {"ab": {"type": "boolean"}, "a": {"$ref": "#"}}})"}) {
    SCOPED_TRACE(schema);
    const Matcher start = SchemaMatcher(schema);
    for (int walk = 0; walk < 4; ++walk) WalkAtRandom(start, random);
  }
}

TEST(MatcherTest, MatchersOutliveAFullCache) {
  Matcher matcher = SchemaMatcher(R"({"items": {"uniqueItems": true}})", false, /*cache_bytes=*/0);
  ASSERT_TRUE(matcher.AcceptBytes(R"([["ab",[1)"));
  Matcher copy = matcher;
  EXPECT_TRUE(matcher.AcceptBytes(R"(],"a)"));
  EXPECT_FALSE(matcher.AcceptBytes("b\""));
  EXPECT_TRUE(copy.AcceptBytes("]]]"));
  EXPECT_TRUE(copy.CanEnd());
  EXPECT_TRUE(matcher.AcceptBytes("\"]]"));
}

TEST(MatcherTest, AmbiguityAtEachLevelDoesNotMultiply) {
  Matcher matcher =
      SchemaMatcher(R"({"type": "array", "anyOf": [{"items": {"$ref": "#"}, "maxItems": 1},
                                      {"items": {"$ref": "#"}, "minItems": 3}]})",
                    false, /*cache_bytes=*/0);
  ASSERT_TRUE(matcher.AcceptBytes(std::string(200, '[') + "]]"));
  ExpectTexts(matcher, {std::string(198, ']'), ",[],[]" + std::string(198, ']')},
              {",[]" + std::string(198, ']')});
}

TEST(MatcherTest, ForcedBytesEndAtTheFirstChoice) {
  Matcher matcher = SchemaMatcher(
      R"({"type": "object", "properties": {"size": {"enum": ["small", "smart"]}}, "required": ["size"]})",
      /*closes_objects=*/true);
  EXPECT_EQ(matcher.ForcedBytes(3), "{\"s");
  EXPECT_EQ(matcher.ForcedBytes(99), "{\"size\":");
  ASSERT_TRUE(matcher.AcceptBytes("{\"size\": "));
  EXPECT_EQ(matcher.ForcedBytes(99), "\"sma");
  ASSERT_TRUE(matcher.AcceptBytes("\"smar"));
  EXPECT_EQ(matcher.ForcedBytes(99), "t\"}");
  EXPECT_EQ(RegexMatcher("(ab)?").ForcedBytes(99), "");
}

TEST(MatcherTest, RulesCombine) {
  GrammarBuilder builder;
  const auto word = builder.AnyOf({builder.Literal("a"), builder.Literal("ab"),
                                   builder.Regex("\\d+"), builder.JsonSchema("false")});
  const auto rule = builder.Sequence({builder.Optional(builder.Literal("\xFF")),
                                      builder.ZeroOrMore(builder.Optional(word)),
                                      builder.JsonObjectSchema("{}"), builder.Sequence({})});
  ExpectTexts(StartMatcher(std::move(builder), rule), {"{}", "\xFF{}", "ab12a{}"},
              {"b{}", "a", "a[]"});
}

TEST(MatcherTest, TheFirstTokenMayLoseItsSpaceAndOnlyALiteralAllowsASpecialOne) {
  const std::string call = SpellSpecialToken("<call>");
  const auto trie = std::make_shared<const TokenTrie>(Texts{"", call, " ", " a", "a", " b"},
                                                      Texts{"", call, "", "a", "a", "b"});
  GrammarBuilder builder;
  const auto rule = builder.Sequence({builder.Literal(call), builder.Regex("a.*")});
  Matcher matcher(std::make_shared<Automaton>(std::move(builder).Build(rule), trie), true);
  ASSERT_TRUE(matcher.Accept(1));
  EXPECT_THAT(IdsInMask(matcher, 6), testing::ElementsAre(2, 3, 4));
  ASSERT_TRUE(matcher.Accept(2));
  EXPECT_THAT(IdsInMask(matcher, 6), testing::ElementsAre(4));
  for (const int32_t id : {-1, 0, 3, 6}) EXPECT_FALSE(matcher.Accept(id));
  ASSERT_TRUE(matcher.Accept(4));
  EXPECT_THAT(IdsInMask(matcher, 6), testing::ElementsAre(2, 3, 4, 5));
}

}  // namespace
}  // namespace paddle_lite::grammar
