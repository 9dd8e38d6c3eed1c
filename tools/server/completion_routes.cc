// The routes that generate text: /generate, /v1/completions and /v1/chat/completions.

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "tools/server/completion_writer.h"
#include "tools/server/openai_options.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr int kMaxTopTokens = 20;
constexpr int kDefaultCompletionTokens = 16;  // As in OpenAI's API.

CompletionStyle ReadStyle(Parameters& parameters, bool is_chat) {
  CompletionStyle style{.is_chat = is_chat, .streams = parameters.Flag("stream")};
  if (std::optional<Parameters> stream_options = parameters.Object("stream_options")) {
    style.streams_usage = stream_options->Flag("include_usage") && style.streams;
    stream_options->Find("include_obfuscation");
    stream_options->RefuseOthers();
  }
  return style;
}

// The older form of `tools` and `tool_choice`, in which an answer makes at most one call.
void ReadFunctions(Parameters& parameters, ClientRequest& request) {
  parameters.AllowOnly("tools", {Json::array()});
  request.Rename(parameters, "functions", "tools");
  request.Set("parallel_tool_calls", false, "functions");
  if (parameters.Find("function_call").is_object()) {
    request.Set("tool_choice", parameters.Object("function_call")->Text("name"), "function_call");
  } else {
    request.Rename(parameters, "function_call", "tool_choice");
  }
}

// Gives the JSON of the messages, with each call of the older form among `tool_calls`.
std::string ReadMessages(Parameters& parameters) {
  const Json& given = parameters.Get("messages");
  const auto has_call = [](const Json& message) {
    return message.contains("function_call") && !message["function_call"].is_null();
  };
  if (std::none_of(given.begin(), given.end(), has_call)) return parameters.AsWritten("messages");
  std::vector<std::string> messages;
  parameters.ForEachObject("messages", [&](Parameters& message) {
    std::string& json = messages.emplace_back(message.text());
    if (message.Find("function_call").is_null()) return;
    json.insert(json.size() - 1,
                fmt::format(R"(,"tool_calls":[{}])", message.AsWritten("function_call")));
  });
  return fmt::format("[{}]", fmt::join(messages, ","));
}

Work Complete(Parameters& parameters, CompletionStyle style, Prompts prompts) {
  if (const Json top = prompts.shared.ValueOf("logprobs"); !top.is_null()) {
    style.has_log_probabilities = true;
    style.top_tokens = top.get<int>();
  }
  prompts.shared.PassOthers(parameters);
  const int choices =
      prompts.shared.ValueOf("count").get<int>() * static_cast<int>(prompts.values.size());
  return [style, choices, prompts = std::move(prompts)](ServedModel& model, const auto& reply) {
    const auto writer = std::make_shared<CompletionWriter>(style, model.options().name,
                                                           model.texts().generator(), reply);
    TextAnswer answer{reply, writer->BytesOfToken(),
                      std::bind_front(&CompletionWriter::Finish, writer)};
    if (style.streams) {
      answer.on_piece = std::bind_front(&CompletionWriter::SendPiece, writer);
      answer.on_part = std::bind_front(&CompletionWriter::SendPart, writer);
    }
    if (model.texts().Add(prompts, std::move(answer)) && style.streams) writer->Start(choices);
  };
}

// The items of a list, or else the one value, each as JSON.
std::vector<std::string> SplitPrompts(Parameters& parameters, const char* name,
                                      const ClientRequest& request) {
  const Json& given = parameters.Find(name);
  const std::string written = parameters.AsWritten(name);
  if (!given.is_array()) return {written};
  if (given.empty()) RefuseValue(name, "a list that is not empty", given);
  CheckItemCount(name, std::ssize(given),
                 kMaxChoicesOfRequest / request.ValueOf("count").get<int>());
  const std::vector<std::string_view> items = ItemsAsWritten(written);
  return {items.begin(), items.end()};
}

}  // namespace

