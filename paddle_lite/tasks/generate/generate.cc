#include <numeric>
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/generate.pb.h"

namespace paddle_lite {
namespace {

class GenerationReport {
 public:
  explicit GenerationReport(const Generator& generator) : generator_(generator) {}

  void Add(const Generation& generation) {
    tokens_ += generation.tokens;
    for (const std::string& text : generation.texts) texts_.push_back(text);
    for (const SampleDetails& details : generation.details) samples_.push_back(Describe(details));
    for (const std::string& token : generation.unseen) {
      if (std::ranges::find(unseen_, token) == unseen_.end()) unseen_.push_back(token);
    }
  }

  CommandResult Finish() const {
    return {{{"texts", texts_}, {"tokens", tokens_}, {"unseen", unseen_}, {"samples", samples_}},
            ""};
  }

 private:
  OrderedJson DescribeToken(int32_t id, float log_probability) const {
    return {{"id", id}, {"token", generator_.TokenBytes(id)}, {"logprob", log_probability}};
  }

  OrderedJson Describe(const SampleDetails& details) const {
    OrderedJson sample = {{"finish_reason", ToString(details.finish_reason)},
                          {"prompt_tokens", details.prompt_tokens},
                          {"reused_tokens", details.reused_tokens},
                          {"ids", details.ids}};
    for (size_t i = 0; i < details.log_probabilities.size(); ++i) {
      OrderedJson token = DescribeToken(details.ids[i], details.log_probabilities[i]);
      if (!details.token_bytes[i].empty()) token["token"] = details.token_bytes[i];
      if (!details.top_tokens.empty()) {
        for (const auto& [id, log_probability] : details.top_tokens[i])
          token["top"].push_back(DescribeToken(id, log_probability));
      }
      sample["logprobs"].push_back(std::move(token));
    }
    return sample;
  }

  const Generator& generator_;
  std::vector<std::string> texts_;
  int64_t tokens_ = 0;
  std::vector<std::string> unseen_;
  OrderedJson samples_ = OrderedJson::array();
};

GenerateOptions GenerateOptionsOf(const schema::GenerateRequest& request) {
  GenerateOptions options{request.prompt(), request.count()};
  if (request.has_max_length()) options.max_length = request.max_length();
  if (request.has_temperature()) options.temperature = request.temperature();
  if (request.has_top_k()) options.top_k = request.top_k();
  if (request.has_top_p()) options.top_p = request.top_p();
  if (request.has_min_p()) options.min_p = request.min_p();
  if (request.has_repetition_penalty()) options.repetition_penalty = request.repetition_penalty();
  if (request.has_logprobs()) options.log_probabilities = request.logprobs();
  if (request.greedy()) options.temperature = 0;
  options.chat = request.chat();
  options.system = request.system();
  options.stop = ToVector(request.stop());
  return options;
}

// Drops the oldest exchanges if the answer has no room. What remains is then read again, so they go
// until half of the room is free, and the next turns find their past in the cache. Returns false if
// the latest message does not fit the context even alone.
bool MakeRoomForAnswer(const Generator& generator, GenerateOptions& options,
                       const RequestContext& caller) {
  const int64_t context = generator.context_length();
  if (context == 0) return true;
  std::vector<Message>& messages = options.messages;
  const auto length_without = [&](int64_t exchanges) {
    return generator.CountPromptTokens(
        {.system = options.system, .messages = {messages.begin() + 2 * exchanges, messages.end()}});
  };
  const int64_t exchanges = std::ssize(messages) / 2;
  const int64_t alone = length_without(exchanges);
  if (alone > context) return false;
  const int64_t room =
      context - std::min<int64_t>(options.max_length.value_or(context / 4), context / 2);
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

void Converse(Generator& generator, GenerateOptions options, GenerationReport& report,
              const RequestContext& context) {
  Require(options.count == 1,
          "a conversation has one answer to each message; --count needs --prompt");
  generator.CountPromptTokens(options);  // A model that cannot chat fails before anything is typed.
  const bool is_typed = context.host().is_interactive;
  if (is_typed) context.Log("Type a message and press Enter. Ctrl-D ends the conversation.");
  while (const std::optional<std::string> message = context.host().read_message()) {
    options.messages.push_back({"user", *message});
    if (!MakeRoomForAnswer(generator, options, context)) {
      const std::string problem =
          fmt::format("the message is longer than the model's context of {} tokens",
                      generator.context_length());
      Require(is_typed, "{}", problem);
      context.Log(problem);
      options.messages.pop_back();
      continue;
    }
    options.on_text = context.host().on_text;
    const Generation answer = generator.Generate(options);
    report.Add(answer);
    options.messages.push_back({"assistant", answer.texts[0]});
    const FinishReason reason = answer.details[0].finish_reason;
    if (is_typed && reason == FinishReason::kMaxLength)
      context.Log(fmt::format("the answer was cut at {} tokens; see --max_length", answer.tokens));
    if (is_typed && reason == FinishReason::kFullContext)
      context.Log("the answer was cut, because the context is full");
  }
}

CommandResult RunGenerate(const schema::GenerateRequest& request, RequestContext& context) {
  GenerateOptions options = GenerateOptionsOf(request);
  const auto& on_text = context.host().on_text;
  Require(!options.log_probabilities || !on_text, "--logprobs is reported only with --json");
  const Model model(context.GetModel());
  Generator generator(
      model, {.threads = model.state().options.threads, .batch_size = request.batch_size()});
  GenerationReport report(generator);
  if (!request.input().files().empty()) {
    generator.GenerateFromFiles(
        request.input().files(), options, [&](const Generation& generation) {
          if (!on_text) return report.Add(generation);
          for (const std::string& text : generation.texts)
            Require(on_text(0, text, true), "cannot write to standard output");
        });
  } else if (request.chat() && !request.has_prompt() && context.host().read_message) {
    Converse(generator, options, report, context);
  } else {
    options.on_text = context.host().on_text;
    report.Add(generator.Generate(options));
  }
  return report.Finish();
}

REGISTER_COMMAND(generate, RunGenerate);

}  // namespace

}  // namespace paddle_lite
