#include "tests/paddle_lite/text/grammar/grammar_test.h"

namespace paddle_lite::grammar {
namespace {

TEST(GrammarRegexTest, MatchesTheWholeText) {
  ExpectTexts(RegexMatcher("(yes|no)!{1,2}?"), {"yes!", "no!!"}, {"yes", "no!!!", " no!"});
  ExpectTexts(RegexMatcher("(a*)*b|"), {"", "aab"}, {"a"});
  ExpectTexts(RegexMatcher("a{,2}x{y}]"), {"aax{y}]", "x{y}]"}, {"aaax{y}]"});
  ExpectTexts(RegexMatcher("(?<year>\\d{4})-(?P<m>\\d\\d)"), {"2024-02"}, {"24-02"});
}

TEST(GrammarRegexTest, ClassesAreOfCharacters) {
  ExpectTexts(RegexMatcher(".{2}"), {"é😀"}, {"é", "a\n", "\xC3\xC3"});
  ExpectTexts(RegexMatcher(R"([^\s\d-][\w-]\S)"), {"é_é", "a-!"}, {"1aa", "aéa", "aa\u00A0"});
  ExpectTexts(RegexMatcher(R"(\p{Lu}\p{Letter}+\P{L})"), {"Éé東1"}, {"éa1", "Aaa"});
  ExpectTexts(RegexMatcher(R"(\x41\u00e9\u{1F600}\uD83D\uDE00\t\cJ[\b]\.)"), {"Aé😀😀\t\n\b."}, {});
  ExpectTexts(RegexMatcher("(?is)[^a]b."), {"xB\n"}, {"Abc"});
}

TEST(GrammarRegexTest, AClassMayStartWithItsClosingBracket) {
  ExpectTexts(RegexMatcher(R"(\[[^]]+\])"), {"[ab]"}, {"[]]]", "[a]]"});
  ExpectTexts(RegexMatcher("[]a]"), {"]", "a"}, {"a]"});
  ExpectTexts(RegexMatcher(R"([^]\][ab])"), {"\n]a"}, {"a"});
}

TEST(GrammarRegexTest, FlagsHoldToTheEndOfTheirGroup) {
  ExpectTexts(RegexMatcher("^a(?i)b$"), {"aB"}, {"Ab"});
  ExpectTexts(RegexMatcher("(?i:a)b((?s).)."), {"Ab\n."}, {"aB..", "ab.\n"});
}

TEST(GrammarRegexTest, AllowsOnlyValidUtf8) {
  ExpectStopsAtLastByte(RegexMatcher("[^]*"), {"\x80", "\xC0", "\xE0\x9F", "\xED\xA0", "\xF0\x8F",
                                               "\xF4\x90", "\xF5", "\xFF", "\xC3!"});
  ExpectStopsAtLastByte(RegexMatcher("é|東"), {"\xC4", "\xC3\xA8", "\xE6\x9C"});
}

TEST(GrammarRegexTest, LooksAheadAndAtWordBoundaries) {
  ExpectTexts(RegexMatcher(R"((?=.*\d)(?!.*\.\.)[a-z\d.]{3})"), {"a.1", "123"}, {"abc", "1.."});
  ExpectStopsAtLastByte(RegexMatcher(R"((?=.*\d)[a-z\d]{3})"), {"abc"});
  ExpectTexts(RegexMatcher("((?!ab).)*"), {"ba", "aa"}, {"bab"});
  ExpectTexts(RegexMatcher("((?=a)|b)*a"), {"bba"}, {"b"});
  ExpectTexts(RegexMatcher(R"(.*\bcat\B.*)"), {"a cats"}, {"a cat", "scats"});
  ExpectTexts(RegexMatcher("a?^b$c?"), {"b"}, {"ab", "bc"});
}

TEST(GrammarRegexTest, RefusesWhatItCannotEnforce) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(a", "at byte 2 of the pattern: expected )"},
      {"a)", "expected a ( before"},
      {"[a", "expected ]"},
      {"a**", "something to repeat"},
      {"a{2,1}", "the smaller count first"},
      {"[b-a]", "from low to high"},
      {"\\u{110000}", "number of a character"},
      {"\\p{Nonsense}", "unknown property"},
      {"(a)\\1", "back-reference"},
      {"(?<=a)b", "look-behind"},
      {"\xFF", "UTF-8"},
      {"a^", "no text fits"},
      {std::string(1000, '('), "nested at most 64 deep"},
      {"((a{1000}){1000}){1000}", "too complex"},
      {"[ab]*a[ab]{30}", "at most 100000 states"}};
  for (const auto& each : cases)
    EXPECT_THAT(RefusalOf([&] { RegexMatcher(each.first); }), testing::HasSubstr(each.second));
}

}  // namespace
}  // namespace paddle_lite::grammar
