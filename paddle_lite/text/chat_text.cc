// Writes a conversation as one text, in a model's chat format.

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/chat_tokenizer.h"
#include "paddle_lite/text/messages.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite {
namespace {

std::string_view AfterLineBreaks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

struct ReasonedAnswer {
  std::string_view reasoning;
  std::string_view content;
};

// Reasoning has a field of its own, or else stands between `opening` and `mark` in the content.
ReasonedAnswer SplitReasoning(const Message& answer, std::string_view opening,
                              std::string_view mark) {
  ReasonedAnswer parts{answer.reasoning, answer.content};
  const size_t end = parts.content.find(mark);
  if (parts.reasoning.empty() && end != std::string_view::npos) {
    parts.reasoning = parts.content.substr(0, end);
    const size_t start = opening.empty() ? std::string_view::npos : parts.reasoning.rfind(opening);
    if (start != std::string_view::npos) parts.reasoning.remove_prefix(start + opening.size());
    parts.content = AfterLineBreaks(parts.content.substr(parts.content.rfind(mark) + mark.size()));
  }
  parts.reasoning =
      AfterLineBreaks(parts.reasoning.substr(0, parts.reasoning.find_last_not_of('\n') + 1));
  return parts;
}

class ChatWriter {
 public:
  explicit ChatWriter(const ChatFormat& format)
      : format_(format),
        generation_prompt_(format.has_generation_prompt() ? format.generation_prompt()
                                                          : format.assistant().before()) {
    Require(format.assistant().before().starts_with(generation_prompt_),
            "in a chat format, the assistant's `before` should start with the generation_prompt");
  }

  ChatText Write(std::span<const Message> messages, bool opens_answer) {
    std::optional<std::string_view> system;
    if (format_.has_default_system()) system = format_.default_system();
    if (!messages.empty() && ParseRole(messages[0].role) == Role::kSystem) {
      system = messages[0].content;
      messages = messages.subspan(1);
    }
    const Message* host = system ? FindTurnForSystem(messages) : nullptr;
    AddControl(format_.start());
    if (system && host == nullptr) AddSystem(*system, format_.system_preamble());
    for (const Message& message : messages) {
      const Role role = ParseRole(message.role);
      if (role == Role::kSystem) {
        Require(format_.system_place() == ChatFormat::OWN_TURN,
                "the model's chat format takes a system message only at the start");
        AddSystem(message.content, "");
      } else if (role == Role::kAssistant) {
        AddAnswer(message, /*is_last=*/!opens_answer && &message == &messages.back());
      } else {
        AddControl(format_.user().before());
        if (&message == host) AddSystem(*system, format_.system_preamble());
        AddContent(format_.user(), message.content);
        AddControl(format_.user().after());
      }
    }
    if (opens_answer) AddControl(generation_prompt_);
    return std::move(chat_);
  }

 private:
  uint32_t size() const { return static_cast<uint32_t>(chat_.text.size()); }

  // The user's turn that the system message opens, or null if that is a turn of its own.
  const Message* FindTurnForSystem(std::span<const Message> messages) const {
    if (format_.system_place() == ChatFormat::OWN_TURN) return nullptr;
    const Message* found = nullptr;
    for (const Message& message : messages) {
      if (ParseRole(message.role) != Role::kUser) continue;
      found = &message;
      if (format_.system_place() == ChatFormat::FIRST_USER_TURN) break;
    }
    Require(found != nullptr,
            "the model's chat format puts the system message into one of the user's, but there is "
            "none");
    return found;
  }

  void Append(std::string_view text) {
    Require(chat_.text.size() + text.size() <= subwords::kMaxTokenizedTextBytes,
            "a conversation may have at most {} MiB", subwords::kMaxTokenizedTextBytes >> 20);
    chat_.text += text;
  }

  void AddControl(std::string_view text) {
    std::vector<subwords::ByteRange>& ranges = chat_.control_ranges;
    if (ranges.empty() || ranges.back().end != size()) ranges.push_back({size(), size()});
    Append(text);
    ranges.back().end = size();
  }

  void AddContent(const ChatTurn& turn, std::string_view content) {
    Require(IsValidUtf8(content), "expected UTF-8 text");
    if (turn.trim()) {
      content.remove_prefix(subwords::SkipWhiteSpace(content, 0));
      content = content.substr(0, subwords::SkipWhiteSpaceBack(content, content.size()));
    }
    Append(content);
  }

  void AddSystem(std::string_view content, std::string_view preamble) {
    Require(format_.has_system(), "the model's chat format has no system messages");
    AddControl(format_.system().before());
    AddControl(preamble);
    AddContent(format_.system(), content);
    AddControl(format_.system().after());
  }

  void AddAnswer(const Message& answer, bool is_last) {
    const auto begin = static_cast<uint32_t>(size() + generation_prompt_.size());
    AddControl(format_.assistant().before());
    AddContent(format_.assistant(), AddReasoning(answer, is_last));
    chat_.answers.push_back({begin, size()});
    AddControl(format_.assistant().after());
  }

  // Only the last answer keeps its reasoning. Returns the content that follows.
  std::string_view AddReasoning(const Message& answer, bool is_last) {
    const std::string_view mark = format_.reasoning_end();
    const std::string_view empty = format_.empty_reasoning();
    if (mark.empty()) {
      if (is_last) AddControl(empty);
      return answer.content;
    }
    // In "<think>\n\n</think>\n\n", the reasoning goes between the first two line breaks.
    const size_t gap = empty.find(fmt::format("\n{}", mark));
    const bool has_gap = gap != std::string_view::npos;
    const auto [reasoning, content] =
        SplitReasoning(answer, has_gap ? Trim(empty.substr(0, gap)) : "", mark);
    if (!is_last) return content;
    if (has_gap) {
      AddControl(empty.substr(0, gap));
      AddContent({}, reasoning);
      AddControl(empty.substr(gap));
    } else {
      Require(answer.reasoning.empty(),
              "the chat format has no place for \"reasoning_content\"; write it in the content");
      if (answer.content.find(mark) != std::string::npos) return answer.content;
      AddControl(empty);
    }
    return AfterLineBreaks(content);
  }

  const ChatFormat& format_;
  std::string_view generation_prompt_;
  ChatText chat_;
};

}  // namespace

ChatText RenderChat(const ChatFormat& format, std::span<const Message> messages,
                    bool opens_answer) {
  Require(
      !format.is_unknown(),
      "the model's chat template is none of those that paddle_lite knows; name a format or give "
      "its file with --chat_format=NAME|FILE, put a chat_format.prototxt in the model's folder, "
      "or write `subwords {{ chat_format {{ ... }} }}` in the config");
  Require(format.has_user() && format.has_assistant(),
          "a chat format needs a `user` and an `assistant` block; only a pretrained model can take "
          "them from a `name`");
  return ChatWriter(format).Write(messages, opens_answer);
}

}  // namespace paddle_lite
