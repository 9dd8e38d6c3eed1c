#include "paddle_lite/text/tokenizer.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <future>

#include "paddle_lite/text/bpe_learner.h"
#include "tests/math/error_of.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Applies a JSON merge patch.
json Patched(json tokenizer, const std::string& patch) {
  tokenizer.merge_patch(json::parse(patch));
  return tokenizer;
}

std::string Describe(const json& file, std::string_view first, std::string_view second,
                     const TokenizeOptions& options, bool with_offsets) {
  const Tokenizer tokenizer(file.dump());
  TokenizedText text;
  tokenizer.Encode(first, second, options, text);
  std::vector<std::string> names;
  for (const subwords::Token& token : text.tokens) {
    names.emplace_back(tokenizer.TokenOf(token.id));
    if (token.type == 1) names.back() += "/1";
    if (with_offsets) names.back() += fmt::format("@{}-{}", token.offsets.begin, token.offsets.end);
  }
  return fmt::format("{}", fmt::join(names, " "));
}

// The tokens with spaces between them, without the template's.
std::string Bare(const json& file, std::string_view text, bool special_tokens = false) {
  return Describe(file, text, "", {.special_tokens = special_tokens, .applies_template = false},
                  false);
}
std::string Offsets(const json& file, std::string_view text) {
  return Describe(file, text, "", {.applies_template = false}, true);
}
// With the template's. Those of type 1 end in "/1".
std::string Whole(const json& file, std::string_view first, std::string_view second = "",
                  const TokenizeOptions& options = {}) {
  return Describe(file, first, second, options, false);
}
std::string FaultOf(const std::string& file) {
  return ErrorOf([&] { Tokenizer(file).EncodeIds("a b"); });
}

TEST(WordPieceTest, TakesTheLongestPieceAndGivesUpOnTheWholeWord) {
  EXPECT_EQ(Bare(TinyBertTokenizer(), "aaba cafes! abx b"), "a ##ab ##a cafe ##s ! [UNK] b");
}

TEST(WordPieceTest, StripsAccentsWhenItLowerCasesUnlessTold) {
  const auto with = [](const std::string& options) {
    return Bare(Patched(TinyBertTokenizer(), R"({"normalizer": {)" + options + "}}"), "Café");
  };
  EXPECT_EQ(with(""), "cafe");
  EXPECT_EQ(with(R"("lowercase": false)"), "Café");
  EXPECT_EQ(with(R"("strip_accents": false)"), "café");
  EXPECT_EQ(with(R"("lowercase": false, "strip_accents": true)"), "Cafe");
}

TEST(WordPieceTest, IdeographsAreWordsAndControlCharactersGo) {
  EXPECT_EQ(Bare(TinyBertTokenizer(), "a東京b"), "a 東 京 b");
  EXPECT_EQ(Bare(TinyBertTokenizer(), "ca\x01\u200d\u00ad\ufffdfe\ta\u3000b\va"), "cafe a b ##a");
  // Unicode 8 lacks this mark and this punctuation.
  EXPECT_EQ(Bare(TinyBertTokenizer(), "a\u1ac0 a\u2e43 a\u2e42"), "[UNK] [UNK] a [UNK]");
}

TEST(WordPieceTest, AnOverlongWordIsOneUnknownToken) {
  EXPECT_THAT(Bare(TinyBertTokenizer(), std::string(100, 'a')), testing::StartsWith("a ##a ##a"));
  EXPECT_EQ(Bare(TinyBertTokenizer(), std::string(101, 'a')), "[UNK]");
}

TEST(BpeTest, MergesByRankWhetherGivenAsStringsOrPairs) {
  EXPECT_EQ(Bare(TinyGpt2Tokenizer(), "abc,abd,aaaaa"), "a bc , ab d , aaaa a");
  EXPECT_EQ(Bare(Patched(TinyGpt2Tokenizer(), R"({"model": {"merges": [["a", "b"], ["b", "c"]]}})"),
                 "abc"),
            "ab c");
  EXPECT_EQ(Bare(Patched(TinyGpt2Tokenizer(), R"({"model": {"ignore_merges": true}})"), "abc,abcd"),
            "abc , a bc d");
}

