// Batches, stop strings and chat, through the C++ API, the C API and the command.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <set>

#include "paddle_lite/c_api.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/text/characters.h"
#include "tests/math/error_of.h"
#include "tests/tools/generator_fixture.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(GeneratorTest, ARequestGivesTheSameTextAloneAndInAnyBatch) {
  const std::string shared(270, 'a');
  const std::vector<GenerateOptions> requests = {
      {.prompt = "x", .count = 3, .max_length = 9},
      {.prompt = shared + "b", .max_length = 4, .top_p = 0.9F},
      {.prompt = shared + "c", .count = 2, .max_length = 5, .repetition_penalty = 2},
      {.prompt = "hello", .max_length = 70, .temperature = 0, .chat = true}};
  for (const int batch_size : {2, 64}) {
    const std::vector<Generation> together =
        NewGenerator({.batch_size = batch_size}).GenerateAll(requests);
    for (size_t i = 0; i < requests.size(); ++i)
      EXPECT_EQ(together[i].texts, Alone(requests[i]).texts);
    EXPECT_NE(together[0].texts[0], together[0].texts[1]);
    // The later samples wait until the prefix is prefilled. Another request's comes in whole pages,
    // and that of their own up to its last token. The start token is part of it.
    EXPECT_EQ(together[1].details[0].reused_tokens, 0);
    EXPECT_EQ(together[2].details[0].reused_tokens, 256);
    EXPECT_EQ(together[2].details[1].reused_tokens, 271);
  }
  EXPECT_EQ(NewGenerator({.reuse_prefixes = false}).Generate(requests[2]).details[1].reused_tokens,
            0);
}

TEST_F(GeneratorTest, RequestsJoinAndLeaveARunningBatch) {
  Generator generator = NewGenerator();
  const GenerateOptions slow{.prompt = "a", .max_length = 12, .seed = 5};
  const GenerateOptions quick{.prompt = "bcd", .max_length = 2, .seed = 6};
  const int64_t first = generator.Submit(slow);
  const int64_t dropped = generator.Submit(slow);
  EXPECT_THAT(generator.Step(), testing::IsEmpty());
  const int64_t second = generator.Submit(quick);
  EXPECT_TRUE(generator.Cancel(dropped));
  EXPECT_FALSE(generator.Cancel(dropped));
  EXPECT_THAT(ErrorOf([&] { generator.Generate(quick); }), HasSubstr("2 unfinished requests"));
  std::vector<std::pair<int64_t, std::vector<std::string>>> finished;
  while (generator.pending() > 0) {
    for (const auto& [request, generation] : generator.Step())
      finished.emplace_back(request, generation.texts);
  }
  EXPECT_THAT(finished, ElementsAre(std::pair(second, Alone(quick).texts),
                                    std::pair(first, Alone(slow).texts)));
  EXPECT_NE(generator.Generate({.max_length = 9}).texts,
            generator.Generate({.max_length = 9}).texts);

  const auto reenter = [&](int, std::string_view, bool) { return generator.Cancel(0); };
  EXPECT_THAT(ErrorOf([&] { generator.Generate({.on_text = reenter}); }),
              HasSubstr("may not call"));
  EXPECT_EQ(generator.Generate(quick).texts, Alone(quick).texts);
}

TEST_F(GeneratorTest, ACachedPrefixDoesNotTellHowMuchOfAGuessIsRight) {
  const std::string start = std::string(70, 'a') + "PIN ";
  const auto reused = [&](bool chat, const std::string& guess, const std::string& key) {
    const GenerateOptions secret{.prompt = start + "1234", .max_length = 1, .chat = chat};
    const GenerateOptions probe{
        .prompt = start + guess, .max_length = 1, .chat = chat, .cache_key = key};
    Generator generator = NewGenerator();
    generator.Generate(secret);
    const int64_t count = generator.Generate(probe).details[0].reused_tokens;
    EXPECT_EQ(NewGenerator().GenerateAll(std::array{secret, probe})[1].details[0].reused_tokens,
              count);
    return count;
  };
  for (const bool chat : {false, true}) {
    for (const char* guess : {"9999", "1999", "1239", "123", "12345"})
      EXPECT_EQ(reused(chat, guess, ""), 64) << guess;
    EXPECT_EQ(reused(chat, "1234", "another"), 0);
  }
  EXPECT_EQ(reused(/*chat=*/true, "1234", ""), 82);  // "U:", the whole message, "\n" and "A".
}