Work GenerateRoute(Parameters& parameters, ClientRequest request) {
  const char* name = parameters.NameOfInput();
  const Json& rows = parameters.Find(name);
  request.Set("input", nullptr, name);
  request.PassOthers(parameters);
  std::vector<std::string> values = SplitPrompts(parameters, name, request);
  for (std::string& row : values) {
    if (!rows.is_null()) row.insert(0, 1, '[') += ']';
  }
  // The answer is a tree of JSON at first.
  constexpr int64_t kBytesOfToken = 160;  // That covers reasoning and calls too.
  constexpr int64_t kBytesOfLogProbability = 512;
  const Json top = request.ValueOf("logprobs");
  const int64_t bytes_of_token =
      kBytesOfToken + (top.is_null() ? 0 : (top.get<int>() + 2) * kBytesOfLogProbability);
  return [bytes_of_token, prompts = Prompts{std::move(request), "input", name, std::move(values)}](
             ServedModel& model, const auto& reply) {
    const auto finish = [&model, reply, bytes_of_token](const std::vector<Generation>& results) {
      int64_t tokens = 0;
      for (const Generation& result : results) tokens += result.tokens;
      RequireMemory(tokens * bytes_of_token);
      reply->Send({model.texts().generator().AnswerOf(results)});
    };
    model.texts().Add(prompts, {reply, bytes_of_token, finish});
  };
}

Work CompletionsRoute(Parameters& parameters, ClientRequest request) {
  ReadSampling(parameters, request);
  request.Rename(parameters, "n", "count");
  const Json& max_tokens = parameters.Find("max_tokens");
  request.Set("max_length", max_tokens.is_null() ? Json(kDefaultCompletionTokens) : max_tokens,
              "max_tokens");
  request.Set("include_prompt", parameters.Flag("echo"), "echo");
  if (const auto top = parameters.Integer("logprobs", 0, kMaxTopTokens)) {
    request.Set("logprobs", *top, "logprobs");
    // Together they ask for the log-probabilities of the prompt's tokens, which are not computed.
    parameters.AllowOnly("echo", {false});
  }
  parameters.AllowOnly("best_of", {request.ValueOf("count")});
  parameters.AllowOnly("suffix", {""});
  const Json& prompt = parameters.Get("prompt");
  const bool has_ids = prompt.is_array() && !prompt.empty() && !prompt[0].is_string();
  if (!has_ids) parameters.Texts("prompt");
  std::vector<std::string> values = has_ids && !prompt[0].is_array()
                                        ? std::vector{parameters.AsWritten("prompt")}
                                        : SplitPrompts(parameters, "prompt", request);
  for (const char* option : {"tools", "prompt_ids"}) request.Set(option, nullptr, option);
  return Complete(
      parameters, ReadStyle(parameters, /*is_chat=*/false),
      {std::move(request), has_ids ? "prompt_ids" : "prompt", "prompt", std::move(values)});
}

Work ChatRoute(Parameters& parameters, ClientRequest request) {
  ReadSampling(parameters, request);
  request.Rename(parameters, "n", "count");
  request.Rename(parameters, "max_tokens", "max_length");
  if (!parameters.Find("max_completion_tokens").is_null())  // The newer name wins.
    request.Rename(parameters, "max_completion_tokens", "max_length");
  request.Set("include_prompt", false, "echo");
  const int64_t top = parameters.Integer("top_logprobs", 0, kMaxTopTokens).value_or(0);
  if (parameters.Flag("logprobs")) {
    request.Set("logprobs", top, "top_logprobs");
  } else if (top > 0) {
    parameters.Refuse("top_logprobs", "it only if logprobs is true");
  }

  CompletionStyle style = ReadStyle(parameters, /*is_chat=*/true);
  style.has_function_call = !parameters.Find("functions").empty();
  if (style.has_function_call) {
    ReadFunctions(parameters, request);
  } else {
    ReadTools(parameters, request);
    parameters.AllowOnly("function_call", {"none", "auto"});
  }
  style.may_call = request.BytesOf("tools") > 0;
  if (std::optional<Parameters> format = parameters.Object("response_format"))
    ReadFormat(*format, "response_format", request);
  ReadTemplateArguments(parameters, parameters.Find("reasoning_effort"), request);
  parameters.AllowOnly("modalities", {Json::array({"text"})});
  parameters.AllowOnly("verbosity", {"medium"});
  return Complete(parameters, style,
                  {std::move(request), "messages", "messages", {ReadMessages(parameters)}});
}

}  // namespace paddle_lite::server
