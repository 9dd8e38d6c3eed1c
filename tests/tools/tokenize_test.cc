#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using TokenizeCommandTest = PublishedModelTest;

TEST_F(TokenizeCommandTest, EachTokenHasItsIdAndItsPlace) {
  const std::vector<TextToken> expected = Model::Load(PathOf("bert_sentences")).Tokenize("a, Cat");
  const nlohmann::json tokens =
      nlohmann::json::parse(Succeed("tokenize --model=bert_sentences --input='a, Cat'").out)
          .at("tokens");
  ASSERT_EQ(tokens.size(), expected.size());
  EXPECT_EQ(tokens[0],
            nlohmann::json({{"id", expected[0].id}, {"text", "[CLS]"}, {"special", true}}));
  EXPECT_EQ(tokens[3], nlohmann::json({{"id", expected[3].id},
                                       {"text", "Cat"},
                                       {"special", false},
                                       {"start", 3},
                                       {"stop", 6}}));
}

TEST_F(TokenizeCommandTest, ARequestCanLeaveOutTheSpecialTokens) {
  Session session(Model::Load(PathOf("bert_sentences")));
  Request request("tokenize");
  request.Set("input", R"(["cat", ""])").Set("add_special_tokens", "false");
  const nlohmann::json outputs = nlohmann::json::parse(session.Run(request).json).at("outputs");
  EXPECT_THAT(outputs.at(0).at("tokens"), testing::SizeIs(1));
  EXPECT_EQ(outputs.at(1).dump(), R"({"tokens":[]})");
}

}  // namespace
}  // namespace paddle_lite
