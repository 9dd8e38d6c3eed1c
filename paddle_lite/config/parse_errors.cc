// Rewords the errors of protobuf's parser.

#include <fmt/format.h>

#include <vector>

#include "base/suggestion.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Every option that a block can hold, at any depth.
void CollectFields(const Descriptor& block, std::vector<const FieldDescriptor*>& fields) {
  for (int i = 0; i < block.field_count(); ++i) {
    fields.push_back(block.field(i));
    if (const Descriptor* inner = block.field(i)->message_type()) CollectFields(*inner, fields);
  }
}

std::string ExplainUnknownOption(const std::string& block_type, const std::string& word) {
  const Descriptor* block =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(block_type);
  if (const FieldDescriptor* extension = block == nullptr ? nullptr : FindOption(*block, word))
    return fmt::format("a block from outside the project is written `[{}] {{ }}`",
                       extension->full_name());
  std::vector<std::string> choices;
  for (int i = 0; block != nullptr && i < block->field_count(); ++i) {
    const FieldDescriptor& field = *block->field(i);
    choices.emplace_back(field.name());
    if (field.message_type() != nullptr && field.message_type()->FindFieldByName(word) != nullptr) {
      return fmt::format("unknown option \"{}\" here; it belongs inside `{} {{ }}`", word,
                         field.name());
    }
  }
  if (block != TrainerConfig::descriptor() &&
      (TrainerConfig::descriptor()->FindFieldByName(word) != nullptr ||
       ModelConfig::descriptor()->FindFieldByName(word) != nullptr)) {
    return fmt::format("unknown option \"{}\" here; is a `}}` missing before it?", word);
  }
  return fmt::format("unknown option \"{}\"{}", word, Suggest(word, choices));
}

std::string ExplainUnknownValue(const std::string& word, const std::string& option) {
  std::vector<const FieldDescriptor*> fields;
  CollectFields(*TrainerConfig::descriptor(), fields);
  std::vector<std::string> choices;
  for (const FieldDescriptor* field : fields) {
    if (field->name() != option || field->enum_type() == nullptr) continue;
    for (int i = 0; i < field->enum_type()->value_count(); ++i) {
      choices.emplace_back(field->enum_type()->value(i)->name());
    }
  }
  return fmt::format("unknown {} {}{}", option, word, Suggest(word, choices));
}

// `before` ends in the name of a block, which was given a value as if it were an option.
ParseProblem ExplainValueForBlock(const std::string& before) {
  const size_t end = before.find_last_not_of(": \t") + 1;
  const size_t start = before.substr(0, end).find_last_of("{} \t") + 1;
  const std::string word = before.substr(start, end - start);
  std::string message = fmt::format("expected a block, as in `{} {{ }}`", word);
  for (int i = 0; i < LayerConfig::descriptor()->field_count(); ++i) {
    const FieldDescriptor& block = *LayerConfig::descriptor()->field(i);
    const FieldDescriptor* option =
        block.message_type() == nullptr ? nullptr : block.message_type()->FindFieldByName(word);
    if (option != nullptr && option->message_type() == nullptr)
      message += fmt::format("; with a value, it belongs inside `{} {{ }}`", block.name());
  }
  return {message, word};
}

}  // namespace

ParseProblem ExplainParseError(const std::string& message, const std::string& before) {
  const std::vector<std::string> parts = SplitList(message, '"');  // Odd ones were in quotes.
  const std::string got = message.substr(message.rfind(' ') + 1);
  if (message.starts_with("Message type") && parts.size() >= 4) {
    return {ExplainUnknownOption(parts[1], parts[3]), parts[3]};
  }
  if (message.starts_with("Extension") && parts.size() >= 2) {
    return {fmt::format("unknown block [{}]; is its layer linked in, or loaded with --plugin?",
                        parts[1]),
            parts[1]};
  }
  if (message.starts_with("Unknown enumeration value") && parts.size() >= 4) {
    return {ExplainUnknownValue(parts[1], parts[3]), parts[1]};
  }
  if (message.starts_with("Expected \"{\"") && Trim(before).ends_with(':'))
    return ExplainValueForBlock(before);
  if (message.starts_with("Non-repeated field") && parts.size() >= 2) {
    return {fmt::format("\"{}\" is given twice", parts[1]), parts[1]};
  }
  if (message.starts_with("Expected string, got: ") && !got.empty()) {
    return {fmt::format("expected text in quotes, got {0}; did you mean \"{0}\"?", got)};
  }
  if (message.starts_with("Expected integer or identifier, got: \"")) {
    return {fmt::format("expected a word without quotes, got {}", got)};
  }
  if (message == "Expected identifier, got: ") return {"the file ends early; is a `}` missing?"};
  if (message == "Expected identifier, got: /") return {"a comment starts with `#`, not with `/`"};
  if (message.starts_with("Interpreting non ascii")) {
    return {"expected ASCII outside quotes; is this a curly quote or a no-break space?"};
  }
  return {FoldCase(message.substr(0, 1)) + message.substr(1)};
}

}  // namespace paddle_lite
