#include "paddle_lite/text/tokenizer_files.h"

#include <gmock/gmock.h>

#include "paddle_lite/text/tokenizer.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

class TokenizerFilesTest : public testing::Test, protected TempFolder {
 protected:
  std::string Tokens(const char* text, int32_t max_length = 0) {
    const Tokenizer tokenizer(ReadTokenizerJson(path()));
    std::string tokens;
    for (const int32_t id :
         tokenizer.EncodeIds(text, {.max_length = max_length, .special_tokens = true}))
      tokens.append(tokens.empty() ? "" : " ").append(tokenizer.TokenOf(id));
    return tokens;
  }
  std::string Fault() {
    return ErrorOf([&] { ReadTokenizerJson(path()); });
  }
};

TEST_F(TokenizerFilesTest, VocabTxtAloneIsBertsHoweverItWasSaved) {
  for (const char* file :
       {"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncafe\nCafé\n\"\n",
        "\xEF\xBB\xBF[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\n[MASK]\r\ncafe\r\nCafé\r\n\""}) {
    Write("vocab.txt", file);
    EXPECT_THAT(
        Tokenizer(ReadTokenizerJson(path())).EncodeIds("Café\" [PAD]", {.special_tokens = true}),
        testing::ElementsAre(2, 5, 7, 0, 3));
  }
  Write("tokenizer_config.json", R"({"do_lower_case": false})");
  EXPECT_EQ(Tokens("Café"), "[CLS] Café [SEP]");
  Write("added_tokens.json", R"({"covid": 8})");
  Write("special_tokens_map.json", R"({"sep_token": {"content": "<end>"}})");
  EXPECT_EQ(Tokens("covid"), "[CLS] covid <end>");
  EXPECT_EQ(Tokenizer(ReadTokenizerJson(path())).IdOf("<end>"), 9);
}

TEST_F(TokenizerFilesTest, TheConfigOverridesTheFileOfAKnownClassOnly) {
  Write("tokenizer.json", TinyBertTokenizer().dump(1));
  Write("config.json", R"({"model_type": "bert"})");
  Write("tokenizer_config.json", R"({"do_lower_case": false, "tokenize_chinese_chars": false})");
  EXPECT_EQ(Tokens("Café 東京"), "[CLS] Café [UNK] [SEP]");
  Write(
      "tokenizer_config.json",
      R"({"do_lower_case": false, "truncation_side": "left", "tokenizer_class": "PreTrainedTokenizerFast"})");
  EXPECT_EQ(Tokens("a Café 東京", 5), "[CLS] cafe 東 京 [SEP]");
}

TEST_F(TokenizerFilesTest, ByteLevelClassesBuildTheirOwnSteps) {
  Write("tokenizer.json", TinyGpt2Tokenizer().dump());
  Write("tokenizer_config.json",
        R"({"tokenizer_class": "RobertaTokenizerFast", "add_prefix_space": true,
      "added_tokens_decoder": {"2": {"content": "<mask>", "lstrip": true}}})");
  EXPECT_EQ(Tokens("a <mask>"), "<s> Ġa <mask> </s>");
  Write("tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizer"})");
  EXPECT_EQ(Tokens("a'S 12"), "a ' S Ġ 12");
  Write("config.json", R"({"model_type": "qwen2"})");
  EXPECT_EQ(Tokens("a'S 12e\u0301"), "a 'S Ġ 1 2 Ã ©");
}

TEST_F(TokenizerFilesTest, LlamaPutsASpaceOnlyBeforeTheFirstPartUnlessLegacy) {
  Write("tokenizer.json", TinyLlamaTokenizer().dump());
  Write("tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizer"})");
  EXPECT_EQ(Tokens("a</s>a"), "<s> ▁a </s> a");
  Write("tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizer", "legacy": true})");
  EXPECT_EQ(Tokens("a</s>a"), "<s> ▁a </s> ▁a");
}

TEST_F(TokenizerFilesTest, AMistralKeepsTheStepsOfItsFile) {
  Write("tokenizer.json", TinyLlamaTokenizer().dump());
  Write("tokenizer_config.json", R"({"tokenizer_class": "LlamaTokenizer"})");
  EXPECT_THAT(ReadTokenizerJson(path()), testing::Not(testing::HasSubstr("Prepend")));
  Write("config.json", R"({"model_type": "mistral"})");
  EXPECT_THAT(ReadTokenizerJson(path()), testing::HasSubstr("Prepend"));
}

TEST_F(TokenizerFilesTest, VocabJsonAndMergesTxtAreEnough) {
  Write("config.json", R"({"model_type": "gpt2"})");
  Write("vocab.json", R"({"a": 0, "t": 1, "Ġ": 2, "at": 3, "Ġat": 4, "<|endoftext|>": 5})");
  for (const char* merges :
       {"#version: 0.2\na t\nĠ at\n", "\xEF\xBB\xBF#version: 0.2\r\na t\r\nĠ at"}) {
    Write("merges.txt", merges);
    EXPECT_EQ(Tokens("tat at"), "t at Ġat");
  }
  Write("tokenizer_config.json", R"({"add_bos_token": true})");
  EXPECT_EQ(Tokens("at"), "<|endoftext|> at");
  Write("merges.txt", "a t\nat\n");
  EXPECT_THAT(Fault(), testing::HasSubstr("merges.txt:2: expected two tokens"));
}

TEST_F(TokenizerFilesTest, XlmRobertaKeepsItsCharsmap) {
  Write("tokenizer.json", TinyUnigramTokenizer().dump());
  Write("config.json", R"({"model_type": "xlm-roberta"})");
  EXPECT_EQ(Tokens("Abc"), "<s> ▁a bc </s>");
}

TEST_F(TokenizerFilesTest, FaultsNameTheFolderAndTheCause) {
  EXPECT_THAT(Fault(),
              testing::StartsWith(path().string() + ": expected a tokenizer.json or a vocab.txt"));
  Write("vocab.txt", "caf\xE9\n");
  EXPECT_THAT(Fault(), testing::HasSubstr("vocab.txt: expected UTF-8"));
  Write("tokenizer_config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  EXPECT_THAT(Fault(), testing::HasSubstr("\"BertJapaneseTokenizer\" is not supported"));
  Write("tokenizer_config.json", "{");
  EXPECT_THAT(Fault(), testing::HasSubstr("tokenizer_config.json: expected JSON"));
}

}  // namespace
}  // namespace paddle_lite
