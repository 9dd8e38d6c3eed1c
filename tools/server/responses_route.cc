// /v1/responses, which is a chat in other words. The server stores nothing between requests.

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "tools/server/openai_options.h"
#include "tools/server/response_writer.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr std::string_view kNothingIsStored =
    "this server stores no responses, conversations or prompts; send all earlier items in "
    "\"input\"";

// A string, or a list of parts that all have text.
std::string ReadContent(Parameters& item, const char* name) {
  if (!item.Get(name).is_array()) return item.Text(name);
  std::string text;
  item.ForEachObject(name, [&](Parameters& part) {
    const std::string_view type =
        part.Choice("type", {"input_text", "output_text", "reasoning_text", "text", "refusal"});
    text += part.Text(type == "refusal" ? "refusal" : "text");
  });
  return text;
}

// An answer's reasoning, text and calls are items of their own, but one message of a chat.
void AddItem(Parameters& item, std::vector<Message>& messages) {
  if (item.Find("type") == "item_reference") {
    throw HttpError(kBadRequest, fmt::format("{}: {}", item.NameOf("type"), kNothingIsStored),
                    item.NameOf("type"), "unsupported_parameter");
  }
  const std::string_view type =
      item.Choice("type", {"message", "function_call", "function_call_output", "reasoning"});
  const bool follows_answer = !messages.empty() && messages.back().role == "assistant";
  if (type == "function_call") {
    if (!follows_answer) messages.push_back({"assistant", ""});
    messages.back().tool_calls.push_back(
        {item.Text("call_id"), item.Text("name"), item.Text("arguments")});
  } else if (type == "function_call_output") {
    messages.push_back({.role = "tool",
                        .content = ReadContent(item, "output"),
                        .tool_call_id = item.Text("call_id")});
  } else if (type == "reasoning") {
    // A summary, or another server's encrypted reasoning, is of no use to the model.
    std::string reasoning = item.Find("content").is_null() ? "" : ReadContent(item, "content");
    if (!reasoning.empty()) messages.push_back({"assistant", "", std::move(reasoning)});
  } else {
    const std::string role = item.Text("role");
    if (role != "assistant" || !follows_answer || !messages.back().content.empty())
      messages.push_back({role, ""});
    messages.back().content = ReadContent(item, "content");
  }
}

std::string WriteMessage(const Message& message) {
  std::string json =
      fmt::format(R"({{"role":{},"content":{})", Quote(message.role), Quote(message.content));
  if (!message.reasoning.empty()) json += R"(,"reasoning_content":)" + Quote(message.reasoning);
  if (!message.tool_call_id.empty()) json += R"(,"tool_call_id":)" + Quote(message.tool_call_id);
  std::vector<std::string> calls;
  calls.reserve(message.tool_calls.size());
  for (const auto& [id, name, arguments] : message.tool_calls) {
    calls.push_back(fmt::format(R"({{"id":{},"function":{{"name":{},"arguments":{}}}}})", Quote(id),
                                Quote(name), Quote(arguments)));
  }
  if (!calls.empty()) json += fmt::format(R"(,"tool_calls":[{}])", fmt::join(calls, ","));
  return json + '}';
}

// Gives the JSON of the option `messages`.
std::string ReadInput(Parameters& parameters) {
  std::vector<Message> messages;
  if (!parameters.Find("instructions").is_null())
    messages.push_back({"system", parameters.Text("instructions")});
  if (parameters.Get("input").is_array()) {
    parameters.ForEachObject("input", [&](Parameters& item) { AddItem(item, messages); });
  } else {
    messages.push_back({"user", parameters.Text("input")});
  }
  std::string json = "[";
  for (const Message& message : messages)
    json.append(json.size() > 1 ? "," : "").append(WriteMessage(message));
  return json + ']';
}

void RefuseWhatIsLacking(Parameters& parameters) {
  for (const char* name : {"previous_response_id", "conversation", "prompt"}) {
    if (parameters.Find(name).is_null()) continue;
    throw HttpError(kBadRequest, fmt::format("{}: {}", name, kNothingIsStored), name,
                    "unsupported_parameter");
  }
  parameters.AllowOnly("background", {false});
  parameters.AllowOnly("truncation", {"disabled"});
  parameters.AllowOnly("top_logprobs", {0});
  // All else that can be included is a part of items that this server never gives.
  const Json& include = parameters.Find("include");
  if (std::find(include.begin(), include.end(), "message.output_text.logprobs") != include.end())
    parameters.Refuse("include", "no log-probabilities, which /v1/chat/completions gives");
  parameters.Find("max_tool_calls");  // It counts only OpenAI's built-in tools.
  parameters.Find("stream_options");
}

std::string EchoOf(Parameters& parameters) {
  std::vector<std::string> members;
  for (const auto& [name, by_default] :
       std::initializer_list<std::pair<const char*, const char*>>{{"instructions", "null"},
                                                                  {"max_output_tokens", "null"},
                                                                  {"metadata", "{}"},
                                                                  {"parallel_tool_calls", "true"},
                                                                  {"temperature", "null"},
                                                                  {"text", "null"},
                                                                  {"tool_choice", R"("auto")"},
                                                                  {"tools", "[]"},
                                                                  {"top_p", "null"}}) {
    members.push_back(
        fmt::format(R"("{}":{})", name,
                    parameters.Find(name).is_null() ? by_default : parameters.AsWritten(name)));
  }
  return fmt::to_string(fmt::join(members, ","));
}

}  // namespace

Work ResponsesRoute(Parameters& parameters, ClientRequest request) {
  RefuseWhatIsLacking(parameters);
  ReadSampling(parameters, request);
  ReadTools(parameters, request);
  if (std::optional<Parameters> text = parameters.Object("text")) {
    text->AllowOnly("verbosity", {"medium"});
    if (std::optional<Parameters> format = text->Object("format"))
      ReadFormat(*format, "text.format", request);
    text->RefuseOthers();
  }
  std::optional<Parameters> reasoning = parameters.Object("reasoning");
  ReadTemplateArguments(parameters, reasoning ? reasoning->Find("effort") : Json(), request);
  request.Rename(parameters, "max_output_tokens", "max_length");
  request.Set("include_prompt", false, "echo");
  // A response has one answer, to its `input`, and no place for log-probabilities.
  for (const char* option : {"count", "messages", "logprobs"}) request.Set(option, nullptr, option);
  std::string messages = ReadInput(parameters);
  request.PassOthers(parameters);

  return [style = ResponseStyle{parameters.Flag("stream"), EchoOf(parameters)},
          prompts = Prompts{std::move(request), "messages", "input", {std::move(messages)}}](
             ServedModel& model, const auto& reply) {
    const auto writer = std::make_shared<ResponseWriter>(style, model.options().name,
                                                         model.texts().generator(), reply);
    TextAnswer answer{.reply = reply,
                      .bytes_of_token = writer->BytesOfToken(),
                      .finish = std::bind_front(&ResponseWriter::Finish, writer),
                      .other_bytes = writer->OtherBytes()};
    if (style.streams) {
      answer.on_piece = [writer](int /*sample*/, std::string_view text) { writer->AddText(text); };
      answer.on_part = [writer](int /*sample*/, const AnswerPart& part) { writer->AddPart(part); };
    }
    if (model.texts().Add(prompts, std::move(answer)) && style.streams) writer->Start();
  };
}

}  // namespace paddle_lite::server