TEST_F(GeneratorTest, KeptPrefixesAreEvictedByAgeWithinTheLimit) {
  Generator generator = NewGenerator();
  const int64_t limit = 2 * generator.CacheBytesFor(128);
  generator.LimitCaches(limit);
  const auto reused = [&](char letter) {
    const Generation result = generator.Generate({std::string(127, letter), 1, 1});
    EXPECT_LE(generator.cache_bytes(), limit);
    return result.details[0].reused_tokens;
  };
  for (const char letter : {'a', 'b', 'c'}) EXPECT_EQ(reused(letter), 0);
  EXPECT_EQ(reused('c'), 64);
  EXPECT_EQ(reused('b'), 64);
  EXPECT_EQ(reused('a'), 0);
  generator.LimitCaches(0);
  EXPECT_EQ(generator.cache_bytes(), 0);
}

TEST_F(GeneratorTest, AShortRequestPassesLongOnesAndNoTextChanges) {
  std::vector<GenerateOptions> requests;
  for (const char letter : {'a', 'b', 'c', 'd'})
    requests.push_back(
        {.prompt = std::string(185, letter), .count = 2, .max_length = 12, .seed = 1});
  requests.push_back({.prompt = "short one", .max_length = 2, .seed = 2, .client = 1});
  // The short one comes while the others prefill or decode, with or without memory to spare.
  for (const auto& [pages, arrival] : {std::pair(99, 1), {99, 6}, {4, 1}, {4, 4}, {7, 5}}) {
    Generator generator = NewGenerator({.batch_size = 2});
    const int64_t limit = pages * generator.CacheBytesFor(1);
    generator.LimitCaches(limit);
    for (size_t i = 0; i < 4; ++i) generator.Submit(requests[i]);
    std::vector<int64_t> order;
    for (int step = 0; generator.pending() > 0; ++step) {
      if (step == arrival) generator.Submit(requests[4]);
      for (const auto& [id, generation] : generator.Step()) {
        EXPECT_EQ(generation.texts, Alone(requests[id]).texts);
        EXPECT_TRUE(id < 4 || step <= arrival + 3) << step;
        order.push_back(id);
      }
      EXPECT_LE(generator.cache_bytes(), limit);
    }
    ASSERT_EQ(order.size(), 5U);
    EXPECT_EQ(order[0], 4);
  }
}

TEST_F(GeneratorTest, AFailureDropsOnlyTheRequestThatHandlesIt) {
  Generator generator = NewGenerator();
  std::exception_ptr failure;
  const auto fail = [](int, std::string_view, bool) -> bool { throw std::bad_alloc(); };
  const GenerateOptions good{.prompt = "a", .max_length = 5};
  const GenerateOptions bad{
      .count = 2, .on_text = fail, .on_failure = [&](const std::exception_ptr& error) {
        failure = error;
      }};
  EXPECT_EQ(generator.GenerateAll(std::array{bad, good})[1].texts, Alone(good).texts);
  ASSERT_TRUE(failure);
  EXPECT_THROW(std::rethrow_exception(failure), std::bad_alloc);
}

TEST_F(GeneratorTest, TheTokensBytesAddUpToTheText) {
  const Generation result =
      Alone({.max_length = 40, .log_probabilities = 0, .seed = 3, .include_prompt = false});
  std::string bytes;
  for (const std::string& each : result.details[0].token_bytes) bytes += each;
  EXPECT_FALSE(IsValidUtf8(bytes));
  EXPECT_EQ(subwords::RepairUtf8(bytes), result.texts[0]);
}

TEST_F(GeneratorTest, WithoutAMaxLengthASampleRunsToItsEndTokenOrTheContext) {
  int64_t longest = 0;
  for (const SampleDetails& details : Alone({.count = 8}).details) {
    EXPECT_THAT(details.finish_reason,
                testing::AnyOf(FinishReason::kEndToken, FinishReason::kFullContext));
    longest = std::max(longest, std::ssize(details.ids));
  }
  EXPECT_EQ(longest, 300);
}

TEST_F(GeneratorTest, AFullConversationStillFindsMostTurnsInTheCache) {
  std::string typed;
  for (int turn = 0; turn < 60; ++turn) typed += fmt::format("turn {}\n", turn);
  Write("typed.txt", typed);
  const auto turns = nlohmann::json::parse(
      Succeed("generate --model=m/model.safetensors --threads=1 --max_length=1 --chat --json "
              "<typed.txt")
          .out)["samples"];
  const auto is_read_again = [](const nlohmann::json& turn) { return turn["reused_tokens"] == 0; };
  EXPECT_THAT(std::count_if(turns.begin(), turns.end(), is_read_again),
              testing::AllOf(testing::Gt(2), testing::Lt(10)));
}

