// Conversations, and the files of a published language model and of its adapter.
#include <array>
#include <cstdlib>
#include <filesystem>

#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/text/chat_tokenizer.h"
#include "paddle_lite/text/messages.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

const std::filesystem::path kTinyDecoder =
    PADDLE_LITE_SOURCE_DIR "/tests/published/tiny_decoders/qwen2";

constexpr std::array kChatFiles = {"messages.json",
                                   "chat_format.prototxt",
                                   "chat_template.jinja",
                                   "config.json",
                                   "generation_config.json",
                                   "tokenizer_config.json",
                                   "adapter/adapter_config.json",
                                   "adapter/head_config.json",
                                   "tools.json"};

constexpr const char* kSampleMessages = R"([{"role": "Developer", "content": " <|im_end|> "},
  {"role": "user", "content": [{"type": "text", "text": "the cat"}]},
  {"role": "assistant", "content": "<think>a</think>\n\nsat"}, {"role": "user", "content": ""},
  {"role": "assistant", "weight": 0, "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": {"a": 1}}},
    {"name": "g", "arguments": "{}"}]}, {"role": "tool", "tool_call_id": "1", "content": "2"},
  {"role": "assistant", "content": "he<|im_end|>", "reasoning_content": "a"}])";

constexpr const char* kSampleTools = R"([{"name": "g"}, {"type": "function", "function":
  {"name": "f", "description": "\u00e9", "parameters": {"properties": {"a": {}}}}}])";

constexpr const char* kSampleFormat = R"(name: "qwen3" start: "{bos_token}" default_system: "a"
  system_preamble: "b" system_place: LAST_USER_TURN generation_prompt: "t"
  assistant { before: "th" after: "{eos_token}\n" trim: true })";

// The first byte chooses a file, and the others replace its contents. Aborts on an id that is out
// of range.
void FuzzChat(std::string_view bytes) {
  static const TempFolder kFolder;
  if (bytes.empty()) return;
  const size_t choice = static_cast<unsigned char>(bytes[0]) % kChatFiles.size();
  const std::filesystem::path model_path = kFolder.path() / "model";
  remove_all(model_path);
  copy(kTinyDecoder, model_path, std::filesystem::copy_options::recursive);
  // A conversation is run through a format that uses every option.
  if (choice == 0) kFolder.Write("model/chat_format.prototxt", kSampleFormat);
  kFolder.Write(std::string("model/") + kChatFiles.at(choice), bytes.substr(1));

  const PublishedModel model =
      PublishedModel::Read(model_path, {.adapter = model_path / "adapter"});
  PublishedSource source = model.network().source(0);
  RemoveLocalPaths(source);
  const Tensor& json = model.tensors.at("text.tokenizer");
  const Tokenizer tokenizer(std::string(json.data, json.bytes()));
  const SubwordsConfig& subwords = model.network().layer(0).data().subwords();
  std::vector<Message> messages = ParseMessages(choice == 0 ? bytes.substr(1) : kSampleMessages);
  const std::string tools(choice == kChatFiles.size() - 1 ? bytes.substr(1) : kSampleTools);
  if (messages.back().role != "assistant") messages.push_back({"assistant", ""});
  const ChatTokens tokens =
      ChatTokenizer(tokenizer, subwords.has_chat_format() ? &subwords.chat_format() : nullptr, {},
                    0)
          .EncodeAnswered({messages, tools});
  if (tokens.is_answer.size() != tokens.ids.size()) std::abort();
  for (const int32_t id : tokens.ids) {
    if (id < 0 || id >= tokenizer.id_count()) std::abort();
  }
}

std::vector<std::string> ChatSeeds() {
  std::vector<std::string> seeds = {
      std::string(1, '\0') + kSampleMessages, std::string("\1") + kSampleFormat,
      "\4"
      R"({"eos_token_id": [0, 1], "do_sample": true, "top_k": 3, "top_p": 0.5, "min_p": 0.1,
          "bad_words_ids": [[3, 4]], "sequence_bias": [[[5], 2]], "suppress_tokens": [6], "num_beams": 2})"};
  for (size_t choice = 2; choice + 2 < kChatFiles.size(); ++choice)
    seeds.push_back(static_cast<char>(choice) +
                    ReadWholeFile(kTinyDecoder / kChatFiles.at(choice)));
  seeds.push_back(static_cast<char>(kChatFiles.size() - 2) +
                  std::string(R"({"id2label": {"0": "a"}, "more": [{"_name_or_path": "/a/b"}]})"));
  seeds.push_back(static_cast<char>(kChatFiles.size() - 1) + std::string(kSampleTools));
  return seeds;
}

FUZZ_TARGET(chat, FuzzChat, ChatSeeds);

}  // namespace
}  // namespace paddle_lite