TEST(BpeTest, ThePatternAndTheSpaceInFrontDifferByModel) {
  const char* text = "a'S   1234";
  EXPECT_EQ(Bare(TinyGpt2Tokenizer(), text), "a ' S ĠĠ Ġ 1234");
  EXPECT_EQ(
      Bare(Patched(TinyGpt2Tokenizer(), R"({"pre_tokenizer": {"add_prefix_space": true}})"), text),
      "Ġa ' S ĠĠ Ġ 1234");
  const auto after = [&](const char* step, bool use_regex) {
    json file = TinyGpt2Tokenizer();
    file["pre_tokenizer"]["use_regex"] = use_regex;
    file["pre_tokenizer"] = {{"type", "Sequence"},
                             {"pretokenizers", {json::parse(step), file["pre_tokenizer"]}}};
    return Bare(file, text);
  };
  EXPECT_EQ(after(R"({"type": "Digits", "individual_digits": true})", true), "a ' S ĠĠ Ġ 1 2 3 4");
  EXPECT_EQ(after(R"({"type": "Split", "pattern": {"Regex": "(?i:'s)|\\p{N}{1,3}|\\s+"}})", false),
            "a 'S ĠĠ Ġ 123 4");
}

// Quadratic merging would need 10^11 steps here.
TEST(BpeTest, ALongRunOfOneCharacterIsMerged) {
  const Tokenizer tokenizer(TinyGpt2Tokenizer().dump());
  EXPECT_EQ(tokenizer.EncodeIds(std::string(400'000, 'a')),
            std::vector(100'000, *tokenizer.IdOf("aaaa")));
  EXPECT_EQ(tokenizer.EncodeIds(std::string(100'000, ' ')),
            std::vector(50'000, *tokenizer.IdOf("ĠĠ")));
}

TEST(BpeTest, FallsBackOnBytesAndThenOnOneUnknownToken) {
  EXPECT_EQ(Bare(TinyLlamaTokenizer(), "a é xyz"), "▁a ▁ <0xC3> <0xA9> ▁ <unk>");
  EXPECT_EQ(Bare(Patched(TinyLlamaTokenizer(), R"({"model": {"fuse_unk": false}})"), "xy"),
            "▁ <unk> <unk>");
}

TEST(UnigramTest, TakesTheLikeliestSegmentationAndNotTheGreedyOne) {
  EXPECT_EQ(Bare(TinyUnigramTokenizer(), "abc  ab axyzb"), "▁a bc ▁ab ▁a <unk> b");
}

TEST(UnigramTest, TheCharsmapIsNotNfkc) {
  json file = TinyUnigramTokenizer();
  file["normalizer"]["precompiled_charsmap"] =
      Charsmap({{"\u200b", " "}, {"\x01", ""}, {"ª", "a"}, {"e\u0301", "c"}});
  EXPECT_EQ(Bare(file,
                 "ﬁ\u200bª\x01"
                 "b e\u0301"),
            "▁ ﬁ ▁ab ▁ c");
  // A short grapheme cluster is replaced whole when its start matches, which loses the mark.
  EXPECT_EQ(Bare(file, "ª\u0301 ª\u0301\u0301"), "▁a ▁a <unk>");
}

TEST(TextStepsTest, GiveUnicodesNormalForms) {
  const auto normalized = [](const char* type, const char* text) {
    json file = TinyGpt2Tokenizer();
    file["normalizer"]["type"] = type;
    const Tokenizer tokenizer(file.dump());
    return tokenizer.Decode(tokenizer.EncodeIds(text));
  };
  const char* text = "ﬁ e\u0301 \u1e0b\u0323 \u1112\u1161\u11ab \uac00\u11a7";
  EXPECT_EQ(normalized("NFC", text), "ﬁ \u00e9 \u1e0d\u0307 \ud55c \uac00\u11a7");
  EXPECT_EQ(normalized("NFKC", text), "fi \u00e9 \u1e0d\u0307 \ud55c \uac00\u11a7");
  EXPECT_EQ(normalized("NFD", "ﬁ\u1e0b\u0323"), "ﬁd\u0323\u0307");
  EXPECT_EQ(normalized("NFKD", "ﬁ\ud55c"), "fi\u1112\u1161\u11ab");
  EXPECT_EQ(normalized("Lowercase", "İΟΣ"), "i\u0307οσ");
  EXPECT_EQ(normalized("Strip", "\u3000a b\n"), "a b");
  EXPECT_EQ(normalized("StripAccents", "e\u0301"), "e");
}

TEST(TextStepsTest, SplitTreatsDelimitersAsAsked) {
  const auto split = [](const char* behavior, bool invert = false) {
    json file = TinyBertTokenizer();
    file["pre_tokenizer"] = {{"type", "Split"},
                             {"pattern", {{"String", "-"}}},
                             {"behavior", behavior},
                             {"invert", invert}};
    std::string words;
    Tokenizer(file.dump()).ForEachWord("-a--b-", {}, [&](std::string_view word) {
      words.append(word).append("|");
    });
    return words;
  };
  EXPECT_EQ(split("Removed"), "a|b|");
  EXPECT_EQ(split("Removed", true), "-|-|-|-|");
  EXPECT_EQ(split("Isolated"), "-|a|-|-|b|-|");
  EXPECT_EQ(split("Contiguous"), "-|a|--|b|-|");
  EXPECT_EQ(split("MergedWithPrevious"), "-|a-|-|b-|");
  EXPECT_EQ(split("MergedWithNext"), "-a|-|-b|-|");
}

TEST(SpecialTokensTest, AUsersTextStaysTextUnlessAsked) {
  EXPECT_EQ(Bare(TinyBertTokenizer(), "a[SEP]"), "a [ sep ]");
  EXPECT_EQ(Bare(TinyBertTokenizer(), "a[SEP]", true), "a [SEP]");
  EXPECT_EQ(Bare(TinyGpt2Tokenizer(), "<s>"), "< s >");
  // These vocabularies could spell the token themselves.
  EXPECT_EQ(Bare(TinyUnigramTokenizer(), "a<s>"), "▁a < s >");
  EXPECT_EQ(Bare(TinyUnigramTokenizer(), "a<s>a", true), "▁a <s> ▁a");
  EXPECT_EQ(Bare(Patched(TinyGpt2Tokenizer(), R"({"pre_tokenizer": {"use_regex": false},
      "model": {"vocab": {"<s": 400}, "merges": ["< s", "<s >"], "ignore_merges": true}})"),
                 "<s>"),
            "< s >");
}

TEST(SpecialTokensTest, MaskSwallowsTheSpaceBeforeIt) {
  json file = TinyGpt2Tokenizer();
  EXPECT_EQ(Bare(file, "b <mask> a", true), "b Ġ <mask> Ġa");
  file["added_tokens"][2]["lstrip"] = true;
  EXPECT_EQ(Bare(file, "b  <mask> a", true), "b <mask> Ġa");
  file["added_tokens"][2]["rstrip"] = true;
  EXPECT_EQ(Bare(file, "b <mask> a", true), "b <mask> a");
}

TEST(SpecialTokensTest, TheStartTokenIsNotDoubled) {
  EXPECT_EQ(Whole(TinyLlamaTokenizer(), "a", "", {.special_tokens = true}), "<s> ▁a");
  EXPECT_EQ(Whole(TinyLlamaTokenizer(), "<s>a<s>", "", {.special_tokens = true}), "<s> ▁a <s>");
}

TEST(SpecialTokensTest, OrdinaryAddedTokensAreAlwaysFound) {
  json file = TinyBertTokenizer();
  file["added_tokens"].push_back({{"id", 19}, {"content", "CoV"}});
  file["added_tokens"].push_back({{"id", 20}, {"content", "cov-2"}, {"single_word", true}});
  EXPECT_EQ(Bare(file, "aCOVb, cov-2 cov-2b"), "a CoV b [UNK] cov-2 [UNK] [UNK] [UNK]");
  EXPECT_EQ(Tokenizer(file.dump()).id_count(), 21);
}

TEST(TemplateTest, GivesAPairItsSeparatorsAndTypes) {
  EXPECT_EQ(Whole(TinyBertTokenizer(), "a", "b"), "[CLS] a [SEP] b/1 [SEP]/1");
  EXPECT_EQ(Whole(TinyUnigramTokenizer(), "a", "ab"), "<s> ▁a </s> </s> ▁ab </s>");
  EXPECT_EQ(Whole(TinyBertTokenizer(), ""), "[CLS] [SEP]");
}

TEST(TruncationTest, IgnoresTheFilesLengthAndPadding) {
  EXPECT_EQ(Whole(TinyBertTokenizer(), "a b a b"), "[CLS] a b a b [SEP]");
  EXPECT_EQ(Whole(TinyBertTokenizer(), "a b ! b", "", {.max_length = 5}), "[CLS] a b ! [SEP]");
  EXPECT_EQ(Whole(Patched(TinyBertTokenizer(), R"({"truncation": {"direction": "Left"}})"),
                  "a b ! b", "", {.max_length = 5}),
            "[CLS] b ! b [SEP]");
  EXPECT_THAT(ErrorOf([] { Whole(TinyBertTokenizer(), "a", "b", {.max_length = 3}); }),
              HasSubstr("max_length should be above 3"));
}

TEST(TruncationTest, CutsAPairLongestFirst) {
  const auto cut = [](const char* first, const char* second) {
    return Whole(TinyBertTokenizer(), first, second, {.max_length = 6});
  };
  EXPECT_EQ(cut("a", "b b b b"), "[CLS] a [SEP] b/1 b/1 [SEP]/1");
  EXPECT_EQ(cut("a a a a", "b"), "[CLS] a a [SEP] b/1 [SEP]/1");
  EXPECT_EQ(cut("a a a a", "b b b"), "[CLS] a a [SEP] b/1 [SEP]/1");
  EXPECT_EQ(cut("a a a", "b b b"), "[CLS] a [SEP] b/1 b/1 [SEP]/1");
}

TEST(OffsetsTest, AreBytesOfTheOriginalText) {
  EXPECT_EQ(Offsets(TinyBertTokenizer(), "\x01 CAFÉS東!"), "cafe@2-7 ##s@7-8 東@8-11 !@11-12");
  EXPECT_EQ(Offsets(TinyGpt2Tokenizer(), "é a"), "Ã@0-2 ©@0-2 Ġa@2-4");
  EXPECT_EQ(
      Offsets(Patched(TinyGpt2Tokenizer(), R"({"post_processor": {"type": "ByteLevel"}})"), "b a"),
      "b@0-1 Ġa@2-3");
  EXPECT_EQ(Offsets(TinyUnigramTokenizer(), " Abc  éé"), "▁a@1-2 bc@2-4 ▁@6-8 <unk>@6-10");
}

TEST(DecodingTest, GivesTheTextBackAllAtOnceOrTokenByToken) {
  const auto expect = [](const json& file, const char* text, const std::string& decoded) {
    const Tokenizer tokenizer(file.dump());
    const std::vector<int32_t> ids = tokenizer.EncodeIds(text);
    EXPECT_EQ(tokenizer.Decode(ids), decoded);
    TextStream stream(tokenizer, {});
    std::string streamed;
    for (const int32_t id : ids) stream.Append(id, streamed);
    EXPECT_EQ(streamed, decoded);
  };
  expect(TinyBertTokenizer(), "Cafés ab !", "cafes ab!");
  expect(TinyGpt2Tokenizer(), " né  😀\n", " né  😀\n");
  expect(TinyLlamaTokenizer(), "a  éé a", "a  éé a");
  expect(TinyUnigramTokenizer(), "abc  b", "abc b");
}

TEST(DecodingTest, CopesWithAnyIds) {
  const Tokenizer tokenizer(TinyGpt2Tokenizer().dump());
  std::vector<int32_t> ids = tokenizer.EncodeIds("a😀");
  ids.back() = 0;
  ids.insert(ids.end(), {-1, 99'999});
  EXPECT_EQ(tokenizer.Decode(ids), "a\ufffd");
  EXPECT_EQ(tokenizer.Decode(ids, /*skip_special=*/false), "a\ufffd<s>");
}

TEST(TokenizerFaultsTest, WhatIsNotSupportedIsNamed) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"normalizer": {"type": "Nmt"}})",
       R"(tokenizer.json: normalizer "Nmt" is not supported)"},
      {R"({"pre_tokenizer": {"type": "UnicodeScripts"}})",
       R"(pre_tokenizer "UnicodeScripts" is not)"},
      {R"({"post_processor": {"type": "New"}})", R"(post_processor "New" is not)"},
      {R"({"decoder": {"type": "CTC"}})", R"(decoder "CTC" is not)"},
      {R"({"model": {"type": "WordLevel"}})", R"(model "WordLevel" is not)"},
      {R"({"pre_tokenizer": {"shuffle": true}})", R"("ByteLevel": the option "shuffle" is not)"},
      {R"({"model": {"dropout": 0.1}})", "dropout is not supported"},
      {R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix"},
      {R"({"extra": 1})", R"(the key "extra" is not)"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "\\w"}, "content": ""}})",
       "uses \\w"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "a*"}, "content": ""}})",
       "can match an empty text"}};
  for (const auto& [patch, message] : cases)
    EXPECT_THAT(FaultOf(Patched(TinyGpt2Tokenizer(), patch).dump()), HasSubstr(message));
}