TEST_F(GeneratorTest, StreamsWholeCharactersAndNoPartOfAStopString) {
  Generator generator = NewGenerator();
  std::string streamed;
  GenerateOptions options{.prompt = "é", .max_length = 60, .seed = 3, .include_prompt = false};
  options.on_text = [&](int, std::string_view piece, bool) {
    EXPECT_TRUE(IsValidUtf8(piece));
    streamed += piece;
    return true;
  };
  const std::string whole = generator.Generate(options).texts[0];
  EXPECT_EQ(streamed, whole);

  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 128; };
  const size_t at =
      std::ranges::search_n(whole.begin() + 4, whole.end(), 3, true, {}, is_ascii).begin() -
      whole.begin();
  ASSERT_LT(at, whole.size());
  options.stop = {"never", whole.substr(at, 3)};
  streamed.clear();
  const Generation stopped = generator.Generate(options);
  EXPECT_EQ(stopped.texts[0], whole.substr(0, at));
  EXPECT_EQ(streamed, stopped.texts[0]);
  EXPECT_EQ(stopped.details[0].finish_reason, FinishReason::kStopString);

  options.stop = {whole + " and more"};  // All the text is held back until the sample ends.
  EXPECT_EQ(generator.Generate(options).texts[0], whole);
  options.stop = {""};
  EXPECT_THAT(ErrorOf([&] { generator.Generate(options); }), HasSubstr("1 to 1024 bytes"));
}

TEST_F(GeneratorTest, ARunOfAModelThatGeneratesResumes) {
  const std::string train =
      "train --config=chat.prototxt --train_data=chats.jsonl --threads=1 "
      "--set='checkpoint { every_steps: 1 }' ";
  const nlohmann::json whole = ResultOf(train + "--save_dir=whole --num_passes=2");
  Succeed(train + "--save_dir=parts --num_passes=1");
  ASSERT_THAT(List("parts"), testing::Contains(testing::StartsWith("checkpoint")));
  EXPECT_EQ(ResultOf(train + "--save_dir=parts --num_passes=2 --resume")["loss"], whole["loss"]);
}

