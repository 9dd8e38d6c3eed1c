// /v1/completions and /v1/chat/completions.

#include <algorithm>
#include <limits>

#include "tools/server/completion_writer.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr int kMaxTopTokens = 20;
constexpr int kDefaultCompletionTokens = 16;  // As in OpenAI's API.

std::vector<std::string> ReadStops(Parameters& parameters) {
  if (const Json& given = parameters.Find("stop");
      given.is_null() || (given.is_array() && given.empty()))
    return {};
  std::vector<std::string> stops = parameters.Texts("stop", GenerateOptions::kMaxStops);
  // Each prompt gets a copy of them, so they cannot be left for the generator to check.
  for (const std::string& stop : stops) {
    if (stop.empty() || stop.size() > GenerateOptions::kMaxStopBytes)
      parameters.Refuse("stop",
                        fmt::format("strings of 1 to {} bytes", GenerateOptions::kMaxStopBytes));
  }
  return stops;
}

// Requests share a cached prefix only if they agree in all of these. OpenAI is replacing the first
// by the other two.
std::string ReadCacheKey(Parameters& parameters) {
  std::string key;
  for (const char* name : {"user", "prompt_cache_key", "safety_identifier"}) {
    const std::string part = ToText(parameters.Find(name));
    if (part.size() > kMaxCacheKeyBytes)
      parameters.Refuse(name, fmt::format("at most {} bytes", kMaxCacheKeyBytes));
    key += part;
    key += '\n';
  }
  return key;
}

// What is not given is left to the model's own settings.
GenerateOptions ReadSampling(Parameters& parameters) {
  GenerateOptions options;
  options.count = static_cast<int>(parameters.Integer("n", 1, kMaxChoicesOfRequest).value_or(1));
  options.temperature = parameters.Number("temperature", 0, 2);
  options.top_p = parameters.Number("top_p", 0, 1);
  if (options.top_p == 0) options.top_p = std::numeric_limits<float>::min();  // It keeps one token.
  options.seed = parameters.Integer("seed", INT64_MIN, INT64_MAX);
  options.stop = ReadStops(parameters);
  options.cache_key = ReadCacheKey(parameters);
  // These three are not OpenAI's. They have the names that vLLM gives them.
  options.top_k = parameters.Integer("top_k", 0, INT32_MAX);
  options.min_p = parameters.Number("min_p", 0, 1);
  options.repetition_penalty = parameters.Number("repetition_penalty", 0, 100);

  parameters.AllowOnly("frequency_penalty", {0});
  parameters.AllowOnly("presence_penalty", {0});
  parameters.AllowOnly("logit_bias", {Json::object()});
  parameters.Find("model");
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

// A chat has one prompt, which is empty.
Work Complete(CompletionStyle style, GenerateOptions options, std::vector<std::string> prompts) {
  style.top_tokens = options.log_probabilities;
  return [style, options = std::move(options), prompts = std::move(prompts)](ServedModel& model,
                                                                             const auto& reply) {
    const auto writer =
        std::make_shared<CompletionWriter>(style, model.name(), model.texts().generator(), reply);
    TextRequest request{.reply = reply,
                        .prompts = {},
                        .bytes_of_token = writer->BytesOfToken(),
                        .finish = [writer](const auto& results) { writer->Finish(results); }};
    for (const std::string& text : prompts) request.prompts.emplace_back(options).prompt = text;
    int choices = 0;
    for (GenerateOptions& prompt : request.prompts) {
      if (!style.streams) break;
      prompt.on_text = [writer, first = choices](int sample, std::string_view piece, bool) {
        writer->SendPiece(first + sample, piece);
        return true;
      };
      choices += prompt.count;
    }
    if (model.texts().Add(std::move(request))) writer->Start(choices);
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
  std::vector<std::string> prompts =
      parameters.Texts("prompt", kMaxChoicesOfRequest / options.count);
  return Complete(ReadStyle(parameters, /*is_chat=*/false), std::move(options), std::move(prompts));
}

Work ChatRoute(Parameters& parameters) {
  GenerateOptions options = ReadSampling(parameters);
  const std::string messages = ToText(parameters.Get("messages"));
  RequireMemoryToParse(messages);
  try {
    options.messages = ParseMessages(messages);
  } catch (const Error& error) {
    throw HttpError(kBadRequest, error.what(), "messages", "invalid_value");
  }
  for (const char* name : {"max_tokens", "max_completion_tokens"}) {  // The newer name wins.
    if (const auto given = parameters.Integer(name, 1, INT32_MAX)) options.max_length = given;
  }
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
  // Neither of these could change an answer.
  parameters.Find("metadata");
  parameters.Find("parallel_tool_calls");
  return Complete(ReadStyle(parameters, /*is_chat=*/true), std::move(options), {""});
}

}  // namespace paddle_lite::server
