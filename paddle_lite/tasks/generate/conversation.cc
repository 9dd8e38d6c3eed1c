#include "paddle_lite/tasks/generate/conversation.h"
#include <algorithm>
#include <numeric>
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

// Drops the oldest exchanges if the answer has no room. What remains is then read again, so they go
// until half of the room is free, and the next turns find their past in the cache. Returns false if
// the latest message does not fit the context even alone.
bool MakeRoomForAnswer(const RequestQueue& queue, schema::GenerateRequest options,
                       std::vector<Message>& messages, const RequestContext& caller) {
  const int64_t context = queue.loop().context;
  if (context == 0) return true;
  const auto length_without = [&](int64_t exchanges) {
    options.set_messages(MessagesToJson(std::span(messages).subspan(2 * exchanges)));
    return queue.CountPromptTokens(options);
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

}  // namespace

void Converse(TextGenerator& generator, schema::GenerateRequest options,
              const RequestContext& context,
              const std::function<void(const Generation&)>& on_answer) {
  Require(options.count() == 1,
          "a conversation has one answer to each message; --count needs --prompt");
  const RequestQueue& queue = generator.queue();
  queue.CountPromptTokens(options);  // A model that cannot chat fails before anything is typed.
  const bool is_typed = context.host().is_interactive;
  if (is_typed) context.Log("Type a message and press Enter. Ctrl-D ends the conversation.");
  std::vector<Message> messages;
  while (const std::optional<std::string> message = context.host().read_message()) {
    messages.push_back({"user", *message});
    if (!MakeRoomForAnswer(queue, options, messages, context)) {
      const std::string problem = fmt::format(
          "the message is longer than the model's context of {} tokens", queue.loop().context);
      Require(is_typed, "{}", problem);
      context.Log(problem);
      messages.pop_back();
      continue;
    }
    options.set_messages(MessagesToJson(messages));
    const Generation answer = generator.Generate(options, {context.host().on_text});
    on_answer(answer);
    messages.push_back({"assistant", answer.texts[0]});
    const FinishReason reason = answer.details[0].finish_reason;
    if (is_typed && reason == FinishReason::kMaxLength)
      context.Log(fmt::format("the answer was cut at {} tokens; see --max_length", answer.tokens));
    if (is_typed && reason == FinishReason::kFullContext)
      context.Log("the answer was cut, because the context is full");
  }
}

}  // namespace paddle_lite