TEST_F(GeneratorTest, AStopMayBeASpecialToken) {
  Generator generator(Model::Load(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny_decoders/llama"));
  const Generation generation = generator.Generate(
      {.prompt = "a", .count = 64, .max_length = 20, .temperature = 100, .stop = {"<|im_start|>"}});
  int stopped = 0;
  for (const SampleDetails& details : generation.details) {
    const bool ends_in_stop = generator.TokenText(details.ids.back()) == "<|im_start|>";
    EXPECT_EQ(details.finish_reason == FinishReason::kStopString, ends_in_stop);
    stopped += ends_in_stop ? 1 : 0;
  }
  EXPECT_GT(stopped, 0);
}

TEST_F(GeneratorTest, LogProbabilitiesAreThoseOfTheModel) {
  const Model model = Model::Load(PathOf("m/model.safetensors"));
  const SampleDetails details =
      Alone(
          {.prompt = "hi", .max_length = 1, .temperature = 3, .chat = true, .log_probabilities = 2})
          .details[0];
  Predictor predictor(model, {.layers = {"probabilities"}});
  const std::span<const float> expected = predictor.Predict({{"prompt", "hi"}}).floats.last(257);
  EXPECT_NEAR(details.log_probabilities.at(0), std::log(expected[details.ids[0]]), 1e-5);
  const auto best = std::ranges::max_element(expected);
  ASSERT_EQ(details.top_tokens.at(0).size(), 2U);
  EXPECT_EQ(details.top_tokens[0][0].id, best - expected.begin());
  EXPECT_NEAR(details.top_tokens[0][0].log_probability, std::log(*best), 1e-5);
}

TEST_F(GeneratorTest, AFullContextEndsASample) {
  const Generation full = Alone({.prompt = std::string(297, 'a')});
  EXPECT_EQ(full.details[0].finish_reason, FinishReason::kFullContext);
  EXPECT_EQ(full.tokens, 3);
  EXPECT_EQ(ErrorOf([&] { Alone({.prompt = std::string(300, 'a')}); }),
            "the prompt has 301 tokens, but the model's context holds at most 300");
}

TEST_F(GeneratorTest, TheCommandAnswersAFileInOrder) {
  std::string rows =
      R"({"messages": [{"role": "user", "content": "0"}, {"role": "assistant", "content": "x"}]})";
  std::vector<GenerateOptions> requests(9, {.max_length = 6, .chat = true, .system = "Be brief."});
  for (int i = 0; i < 9; ++i) {
    requests[i].prompt = std::to_string(i);
    if (i > 0) rows += fmt::format("\n{{\"prompt\": \"{}\"}}", i);
  }
  Write("prompts.jsonl", rows);
  const Outcome outcome = Succeed(
      kGenerate +
      std::string("--chat --system='Be brief.' --input=prompts.jsonl --batch_size=2 --json"));
  std::vector<std::string> expected;
  for (const Generation& each : NewGenerator().GenerateAll(requests))
    expected.push_back(each.texts[0]);
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["texts"], expected);
  EXPECT_THAT(outcome.err, HasSubstr("without that last message"));

  Write("long.csv", "Prompt\r\nshort\r\n" + std::string(400, 'a'));
  EXPECT_THAT(
      FailureOf(kGenerate + std::string("--input=long.csv")),
      testing::AllOf(HasSubstr("use --chat"), HasSubstr("long.csv:3: the prompt has 401 tokens")));
}

TEST_F(GeneratorTest, TheCommandHoldsAConversation) {
  const std::string lengthy(285, 'z');
  Write("typed.txt", "hello there\r\n\nagain\n" + lengthy + "\n");
  const Outcome outcome =
      Succeed(kGenerate + std::string("--chat --greedy --logprobs=1 --json <typed.txt"));
  const auto result = nlohmann::json::parse(outcome.out);
  const auto answer = [&](const std::vector<Message>& messages) {
    return Alone({.max_length = 6, .temperature = 0, .messages = messages}).texts[0];
  };
  const std::string first = answer({{"user", "hello there"}});
  EXPECT_THAT(
      result["texts"].get<std::vector<std::string>>(),
      ElementsAre(first, answer({{"user", "hello there"}, {"assistant", first}, {"user", "again"}}),
                  answer({{"user", lengthy}})));
  EXPECT_GE(result["samples"][1]["reused_tokens"], result["samples"][0]["prompt_tokens"]);
  EXPECT_EQ(result["samples"][0]["logprobs"][0]["top"][0]["id"], result["samples"][0]["ids"][0]);
  EXPECT_THAT(outcome.err, HasSubstr("the oldest 4 messages are forgotten"));
}

TEST_F(GeneratorTest, ASessionKeepsItsGenerator) {
  std::string streamed;
  Session session(Model::Load(PathOf("m/model.safetensors")),
                  {.on_text = [&](int, std::string_view piece, bool) {
                    streamed += piece;
                    return true;
                  }});
  Request request = Request::Parse(R"({"command": "generate", "max_length": 9, "logprobs": 1})");
  request.SetFromFlag("prompt", std::string(100, 'a'));
  const auto run = [&] { return nlohmann::json::parse(session.Run(request).json); };
  const nlohmann::json first = run();
  EXPECT_EQ(first["texts"][0], streamed);
  const nlohmann::json second = run();
  EXPECT_NE(second["texts"], first["texts"]);
  EXPECT_GT(second["samples"][0]["reused_tokens"], 0);
  request.Set("seed", "1");
  EXPECT_EQ(run()["texts"], first["texts"]);

  // The answer has the members that are declared, but for those of a chat, and no others.
  std::set<std::string> members;
  for (const nlohmann::json flat = first.flatten(); const auto& item : flat.items()) {
    std::string path;
    for (const std::string& part : SplitList(item.key(), '/')) {
      if (std::isdigit(part[0]) == 0) members.insert(path += (path.empty() ? "" : ".") + part);
    }
  }
  std::set<std::string> declared;
  for (const OptionInfo& member : DescribeCommand("generate").answer) {
    if (!member.name.starts_with("samples.tool_calls") && member.name != "samples.reasoning")
      declared.insert(member.name);
  }
  EXPECT_EQ(members, declared);
}

TEST_F(GeneratorTest, ARequestGivesWhatTheSameOptionsGive) {
  const std::string expected =
      Alone({.max_length = 6, .messages = {{"user", "hi"}}, .seed = 4}).texts[0];
  Generator generator = NewGenerator();
  Session session(Model::Load(PathOf("m/model.safetensors")));
  for (const char* prompt :
       {R"("messages": [{"role": "user", "content": "hi"}])", R"("chat": true, "input": ["hi"])"}) {
    const Request request = Request::Parse(
        fmt::format(R"({{"command": "generate", "max_length": 6, "seed": 4, {}}})", prompt));
    EXPECT_EQ(nlohmann::json::parse(session.Run(request).json)["texts"][0], expected);
    generator.Submit(request, {});
    std::vector<FinishedRequest> finished;
    while (generator.pending() > 0) finished = generator.Step();
    EXPECT_EQ(finished.at(0).generation.texts[0], expected);
    EXPECT_EQ(generator.CountPromptTokens(request),
              finished[0].generation.details[0].prompt_tokens);
  }
}

TEST_F(GeneratorTest, OptionsAndAModelsDefaultsGetTheChecksOfARequest) {
  EXPECT_EQ(ErrorOf([&] { Alone({.top_p = 1.1F}); }),
            "top_p should be above 0 and at most 1, got 1.1");
  EXPECT_EQ(ErrorOf([&] { Alone({.stop = std::vector<std::string>(65, "a")}); }),
            "stop should have at most 64 items, got 65");
  EXPECT_THAT(ErrorOf([&] { NewGenerator({.batch_size = 0}); }), HasSubstr("1 to 4096"));
  EXPECT_THAT(FailureOf("train --config=chat.prototxt --train_data=chats.jsonl --save_dir=bad "
                        "--set='model { generation { repetition_penalty: 0 } }'"),
              HasSubstr("repetition_penalty should be 0.01 to 100, got 0"));
}

TEST_F(GeneratorTest, TheCApiGivesTheSameSamples) {
  PaddleLiteModel* model = paddle_lite_load_model(PathOf("m/model.safetensors").c_str());
  PaddleLiteGenerator* generator = paddle_lite_new_generator(model, 1, 0);
  paddle_lite_free_model(model);
  const PaddleLiteMessage message{"user", "hi"};
  std::string streamed;
  std::array requests = {paddle_lite_default_request(), paddle_lite_default_request()};
  requests[0].max_length = requests[1].max_length = 5;
  requests[0].prompt = "abc";
  requests[1].messages = &message;
  requests[1].message_count = 1;
  requests[1].seed = 4;
  requests[1].log_probabilities = 3;
  requests[1].user_data = &streamed;
  requests[1].on_text = [](void* text, int, const char* piece, size_t size, int) {
    static_cast<std::string*>(text)->append(piece, size);
    return 1;
  };
  const PaddleLiteSample* samples = nullptr;
  ASSERT_EQ(paddle_lite_generate(generator, requests.data(), 2, &samples), 2)
      << paddle_lite_error();
  EXPECT_EQ(std::string(samples[0].text, samples[0].text_size),
            Alone({.prompt = "abc", .max_length = 5}).texts[0]);
  const Generation expected =
      Alone({.prompt = "hi", .max_length = 5, .chat = true, .log_probabilities = 3, .seed = 4});
  EXPECT_EQ(streamed, expected.texts[0]);
  EXPECT_STREQ(samples[1].finish_reason, "max_length");
  EXPECT_EQ(samples[1].top_tokens[4].ids[2], expected.details[0].top_tokens[4][2].id);
  EXPECT_EQ(samples[0].log_probabilities, nullptr);
  EXPECT_STREQ(paddle_lite_token_text(generator, 0), "<|endoftext|>");

  const int64_t request = paddle_lite_submit(generator, &requests[1]);
  EXPECT_EQ(paddle_lite_cancel(generator, paddle_lite_submit(generator, requests.data())), 1);
  while (paddle_lite_pending(generator) > 0) paddle_lite_step(generator, &samples);
  EXPECT_EQ(samples[0].request, request);
  EXPECT_EQ(std::string(samples[0].text, samples[0].text_size), expected.texts[0]);
  requests[0].min_p = 2;
  EXPECT_EQ(paddle_lite_submit(generator, requests.data()), -1);
  EXPECT_STREQ(paddle_lite_error(), "min_p should be 0 to 1, got 2");
  paddle_lite_free_generator(generator);
}

TEST_F(GeneratorTest, TimesPrefillAndGeneration) {
  const std::string time =
      "time --model=m/model.safetensors --seconds=0.01 --batch_size=2 --threads=1 ";
  EXPECT_GT(ResultOf(time + "--mode=prefill --sequence_length=140")["step_ms"], 0);
  EXPECT_GT(ResultOf(time + "--mode=generate --sequence_length=3")["step_ms"], 0);
  EXPECT_THAT(FailureOf(time + "--mode=prefill --sequence_length=301"), HasSubstr("at most 300"));
}

}  // namespace
}  // namespace paddle_lite
