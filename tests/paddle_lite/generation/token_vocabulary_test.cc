#include "paddle_lite/generation/token_vocabulary.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/answer_syntax.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

TEST(TokenVocabularyTest, TokensAddUpToTheDecodedText) {
  nlohmann::json without_decoder = TinyBertTokenizer();
  without_decoder.erase("decoder");
  std::mt19937 random(1);
  for (const nlohmann::json& spec : {TinyBertTokenizer(), TinyGpt2Tokenizer(), TinyLlamaTokenizer(),
                                     TinyUnigramTokenizer(), without_decoder}) {
    const Tokenizer tokenizer(spec.dump());
    const auto trie = MakeTokenTrie(tokenizer, tokenizer.id_count(), {});
    int compared = 0;
    for (int trial = 0; trial < 300; ++trial) {
      TextStream stream(tokenizer, {});
      std::string decoded;
      std::string spelled;
      for (int count = 0; count < 3;) {
        const auto id = static_cast<int32_t>(random() % trie->size());
        if (tokenizer.IsSpecial(id) || trie->BytesOf(id, /*is_first=*/false).empty()) continue;
        stream.Append(id, decoded);
        spelled += trie->BytesOf(id, /*is_first=*/count++ == 0);
      }
      if (!IsValidUtf8(spelled)) continue;
      EXPECT_EQ(spelled, decoded);
      ++compared;
    }
    EXPECT_GT(compared, 20);
  }
}

TEST(TokenVocabularyTest, OnlyASpecialTokenCanSpellItsName) {
  const Tokenizer tokenizer(TinyGpt2Tokenizer().dump());
  const auto trie = MakeTokenTrie(tokenizer, tokenizer.id_count() + 1, std::array{1});
  EXPECT_EQ(trie->BytesOf(0, /*is_first=*/false), SpellSpecialToken("<s>"));
  for (const int32_t never : {1, *tokenizer.IdOf("ÿ"), tokenizer.id_count()})
    EXPECT_EQ(trie->BytesOf(never, /*is_first=*/true), "");
}

TEST(TokenVocabularyTest, RefusesADecoderThatRewritesJoinedTokens) {
  nlohmann::json spec = TinyLlamaTokenizer();
  spec["decoder"]["decoders"].push_back(spec["decoder"]["decoders"][0]);
  EXPECT_THAT([&] { MakeTokenTrie(Tokenizer(spec.dump()), 8, {}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("Replace step rewrites tokens")));
}

}  // namespace
}  // namespace paddle_lite
