// A request for generated text, and its result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/types/message.h"

namespace paddle_lite {

// A streamed piece of a chat's answer that is no part of its text.
struct AnswerPart {
  enum class Kind : uint8_t {
    kReasoning,  // `text` is a piece of the reasoning.
    kCall,       // A tool call begins. `text` is the tool's name.
    kArguments,  // `text` is a piece of the latest call's arguments.
  };

  Kind kind;
  std::string_view text;
  int call = 0;  // The call's place in the answer, from 0.
  std::string_view call_id = {};
};

// The options of the command `generate` that C++ can name, with a GenerateHost's members. A Request
// has them all.
struct GenerateOptions {
  // The text that each sample continues. For a model that was trained on plain ids, give the ids
  // separated by spaces.
  std::string prompt = {};
  int count = 1;  // The number of samples to generate.
  // The limit on new tokens in each sample. Without it, a sample runs to the model's end token or
  // its context, and one of a model that has no end token gets 200 tokens.
  std::optional<int> max_length = {};
  // These override the options of the model's sampling_id layer. A temperature of 0 is greedy
  // decoding.
  std::optional<float> temperature = {};
  std::optional<int> top_k = {};
  std::optional<float> top_p = {};
  // Streams the text. It gets each sample in turn, piece by piece, starting with the prompt, and
  // `ends` is set on a sample's last piece. A piece is whole UTF-8 characters, and never part of a
  // stop string. Returning false stops all the samples.
  std::function<bool(int sample, std::string_view piece, bool ends)> on_text = {};

  // Whether the prompt is a user's message, which the model answers. The texts are then the answers
  // alone. It is implied by `messages`.
  bool chat = false;
  std::string system = {};  // The system message of a chat whose `messages` do not start with one.
  std::vector<Message> messages = {};  // The conversation so far. A `prompt` is added at its end.
  std::vector<std::string> stop = {};  // A sample ends before the first of these that it writes.
  // These override the options of the model's `generation` block.
  std::optional<float> min_p = {};
  std::optional<float> repetition_penalty = {};
  // If set, each token's log-probability is recorded, with this many of the likeliest tokens.
  std::optional<int> log_probabilities = {};
  // If set, the samples depend on this and not on the generator's seed or its earlier calls.
  std::optional<uint64_t> seed = {};
  bool include_prompt =
      true;  // Whether each text begins with the prompt, unless it is a chat or is constrained.

  // At most one of these three constrains the texts. The first is the schema's JSON.
  std::string json_schema = {};
  std::string regex = {};
  std::vector<std::string> choices = {};
  std::string tools = {};            // The JSON of a list in OpenAI's form.
  std::string tool_choice = "auto";  // Or "required", "none", or a tool's name.
  // Streams reasoning and tool calls, in order with the pieces of on_text.
  std::function<void(int sample, const AnswerPart& part)> on_part = {};

  // The rest is for a server. Requests with different keys never share a cached prefix, so that one
  // user cannot tell what another has sent.
  std::string cache_key = {};
  // The requests of different clients take turns in the batch. Those of one client wait for a free
  // place.
  int64_t client = 0;
  // If it is set and the request fails in a step, as by a lack of memory, then only this request is
  // dropped, and its exception comes here. It may not call the generator.
  std::function<void(const std::exception_ptr&)> on_failure = {};
};

// What the caller gives beside a Request. Each member is as in GenerateOptions.
struct GenerateHost {
  std::function<bool(int sample, std::string_view piece, bool ends)> on_text = {};
  int64_t client = 0;
  std::function<void(const std::exception_ptr&)> on_failure = {};
  std::function<void(int sample, const AnswerPart& part)> on_part = {};
};

enum class FinishReason : uint8_t {
  kCancelled,  // on_text returned false.
  kEndToken,
  kStopString,
  kMaxLength,
  kFullContext,
  kToolCalls,  // The answer has ended, and makes calls.
};

// "cancelled", "end_token", "stop_string", "max_length", "full_context" or "tool_calls".
std::string_view ToString(FinishReason reason);

struct RankedToken {
  int32_t id = 0;
  float log_probability = 0;
};

struct SampleDetails {
  FinishReason finish_reason = FinishReason::kCancelled;
  int64_t prompt_tokens = 0;
  int64_t reused_tokens = 0;      // How many of the prompt's tokens were already in a KV cache.
  std::vector<int32_t> ids = {};  // The tokens drawn, with an end token or those of a stop string.
  // If they were asked for, these have an entry for each of `ids`. They are natural logarithms of
  // the model's own probabilities, before the penalty, the temperature and the filters.
  std::vector<float> log_probabilities = {};
  std::vector<std::vector<RankedToken>> top_tokens = {};  // The likeliest first.
  // With those comes what each token adds to the text: its space too, or a part of a character, or
  // nothing if it is a special token.
  std::vector<std::string> token_bytes = {};
  // These parts of a chat's answer are not in its text.
  std::string reasoning = {};
  std::vector<ToolCall> tool_calls = {};
  bool is_constrained = false;  // Whether it ended under a constraint, or in a tool call.
};

struct Generation {
  std::vector<std::string> texts;  // Each begins with the prompt; see include_prompt.
  int64_t tokens = 0;              // The tokens generated in all, including end-of-sequence tokens.
  // The prompt's tokens that training did not see. RunOptions::on_notice is told of them too.
  std::vector<std::string> unseen;
  std::vector<SampleDetails> details = {};  // One for each text.
};

struct FinishedRequest {
  int64_t request = 0;  // As Submit returned it.
  Generation generation;
};

struct GeneratorOptions {
  int threads = 1;                    // Includes the calling thread. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // The seed for sampling. By default, the model's.
  int batch_size = 64;                // The most samples that run at once.
  // Whether a prompt takes its beginning from the KV cache of a running or recently finished
  // sample.
  bool reuse_prefixes = true;
  size_t kept_samples = 64;  // The most finished samples whose caches are kept for that.
};

}  // namespace paddle_lite
