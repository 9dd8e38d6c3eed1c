// Constraints, tool calls and guessed tokens, with a model that would otherwise write noise.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "base/json.h"
#include "tests/math/error_of.h"
#include "tests/tools/generator_fixture.h"

namespace paddle_lite {
namespace {

using testing::AnyOf;
using testing::Each;
using testing::HasSubstr;
using testing::MatchesRegex;

class StructuredOutputTest : public GeneratorTest {
 protected:
  int context() const override { return 1200; }

  static constexpr const char* kRecord = R"({"type": "object", "required": ["title", "amount"],
      "properties": {"title": {"type": "string", "maxLength": 4},
                     "amount": {"type": "integer", "minimum": 3, "maximum": 70}}})";
  static constexpr const char* kTools = R"([
      {"type": "function", "function": {"name": "paint", "parameters": {"type": "object",
       "properties": {"colour": {"enum": ["red", "blue"]}}, "required": ["colour"]}}},
      {"type": "function", "function": {"name": "rest"}}])";

  static void ExpectRecord(const std::string& text) {
    EXPECT_TRUE(text.starts_with(R"({"title":)")) << text;
    const Json record = ParseJson(text);
    EXPECT_EQ(record.size(), 2) << text;
    EXPECT_TRUE(record["title"].is_string() && record["amount"] >= 3 && record["amount"] <= 70)
        << text;
  }

  // The result of a request, and how many steps it took.
  std::pair<Generation, int> RunInSteps(const std::string& options) const {
    Generator generator = NewGenerator();
    generator.Submit(Request::Parse(R"({"command": "generate", "seed": 3, )" + options + "}"), {});
    for (int steps = 1;; ++steps) {
      const std::vector<FinishedRequest> finished = generator.Step();
      if (!finished.empty()) return {finished[0].generation, steps};
    }
  }
};

TEST_F(StructuredOutputTest, EveryTextFitsItsConstraintWhateverTheStopStrings) {
  const Generation records = Alone(
      {.prompt = "x", .count = 20, .temperature = 1.5F, .stop = {","}, .json_schema = kRecord});
  for (const std::string& text : records.texts) ExpectRecord(text);
  for (const SampleDetails& each : records.details)
    EXPECT_EQ(each.finish_reason, FinishReason::kEndToken);
  EXPECT_GT(std::set(records.texts.begin(), records.texts.end()).size(), 10);
  EXPECT_THAT(Alone({.count = 9, .regex = "[a-c]{2}-é\\d+"}).texts,
              Each(MatchesRegex("[a-c]{2}-é[0-9]+")));
  const auto answers = Alone({.count = 40, .chat = true, .choices = {"no", "no way", "ü"}}).texts;
  EXPECT_EQ(std::set(answers.begin(), answers.end()), (std::set<std::string>{"no", "no way", "ü"}));
}

TEST_F(StructuredOutputTest, ACutTextSaysSoAndACompleteOneDoesNot) {
  EXPECT_EQ(Alone({.max_length = 4, .choices = {"hello"}}).details[0].finish_reason,
            FinishReason::kMaxLength);
  EXPECT_EQ(Alone({.max_length = 5, .choices = {"hello"}}).details[0].finish_reason,
            FinishReason::kEndToken);
  Write("record.json", kRecord);
  EXPECT_THAT(Succeed(std::string(kGenerate) + "--json_schema=record.json").err,
              HasSubstr("1 of the answers reached max_length"));
}

