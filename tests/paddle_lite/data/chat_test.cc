// Conversations: their JSON, their text in each built-in format, and their tokens.

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/text/chat_tokenizer.h"
#include "paddle_lite/text/messages.h"
#include "tests/math/error_of.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(ChatTest, MessagesTakeAnyCaseAndPartsOfText) {
  const std::vector<Message> messages = ParseMessages(R"([{"role": "Developer", "content": " a "},
      {"role": "user", "content": [{"type": "text", "text": "b"}, {"type": "text", "text": "c"}]}])");
  EXPECT_EQ(MessagesToJson(messages),
            R"([{"content":" a ","role":"system"},{"content":"bc","role":"user"}])");
  for (const auto& [given, message] :
       {std::pair{"[]", "an empty one"},
        {R"({"role": "user"})", "expected a list"},
        {R"([{"role": "user"}])", "content"},
        {R"([{"role": "user", "content": [{"type": "image_url"}]}])", "image_url"},
        {R"([{"role": "assistant", "tool_calls": [1]}])", "tool call 1"},
        {"[{'role': 'user'}]", "messages"}}) {
    EXPECT_THAT(ErrorOf([text = given] { ParseMessages(text); }), HasSubstr(message));
  }
}

std::string Rendered(const std::string& name, const std::vector<Message>& messages,
                     bool opens_answer = true) {
  return std::string(ChatTemplate(ReadChatFormat(name))
                         .Render({.messages = messages, .opens_answer = opens_answer})
                         .view());
}

TEST(ChatTest, EachBuiltInFormatWritesItsModelsText) {
  const std::vector<Message> chat = {
      {"system", "S "}, {"user", "U"}, {"assistant", "<think>R</think>\n\nA "}, {"user", "V"}};
  EXPECT_EQ(
      Rendered("qwen3", chat),
      "<|im_start|>system\nS <|im_end|>\n<|im_start|>user\nU<|im_end|>\n<|im_start|>assistant\n"
      "A <|im_end|>\n<|im_start|>user\nV<|im_end|>\n<|im_start|>assistant\n");
  EXPECT_THAT(Rendered("qwen3", {{"user", "U"}, {"assistant", "A"}}, /*opens_answer=*/false),
              testing::EndsWith("assistant\n<think>\n\n</think>\n\nA<|im_end|>\n"));
  EXPECT_EQ(Rendered("llama3.1", {{"user", " U\n"}}),
            "{bos_token}<|start_header_id|>system<|end_header_id|>\n\nCutting Knowledge Date: "
            "December 2023\nToday Date: 26 Jul 2024\n\n<|eot_id|><|start_header_id|>user"
            "<|end_header_id|>\n\nU<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n");
  EXPECT_EQ(
      Rendered("mistral", chat),
      "{bos_token} [INST] S \n\nU [/INST] <think>R</think>\n\nA {eos_token} [INST] V [/INST]");
  EXPECT_EQ(Rendered("mistral_v0.3", chat),
            "{bos_token}[INST] U[/INST] <think>R</think>\n\nA{eos_token}[INST] S \n\nV[/INST]");
  EXPECT_EQ(Rendered("zephyr", {{"user", "U"}}), "<|user|>\nU{eos_token}\n<|assistant|>\n");
  EXPECT_THAT(ErrorOf([&] { Rendered("mistral_early", chat); }), HasSubstr("no system messages"));
}

TEST(ChatTest, OnlyTheLastAnswerKeepsItsReasoning) {
  for (const char* answer : {R"("content": "A", "reasoning_content": "\nR\n")",
                             R"("content": "<think>R</think>A", "reasoning_content": null)"}) {
    const std::vector<Message> turn = ParseMessages(fmt::format(
        R"([{{"role": "user", "content": "U"}}, {{"role": "assistant", {}}}])", answer));
    EXPECT_THAT(Rendered("qwen3", {turn[0], turn[1], turn[0], turn[1]}, /*opens_answer=*/false),
                testing::EndsWith("assistant\nA<|im_end|>\n<|im_start|>user\nU<|im_end|>\n"
                                  "<|im_start|>assistant\n<think>\nR\n</think>\n\nA<|im_end|>\n"));
  }
  const std::vector<Message> reasoned = {{"user", "U"}, {"assistant", "A", "R"}};
  EXPECT_THAT(Rendered("chatml", reasoned, false), testing::EndsWith("assistant\nA<|im_end|>\n"));
  ChatFormat without_place = ReadChatFormat("qwen3");
  without_place.clear_empty_reasoning();
  EXPECT_THAT(ErrorOf([&] {
                ChatTemplate(without_place).Render({.messages = reasoned, .opens_answer = false});
              }),
              HasSubstr("reasoning_content"));
}

