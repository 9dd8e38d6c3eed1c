#include <gmock/gmock.h>

#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;

std::vector<std::string> TokensOf(std::string_view text, const TextConfig& config = {},
                                  WordRules rules = kLatestWordRules) {
  std::vector<std::string> tokens;
  ForEachToken(text, config, rules, [&](std::string_view token) { tokens.emplace_back(token); });
  return tokens;
}

TEST(TokenizerTest, SplitsUnicodeWordsAndFoldsTheirCase) {
  EXPECT_THAT(TokensOf("Don\u2019t PAY\u00a0£5, Straße! 'x'"),
              ElementsAre("don't", "pay", "£", "5", ",", "strasse", "!", "'", "x", "'"));
  EXPECT_THAT(TokensOf("Cafe\u0301 CAFÉ Привет 東京a"),
              ElementsAre("café", "café", "привет", "東", "京", "a"));
  EXPECT_THAT(TokensOf(" \t\r\n"), testing::IsEmpty());

  TextConfig config;
  config.set_fold_case(false);
  config.set_punctuation(false);
  EXPECT_THAT(TokensOf("Well-done, Ann!", config), ElementsAre("Well", "done", "Ann"));
}

TEST(TokenizerTest, InvisibleCharactersNeitherSplitWordsNorAreWords) {
  EXPECT_THAT(TokensOf("hy\u00adphen \u200eleft a\u2060b \u2764\ufe0f one\u200btwo"),
              ElementsAre("hyphen", "left", "ab", "\u2764", "one", "two"));
  EXPECT_THAT(TokensOf("کتاب\u200cها"), ElementsAre("کتابها"));
  TextConfig cased;
  cased.set_fold_case(false);
  EXPECT_THAT(TokensOf("Cafe\u0301 Col\u00b7legi", cased),
              ElementsAre("Caf\u00e9", "Col\u00b7legi"));
}

TEST(TokenizerTest, ScriptsWithoutSpacesAreCutIntoCharactersWithTheirMarks) {
  EXPECT_THAT(TokensOf("กินข้าว๑๒ok"), ElementsAre("กิ", "น", "ข้", "า", "ว", "๑๒ok"));
  EXPECT_THAT(TokensOf("ລາວ ខ្មែរ"), ElementsAre("ລ", "າ", "ວ", "ខ្", "មែ", "រ"));
  EXPECT_THAT(TokensOf("コピーok"), ElementsAre("コ", "ピ", "ー", "ok"));
  EXPECT_THAT(TokensOf("हिन्दी 한국어"), ElementsAre("हिन्दी", "한국어"));
}

TEST(TokenizerTest, Version1OfTheRulesNeverChanges) {
  EXPECT_THAT(TokensOf("hy\u00adphen กินข้าว コピーok it's''x", {}, WordRules::kVersion1),
              ElementsAre("hy", "phen", "กินข้าว", "コ", "ピ", "ーok", "it's", "'", "'", "x"));
}

TEST(TokenizerTest, ALanguageModelsWordsKeepTheirJoiners) {
  TokensConfig config;
  config.set_unit(TokensConfig::WORDS);
  std::vector<std::string> tokens;
  std::string_view text = "\u200c کتاب\u200cها hy\u00adphen it\u2019s กิน";
  for (std::string_view token; !(token = TakeToken(text, config.unit(), kLatestWordRules)).empty();)
    tokens.emplace_back(NormalizeToken(token, config, kLatestWordRules));
  EXPECT_THAT(tokens, ElementsAre("کتاب\u200cها", "hyphen", "it\u2019s", "กิ", "น"));
  EXPECT_FALSE(NeedsSpaceBetween("กิ", "น", kLatestWordRules));
}

TEST(TokenizerTest, GivesRunsOfWordsAndOfCharacters) {
  TextConfig config;
  config.set_word_ngrams(3);
  EXPECT_THAT(TokensOf("a b c", config), ElementsAre("a", "a b", "a b c", "b", "b c", "c"));

  config.set_min_char_ngram(2);
  config.set_max_char_ngram(3);
  EXPECT_THAT(TokensOf("éa", config), ElementsAre("éa", " <é", " <éa", " éa", " éa>", " a>"));
}

TEST(VocabularyTest, KeepsTheCommonestAndSurvivesAFile) {
  Vocabulary vocabulary;
  for (const char* word : {"c", "b", "", "a", "b", "rare", "a", "c", "c", ""})
    vocabulary.Count(word, 100);
  vocabulary.KeepCommonest(2, 3);
  const Vocabulary loaded(vocabulary.ToTensor());
  ASSERT_EQ(loaded.size(), 3);
  EXPECT_THAT((std::vector{loaded[0], loaded[1], loaded[2]}), ElementsAre("c", "", "a"));
  EXPECT_EQ(loaded.Find("a"), 2);
  EXPECT_EQ(loaded.Find("b"), Vocabulary::kUnknown);
}

TEST(VocabularyTest, ForgetsRareWordsToStayWithinItsMemory) {
  Vocabulary vocabulary;
  for (int i = 0; i < 250'000; ++i)
    vocabulary.Count(i % 1000 == 0 ? "common" : std::to_string(i), 10);
  EXPECT_LE(vocabulary.size(), 100'000);
  vocabulary.KeepCommonest(250, 10);
  EXPECT_EQ(vocabulary.size(), 1);
  EXPECT_EQ(vocabulary[0], "common");
}

TEST(VocabularyTest, TheHashThatSavedModelsDependOnNeverChanges) {
  EXPECT_EQ(HashWord(""), 0x2d06800538d394c2);  // XXH3's published value.
}

}  // namespace
}  // namespace paddle_lite
