// /v1/completions and /v1/chat/completions.

#include <algorithm>
#include <limits>

#include "tools/server/completion_writer.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr int kMaxStops = 64;
constexpr int kMaxTopTokens = 20;
constexpr int kDefaultCompletionTokens = 16;  // As in OpenAI's API.

// What is not given is left to the model's own settings.
GenerateOptions ReadSampling(Parameters& parameters) {
  GenerateOptions options;
  options.count = static_cast<int>(parameters.Integer("n", 1, kMaxChoicesOfRequest).value_or(1));
  options.temperature = parameters.Number("temperature", 0, 2);
  options.top_p = parameters.Number("top_p", 0, 1);
  if (options.top_p == 0) options.top_p = std::numeric_limits<float>::min();  // It keeps one token.
  options.seed = parameters.Integer("seed", INT64_MIN, INT64_MAX);
  if (const Json& stop = parameters.Find("stop"); !stop.is_null() && stop != Json::array())
    options.stop = parameters.Texts("stop", kMaxStops);
  // These three are not OpenAI's. They have the names that vLLM gives them.
  options.top_k = parameters.Integer("top_k", 0, INT32_MAX);
  options.min_p = parameters.Number("min_p", 0, 1);
  options.repetition_penalty = parameters.Number("repetition_penalty", 0, 100);

  parameters.AllowOnly("frequency_penalty", {0});
  parameters.AllowOnly("presence_penalty", {0});
  parameters.AllowOnly("logit_bias", {Json::object()});
  parameters.Find("model");
  parameters.Find("user");
  return options;
}

CompletionStyle ReadStyle(Parameters& parameters, bool is_chat) {
  CompletionStyle style{.is_chat = is_chat, .streams = parameters.Flag("stream")};
  const Json& given = parameters.Find("stream_options");
  if (given.is_null()) return style;
  if (!style.streams || !given.is_object())
    parameters.Refuse("stream_options", "an object, and only if stream is true");
  Parameters stream_options(ToText(given));
  style.streams_usage = stream_options.Flag("include_usage");
  stream_options.AllowOnly("include_obfuscation", {false});
  stream_options.RefuseOthers();
  return style;
}

Work Complete(const CompletionStyle& style, std::vector<GenerateOptions> prompts) {
  return [style, prompts = std::move(prompts)](ServedModel& model, const auto& reply) {
    const auto writer =
        std::make_shared<CompletionWriter>(style, model.name(), model.texts().generator(), reply);
    TextRequest request{reply, prompts, [writer](const auto& results) { writer->Finish(results); }};
    int choices = 0;
    for (GenerateOptions& prompt : request.prompts) {
      if (!style.streams) break;
      prompt.on_text = [writer, first = choices](int sample, std::string_view piece, bool) {
        writer->SendPiece(first + sample, piece);
        return true;
      };
      choices += prompt.count;
    }
    model.texts().Add(std::move(request));
    writer->Start(choices);
  };
}

}  // namespace

Work CompletionsRoute(Parameters& parameters) {
  GenerateOptions options = ReadSampling(parameters);
  options.max_length = static_cast<int>(
      parameters.Integer("max_tokens", 1, INT32_MAX).value_or(kDefaultCompletionTokens));
  options.include_prompt = parameters.Flag("echo");
  options.log_probabilities = parameters.Integer("logprobs", 0, kMaxTopTokens);
  // Together they ask for the log-probabilities of the prompt's tokens, which are not computed.
  if (options.log_probabilities) parameters.AllowOnly("echo", {false});
  parameters.AllowOnly("best_of", {options.count});
  parameters.AllowOnly("suffix", {""});
  std::vector<GenerateOptions> prompts;
  for (std::string& prompt : parameters.Texts("prompt", kMaxChoicesOfRequest / options.count))
    prompts.emplace_back(options).prompt = std::move(prompt);
  return Complete(ReadStyle(parameters, /*is_chat=*/false), std::move(prompts));
}

Work ChatRoute(Parameters& parameters) {
  GenerateOptions options = ReadSampling(parameters);
  const std::string messages = ToText(parameters.Get("messages"));
  try {
    options.messages = ParseMessages(messages);
  } catch (const Error& error) {
    throw HttpError(kBadRequest, error.what(), "messages", "invalid_value");
  }
  const int64_t by_old_name = parameters.Integer("max_tokens", 1, INT32_MAX).value_or(0);
  options.max_length = static_cast<int>(
      parameters.Integer("max_completion_tokens", 1, INT32_MAX).value_or(by_old_name));
  const std::optional<int64_t> top = parameters.Integer("top_logprobs", 0, kMaxTopTokens);
  if (parameters.Flag("logprobs")) {
    options.log_probabilities = top.value_or(0);
  } else if (top.value_or(0) > 0) {
    parameters.Refuse("top_logprobs", "it only if logprobs is true");
  }

  parameters.AllowOnly("tools", {Json::array()});
  parameters.AllowOnly("functions", {Json::array()});
  parameters.AllowOnly("tool_choice", {"none", "auto"});
  parameters.AllowOnly("function_call", {"none", "auto"});
  parameters.AllowOnly("response_format", {Json{{"type", "text"}}});
  parameters.AllowOnly("modalities", {Json::array({"text"})});
  parameters.AllowOnly("service_tier", {"auto", "default"});
  parameters.AllowOnly("store", {false});
  // None of these could change an answer.
  for (const char* name :
       {"metadata", "parallel_tool_calls", "prompt_cache_key", "safety_identifier"})
    parameters.Find(name);
  return Complete(ReadStyle(parameters, /*is_chat=*/true), {std::move(options)});
}

}  // namespace paddle_lite::server