TEST_F(StructuredOutputTest, ForcedAndGuessedTokensSaveStepsAndChangeNoText) {
  const std::string record = std::string(R"("json_schema": )") + kRecord;
  const auto [plain, plain_steps] = RunInSteps(record + R"(, "lookup": false, "logprobs": 1)");
  EXPECT_EQ(plain_steps, plain.tokens);
  const auto [forced, forced_steps] = RunInSteps(record + R"(, "lookup": false)");
  EXPECT_EQ(forced.details[0].ids, plain.details[0].ids);
  EXPECT_LT(forced_steps, plain_steps - 10);
  const auto [guessed, guessed_steps] = RunInSteps(record + R"(, "logprobs": 1)");
  EXPECT_EQ(guessed.details[0].ids, plain.details[0].ids);
  EXPECT_EQ(guessed.details[0].log_probabilities, plain.details[0].log_probabilities);
  EXPECT_LT(guessed_steps, forced_steps);

  // Two tokens are far likelier than the rest, so that some guesses are right and some are wrong.
  const std::string free =
      R"("max_length": 300, "logprobs": 0, "logit_bias": {"70": 14, "71": 11})";
  const auto [slow, slow_steps] = RunInSteps(free + R"(, "lookup": false)");
  const auto [fast, fast_steps] = RunInSteps(free);
  EXPECT_EQ(fast.details[0].ids, slow.details[0].ids);
  EXPECT_EQ(fast.details[0].log_probabilities, slow.details[0].log_probabilities);
  EXPECT_EQ(slow_steps, 300);
  EXPECT_LT(fast_steps, 200);
}

TEST_F(StructuredOutputTest, OneCallsAnswersAreNoGuessesForAnother) {
  Generator generator = NewGenerator();
  const auto count_steps = [&] {
    generator.Submit({.max_length = 40, .seed = 1});
    int steps = 0;
    for (; generator.pending() > 0; ++steps) generator.Step();
    return steps;
  };
  const int first = count_steps();
  EXPECT_EQ(count_steps(), first);
}

TEST_F(StructuredOutputTest, TheRowsOfOneFileShareAnyPrefix) {
  const std::string start(270, 'a');
  int64_t reused = 0;
  NewGenerator().GenerateFromFiles(
      Write("rows.csv", "prompt\n" + start + "b\n" + start + "c\n"), {.max_length = 1},
      [&](const Generation& generation) { reused = generation.details[0].reused_tokens; });
  EXPECT_GE(reused, 270);
}

TEST_F(StructuredOutputTest, CallsFitTheirToolsAndAreStreamed) {
  std::vector<std::vector<ToolCall>> streamed(12);
  const auto on_part = [&](int sample, const AnswerPart& part) {
    if (part.kind == AnswerPart::Kind::kCall)
      streamed[sample].push_back({std::string(part.call_id), std::string(part.text), ""});
    if (part.kind == AnswerPart::Kind::kArguments)
      streamed[sample].at(part.call).arguments += part.text;
  };
  const Generation answers = Alone(
      {.count = 12, .chat = true, .tools = kTools, .tool_choice = "required", .on_part = on_part});
  EXPECT_THAT(answers.texts, Each(""));
  std::set<std::string> ids;
  for (size_t i = 0; i < streamed.size(); ++i) {
    EXPECT_EQ(answers.details[i].finish_reason, FinishReason::kToolCalls);
    EXPECT_EQ(answers.details[i].tool_calls, streamed[i]);
    for (const auto& [id, name, arguments] : streamed[i]) {
      EXPECT_TRUE(ids.insert(id).second);
      EXPECT_THAT(name + ParseJson(arguments).dump(),
                  AnyOf("rest{}", R"(paint{"colour":"red"})", R"(paint{"colour":"blue"})"));
    }
  }

  Write("tools.json", kTools);
  EXPECT_EQ(Succeed("generate --model=m/model.safetensors --chat --prompt=x --tools=tools.json "
                    "--tool_choice=rest")
                .out,
            "{\"name\": \"rest\", \"arguments\": {}}\n");
}

TEST_F(StructuredOutputTest, AnotherCallComesOnlyIfTheModelStartsIt) {
  const auto most_calls = [&](const std::string& options) {
    const std::string request =
        R"("chat": true, "count": 16, "tool_choice": "required", "tools": [{"name": "f"}], )";
    size_t most = 0;
    for (const SampleDetails& each : RunInSteps(request + options).first.details) {
      EXPECT_EQ(each.finish_reason, FinishReason::kToolCalls);
      most = std::max(most, each.tool_calls.size());
    }
    return most;
  };
  const std::vector<int32_t> ids = Alone({.choices = {"\n<"}}).details[0].ids;
  const std::string line_breaks = fmt::format(R"("logit_bias": {{"{}": 20)", ids[0]);
  const std::string both = fmt::format(R"({}, "{}": 20}})", line_breaks, ids[1]);
  EXPECT_EQ(most_calls(line_breaks + "}"), 1);
  EXPECT_GT(most_calls(both), 1);
  EXPECT_EQ(most_calls(both + R"(, "parallel_tool_calls": false)"), 1);
}