TEST(TokenizerFaultsTest, ADamagedFileIsRefused) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"model": {"merges": ["a zz"]}})", R"(merge 1 needs the token "zz")"},
      {R"({"model": {"merges": [["a", "b", "c"]]}})", R"("merges" should be a list)"},
      {R"({"model": {"vocab": {"z": 99999999999}}})", "at most 4000000 tokens"},
      {R"({"model": {"vocab": {"z": -1}}})", R"("vocab" should be)"},
      {R"({"added_tokens": [{"id": 5, "content": "new"}]})", "which is already that of"},
      {R"({"post_processor": {"type": "BertProcessing", "cls": ["", 900], "sep": ["", 0]}})",
       "expected a token id below 270, got 900"},
      {R"({"pre_tokenizer": {"use_regex": "yes"}})",
       R"("use_regex" should be true or false, got "yes")"},
      {R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/P//fwAA"}})",
       "is damaged"}};
  for (const auto& [patch, message] : cases)
    EXPECT_THAT(FaultOf(Patched(TinyGpt2Tokenizer(), patch).dump()), HasSubstr(message));
  const std::string file = TinyLlamaTokenizer().dump();
  for (size_t size = 0; size < file.size(); size += 3)
    EXPECT_THAT(FaultOf(file.substr(0, size)), HasSubstr("JSON"));
  EXPECT_THAT(
      FaultOf(R"({"model": {"x": )" + std::string(99'999, '[') + std::string(99'999, ']') + "}}"),
      HasSubstr("nested at most"));
}