// In its vocabulary, <s> is 0 and </s> is 1, and "a" and "b" merge into "ab".
class ChatTokenizerTest : public testing::Test {
 protected:
  ChatTokenizer With(const std::string& options) {
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(options, &format_));
    return {tokenizer_, options.empty() ? nullptr : &format_, {}, 1};
  }

  // The tokens with spaces between them, and those of answers in brackets.
  std::string Spelled(const ChatTokens& tokens) const {
    std::string text;
    for (size_t i = 0; i < tokens.ids.size(); ++i) {
      const std::string token(tokenizer_.TokenOf(tokens.ids[i]));
      text += (i > 0 ? " " : "") +
              (!tokens.is_answer.empty() && tokens.is_answer[i] ? "[" + token + "]" : token);
    }
    return text;
  }

 private:
  Tokenizer tokenizer_{TinyGpt2Tokenizer().dump()};
  ChatFormat format_;
};

TEST_F(ChatTokenizerTest, OnlyTheFormatSpellsSpecialTokens) {
  const ChatTokenizer chat =
      With("user { before: '<s>a' after: '></s>' } assistant { before: '<s>' }");
  EXPECT_EQ(Spelled({chat.EncodePrompt({{{"user", "b</s><s"}}})}), "<s> ab < / s > < s > </s> <s>");
}

TEST_F(ChatTokenizerTest, AnswersAndTheirEndTokensAreMarked) {
  const std::vector<Message> messages = {
      {"user", "u"}, {"assistant", "x"}, {"user", "v"}, {"assistant", "b"}};
  EXPECT_EQ(
      Spelled(With("user {} assistant { before: ':' after: '.</s>!' }").EncodeAnswered({messages})),
      "u : [x] [.] [</s>] ! v : [b] [.] [</s>]");
  // Generation will stop its prompt at "a", so that may not merge with the answer.
  EXPECT_EQ(
      Spelled(With("user {} assistant { before: 'a' after: '</s>' }").EncodeAnswered({messages})),
      "u a [x] [</s>] v a [b] [</s>]");
  EXPECT_EQ(
      Spelled(With("user {} assistant { before: ':' after: '!' }").EncodeAnswered({messages})),
      "u : [x] ! v : [b] [</s>]");
}

TEST_F(ChatTokenizerTest, OnlyAnEndTokenThatClosesAnAnswerIsDropped) {
  const ChatTokenizer chat = With("user {} assistant { before: ':' after: '</s>' }");
  EXPECT_EQ(Spelled(chat.EncodeAnswered({{{"user", "</s>"},
                                          {"assistant", "x</s>"},
                                          {"user", "v"},
                                          {"assistant", "</s>y</s>\n</s> "}}})),
            "< / s > : [x] [</s>] v : [<] [/] [s] [>] [y] [</s>]");
}

TEST_F(ChatTokenizerTest, AnAnswerThatLosesItsEndIsNotLearned) {
  const ChatTokens whole =
      With("user {} assistant { before: ':' after: '</s>' }")
          .EncodeAnswered(
              {{{"user", "u"}, {"assistant", "x"}, {"user", "v"}, {"assistant", "yz"}}});
  const auto kept = [&](size_t count) {
    ChatTokens tokens = whole;
    const bool has_answer = tokens.KeepWholeAnswers(count);
    return Spelled(tokens) + (has_answer ? "" : " (none)");
  };
  EXPECT_EQ(kept(9), "u : [x] [</s>] v : [y] [z] [</s>]");
  EXPECT_EQ(kept(8), "u : [x] [</s>] v : y z");
  EXPECT_EQ(kept(4), "u : [x] [</s>]");
  EXPECT_EQ(kept(3), "u : x (none)");
}

TEST_F(ChatTokenizerTest, ABaseModelTakesOnePromptAndItsCompletion) {
  EXPECT_EQ(Spelled(With("").EncodeAnswered({{{"user", "a"}, {"assistant", "b"}}})),
            "a [b] [</s>]");
  EXPECT_THAT(ErrorOf([&] { With("").EncodePrompt({{{"system", "a"}, {"user", "b"}}}); }),
              HasSubstr("--chat_format"));
}

TEST(ChatTest, TheStartTokenIsNotDoubled) {
  const Tokenizer tokenizer(TinyLlamaTokenizer().dump());
  ChatFormat format;
  ASSERT_TRUE(
      google::protobuf::TextFormat::ParseFromString("start: '<s>' user {} assistant {}", &format));
  const std::vector<Message> messages = {{"user", "a"}};
  EXPECT_THAT(ChatTokenizer(tokenizer, &format, {}, 2).EncodePrompt({messages}), ElementsAre(1, 5));
  EXPECT_THAT(ChatTokenizer(tokenizer, nullptr, {}, 2).EncodePrompt({messages}), ElementsAre(1, 5));
}

}  // namespace
}  // namespace paddle_lite