TEST_F(StructuredOutputTest, WithToolsAndASchemaAnAnswerIsOneOrTheOther) {
  const Generation answers =
      Alone({.count = 16, .chat = true, .json_schema = kRecord, .tools = kTools});
  const auto calls = std::ranges::count(answers.texts, "");
  EXPECT_TRUE(calls > 0 && calls < 16) << calls;
  for (size_t i = 0; i < answers.texts.size(); ++i) {
    EXPECT_EQ(answers.texts[i].empty(), !answers.details[i].tool_calls.empty());
    if (!answers.texts[i].empty()) ExpectRecord(answers.texts[i]);
  }
}

TEST_F(StructuredOutputTest, ATextsConstraintLetsNoBadCallThrough) {
  const std::string bad = "<tool_call>\n{\"name\": \"paint\", \"arguments\": {}}\n</tool_call>";
  const Generation answers = Alone({.count = 24, .chat = true, .choices = {bad}, .tools = kTools});
  for (const SampleDetails& each : answers.details) {
    ASSERT_FALSE(each.tool_calls.empty());
    const ToolCall& call = each.tool_calls[0];
    EXPECT_EQ(ParseJson(call.arguments).contains("colour"), call.name == "paint");
  }
}

TEST_F(StructuredOutputTest, AModelKeepsItsSchema) {
  Write("record.json", kRecord);
  const std::string train = "train --config=chat.prototxt --train_data=chats.jsonl --threads=1 ";
  Succeed(train + "--save_dir=kept --json_schema=record.json");
  const auto text_with = [&](const std::string& flags) -> std::string {
    return ResultOf("generate --model=kept/model.safetensors --chat --prompt=x " +
                    flags)["texts"][0];
  };
  ExpectRecord(text_with(""));
  EXPECT_EQ(text_with("--choices=a"), "a");
  EXPECT_FALSE(text_with("--json_schema=false --max_length=9").starts_with("{\"title"));
  EXPECT_THAT(FailureOf(train + R"(--save_dir=bad --json_schema='{"$dynamicRef": "#a"}')"),
              HasSubstr("$dynamicRef"));
}

TEST_F(StructuredOutputTest, APromptMayBeIds) {
  const Generation first = Alone({.prompt = "ab", .max_length = 1, .choices = {"c"}});
  const std::string id = std::to_string(first.details[0].ids[0]);
  const Generation second =
      RunInSteps(R"("max_length": 2, "prompt_ids": [)" + id + "," + id + "]").first;
  EXPECT_TRUE(second.texts[0].starts_with("cc"));
  EXPECT_EQ(second.details[0].prompt_tokens, 2);
}

TEST_F(StructuredOutputTest, FaultsNameTheirOption) {
  const auto error_of = [&](const std::string& options) {
    return ErrorOf([&] { RunInSteps(options); });
  };
  const std::string tools = std::string(R"("chat": true, "tools": )") + kTools;
  EXPECT_THAT(error_of(R"("regex": "a", "choices": ["b"])"), HasSubstr("only one of"));
  EXPECT_THAT(error_of(R"("regex": "(a")"), HasSubstr("regex: "));
  EXPECT_THAT(error_of(R"("tool_choice": "required")"), HasSubstr("needs `tools`"));
  EXPECT_THAT(error_of(tools + R"(, "tool_choice": "pain")"), HasSubstr("paint"));
  EXPECT_THAT(error_of(std::string(R"("tools": )") + kTools), HasSubstr("need `chat` too"));
  EXPECT_THAT(error_of(R"("logit_bias": {"257": 1})"), HasSubstr("logit_bias: "));
  EXPECT_THAT(error_of(R"("logit_bias": {"1": 101})"), HasSubstr("from -100 to 100"));
  EXPECT_THAT(error_of(R"("prompt_ids": [1, 257])"), HasSubstr("prompt_ids: "));
}

}  // namespace
}  // namespace paddle_lite