TEST(TokenizerFaultsTest, AFileCannotExhaustTimeOrMemory) {
  json file = TinyGpt2Tokenizer();
  const json tenfold = {
      {"type", "Replace"}, {"pattern", {{"String", "a"}}}, {"content", "aaaaaaaaaa"}};
  file["normalizer"] = {{"type", "Sequence"}, {"normalizers", std::vector(30, tenfold)}};
  EXPECT_THAT(FaultOf(file.dump()), HasSubstr("expands the text to over"));
  file["normalizer"] = {{"type", "Replace"}, {"pattern", {{"Regex", "(a+)+\\d"}}}, {"content", ""}};
  EXPECT_THAT(ErrorOf([&] { Bare(file, std::string(80, 'a')); }), HasSubstr("fails on this text"));
  EXPECT_THAT(ErrorOf([] { Bare(TinyGpt2Tokenizer(), "\xE2\x82"); }), HasSubstr("expected UTF-8"));
  EXPECT_THAT(ErrorOf([] { Bare(TinyGpt2Tokenizer(), std::string(17 << 20, 'a')); }),
              HasSubstr("at most 16 MiB"));
}

TEST(TokenizerThreadsTest, ThreadsShareOneTokenizer) {
  for (const json& file : {TinyBertTokenizer(), TinyGpt2Tokenizer(), TinyUnigramTokenizer()}) {
    const Tokenizer tokenizer(file.dump());
    const auto agrees = [&](const std::string& text, const std::vector<int32_t>& ids) {
      int same = 0;
      for (int i = 0; i < 500; ++i) same += tokenizer.EncodeIds(text) == ids ? 1 : 0;
      return same;
    };
    auto other =
        std::async(std::launch::async, agrees, "Café abc ab!", tokenizer.EncodeIds("Café abc ab!"));
    EXPECT_EQ(agrees("b 東京 aaaa é", tokenizer.EncodeIds("b 東京 aaaa é")), 500);
    EXPECT_EQ(other.get(), 500);
  }
}

