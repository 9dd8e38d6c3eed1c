// The command `generate`.

#include "paddle_lite/tasks/generate/generate.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/generate/text_rows.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

std::string TextOfSample(const Generation& generation, size_t sample) {
  return TextAndCalls(generation.texts[sample], generation.details[sample].tool_calls);
}

// Streams to the host. An answer that may make calls is sent once it is whole.
Generation GenerateForHost(TextGenerator& generator, const schema::GenerateRequest& options,
                           const Host& host) {
  const auto on_part = [&](int /*sample*/, const AnswerPart& part) {
    if (host.on_reasoning && part.kind == AnswerPart::Kind::kReasoning)
      host.on_reasoning(part.text);
  };
  if (options.tools().empty() || !host.on_text)
    return generator.Generate(options, {.on_text = host.on_text, .on_part = on_part});
  Generation generation = generator.Generate(options, {.on_part = on_part});
  for (int sample = 0; sample < std::ssize(generation.texts); ++sample) {
    if (!host.on_text(sample, TextOfSample(generation, sample), true)) break;
  }
  return generation;
}

// A text that was cut looks like any other, but it does not fit its constraint.
int64_t CountCutAnswers(const Generation& generation) {
  return std::ranges::count_if(generation.details, [&](const SampleDetails& details) {
    const bool was_cut = details.finish_reason == FinishReason::kMaxLength ||
                         details.finish_reason == FinishReason::kFullContext;
    return was_cut && details.is_constrained;
  });
}

// Drops the oldest exchanges if the answer has no room. What remains is then read again, so they go
// until half of the room is free, and the next turns find their past in the cache. Returns false if
// the latest message does not fit the context even alone.
bool MakeRoomForAnswer(const TextGenerator& generator, schema::GenerateRequest options,
                       std::vector<Message>& messages, const RequestContext& caller) {
  const int64_t context = generator.loop().context;
  if (context == 0) return true;
  const auto length_without = [&](int64_t exchanges) {
    options.set_messages(MessagesToJson(std::span(messages).subspan(2 * exchanges)));
    return generator.CountPromptTokens(options);
  };
  const int64_t exchanges = std::ssize(messages) / 2;
  const int64_t alone = length_without(exchanges);
  if (alone > context) return false;
  const int64_t room =
      context -
      std::min<int64_t>(options.has_max_length() ? options.max_length() : context / 4, context / 2);
  if (exchanges == 0 || length_without(0) <= room) return true;
  int64_t too_few = 0;
  int64_t enough = exchanges;
  while (enough - too_few > 1) {
    const int64_t middle = std::midpoint(too_few, enough);
    (length_without(middle) <= std::midpoint(alone, room) ? enough : too_few) = middle;
  }
  messages.erase(messages.begin(), messages.begin() + 2 * enough);
  caller.Log(
      fmt::format("the context of {} tokens is full, so the oldest {} messages are forgotten",
                  context, 2 * enough));
  return true;
}

// Answers each message that the host reads, with the earlier ones as its past.
void Converse(TextGenerator& generator, schema::GenerateRequest options,
              const RequestContext& context, std::vector<Generation>& answers) {
  Require(options.count() == 1,
          "a conversation has one answer to each message; --count needs --prompt");
  generator.CountPromptTokens(options);  // A model that cannot chat fails before anything is typed.
  const bool is_typed = context.host().is_interactive;
  if (is_typed) context.Log("Type a message and press Enter. Ctrl-D ends the conversation.");
  std::vector<Message> messages;
  while (const std::optional<std::string> message = context.host().read_message()) {
    messages.push_back({"user", *message});
    if (!MakeRoomForAnswer(generator, options, messages, context)) {
      const std::string problem = fmt::format(
          "the message is longer than the model's context of {} tokens", generator.loop().context);
      Require(is_typed, "{}", problem);
      context.Log(problem);
      messages.pop_back();
      continue;
    }
    options.set_messages(MessagesToJson(messages));
    const Generation& answer =
        answers.emplace_back(GenerateForHost(generator, options, context.host()));
    messages.push_back({"assistant", TextOfSample(answer, 0)});
    const FinishReason reason = answer.details[0].finish_reason;
    if (is_typed && reason == FinishReason::kMaxLength)
      context.Log(fmt::format("the answer was cut at {} tokens; see --max_length", answer.tokens));
    if (is_typed && reason == FinishReason::kFullContext)
      context.Log("the answer was cut, because the context is full");
  }
}

OrderedJson DescribeSample(const TextCodec& codec, const SampleDetails& details) {
  const auto describe_token = [&](int32_t id, float log_probability) {
    return OrderedJson{{"id", id}, {"token", codec.BytesOf(id)}, {"logprob", log_probability}};
  };
  OrderedJson sample = {{"finish_reason", ToString(details.finish_reason)},
                        {"prompt_tokens", details.prompt_tokens},
                        {"reused_tokens", details.reused_tokens},
                        {"ids", details.ids}};
  if (!details.reasoning.empty()) sample["reasoning"] = details.reasoning;
  for (const auto& [id, name, arguments] : details.tool_calls)
    sample["tool_calls"].push_back({{"id", id}, {"name", name}, {"arguments", arguments}});
  for (size_t i = 0; i < details.log_probabilities.size(); ++i) {
    OrderedJson token = describe_token(details.ids[i], details.log_probabilities[i]);
    if (!details.token_bytes[i].empty()) token["token"] = details.token_bytes[i];
    if (!details.top_tokens.empty()) {
      for (const auto& [id, log_probability] : details.top_tokens[i])
        token["top"].push_back(describe_token(id, log_probability));
    }
    sample["logprobs"].push_back(std::move(token));
  }
  return sample;
}

// The texts that were not streamed, and any log-probabilities.
std::string GenerationAsText(const Generation& generation, bool was_streamed) {
  std::string text;
  for (size_t sample = 0; sample < generation.texts.size(); ++sample) {
    if (!was_streamed) text += TextOfSample(generation, sample) + '\n';
    const SampleDetails& details = generation.details[sample];
    for (size_t i = 0; i < details.log_probabilities.size(); ++i)
      text += fmt::format("{:8.4f}  {}\n", details.log_probabilities[i],
                          JsonString(details.token_bytes[i]));
  }
  return text;
}

CommandResult RunGenerate(const schema::GenerateRequest& request, RequestContext& context) {
  // A generator that is made for one request takes its seed, so the turns of a conversation draw
  // different numbers.
  schema::GenerateRequest options = request;
  std::optional<uint64_t> seed;
  if (context.names_model() && request.has_seed()) {
    seed = request.seed();
    options.clear_seed();
  }
  const auto generator = context.Kept<TextGenerator>(std::to_string(request.batch_size()), [&] {
    const SharedModel model = context.GetModel();
    return std::make_shared<TextGenerator>(
        model, GeneratorOptions{model->options.threads, seed, request.batch_size()});
  });

  // Texts that become rows are not streamed too.
  std::optional<TextRows> rows;
  if (!request.output().empty() || !request.keep().empty()) rows.emplace(request, context);
  const auto on_text = rows ? nullptr : context.host().on_text;
  std::vector<Generation> results;
  int64_t cut_answers = 0;
  if (request.has_input()) {
    int sample = 0;
    const auto on_result = [&](Generation generation, std::vector<std::string> kept) {
      if (rows) rows->Add(generation, std::move(kept));
      for (size_t i = 0; on_text && i < generation.texts.size(); ++i)
        Require(on_text(sample++, TextOfSample(generation, i), true), "cannot write the texts");
      cut_answers += CountCutAnswers(generation);
      // Files may be of any size, so their texts are not kept if the host streams.
      if (!context.host().on_text || request.has_logprobs() || !request.input().has_files())
        results.push_back(std::move(generation));
    };
    GenerateForRows(*generator, options, {}, on_result,
                    rows ? rows->kept_columns() : std::span<const ColumnRef>());
  } else if (rows) {
    rows->Add(results.emplace_back(generator->Generate(options, {})), {});
    cut_answers = CountCutAnswers(results.back());
  } else if (request.chat() && !request.has_prompt() && !request.has_messages() &&
             context.host().read_message) {
    Converse(*generator, options, context, results);
  } else {
    results.push_back(GenerateForHost(*generator, options, context.host()));
    cut_answers = CountCutAnswers(results.back());
  }
  if (cut_answers > 0 && context.host().on_notice) {
    context.host().on_notice(fmt::format(
        "{} of the answers reached max_length or the end of the context, and so may not fit their "
        "constraint; each sample's finish_reason tells which",
        cut_answers));
  }
  std::string text;
  if (rows) {
    rows->Finish();
  } else {
    for (const Generation& result : results) text += GenerationAsText(result, on_text != nullptr);
  }
  return {GenerateAnswerOf(generator->codec(), results), std::move(text)};
}

REGISTER_COMMAND(generate, RunGenerate);

}  // namespace

std::string TextAndCalls(std::string text, std::span<const ToolCall> calls) {
  for (const ToolCall& call : calls) {
    text += fmt::format(R"({}{{"name": {}, "arguments": {})", text.empty() ? "" : "\n",
                        JsonString(call.name), call.arguments);
    if (IsJson(call.arguments)) text += '}';  // Otherwise the call was cut.
  }
  return text;
}

OrderedJson GenerateAnswerOf(const TextCodec& codec, std::span<const Generation> results) {
  std::vector<std::string> texts;
  int64_t tokens = 0;
  std::vector<std::string> unseen;
  OrderedJson samples = OrderedJson::array();
  for (const Generation& result : results) {
    texts.insert(texts.end(), result.texts.begin(), result.texts.end());
    tokens += result.tokens;
    for (const SampleDetails& details : result.details)
      samples.push_back(DescribeSample(codec, details));
    for (const std::string& token : result.unseen) {
      if (std::ranges::find(unseen, token) == unseen.end()) unseen.push_back(token);
    }
  }
  return {
      {"texts", texts}, {"tokens", tokens}, {"unseen", unseen}, {"samples", std::move(samples)}};
}

}  // namespace paddle_lite