TEST(BpeLearnerTest, MergesTheCommonestPairsFirst) {
  BpeLearner learner;
  for (const char* text : {"low", "low", "low", "lower", "LOWER", "newer", "x"})
    learner.Count(text, /*lower_case=*/true);
  // "l o" and "o w" tie at 5; the lower id wins. Then "lo w" has 5, "e r" 3 and "low er" 2.
  const json learned = json::parse(learner.Learn(1000));
  EXPECT_EQ(learned["model"]["merges"], json::parse(R"(["l o", "lo w", "e r", "low er"])"));
  EXPECT_EQ(Whole(learned, "lower newer"), "<|endoftext|> lower Ġ n e w er");
  const Tokenizer small(learner.Learn(259));
  EXPECT_EQ(small.id_count(), 259);
  EXPECT_EQ(small.Decode(small.EncodeIds("slow 東京\t😀")), "slow 東京\t😀");
}

TEST(BpeLearnerTest, ALongRunGivesTokensOfBoundedLength) {
  BpeLearner learner;
  learner.Count(std::string(128 * 300, 'a'), false);
  EXPECT_EQ(Tokenizer(learner.Learn(1000)).id_count(), 257 + 7);  // 2, 4 and so on to 128 letters.
}

}  // namespace
}  // namespace paddle_lite
