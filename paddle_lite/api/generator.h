// Autoregressive text generation, with a model whose config has a `generation` block.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/api/request.h"
#include "paddle_lite/types/generation.h"
#include "paddle_lite/types/message.h"

namespace paddle_lite {

class TextGenerator;

// Generates text with continuous batching: samples of any lengths join and leave a running batch,
// each with its own KV cache and recurrent state. Only one thread may use it at a time, and on_text
// may not call it. It shares the model's weights, and keeps them alive.
class Generator {
 public:
  explicit Generator(const Model& model, const GeneratorOptions& options = {});
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  // Each call uses new random numbers, so the same options give different samples.
  Generation Generate(const GenerateOptions& options);
  // Runs the requests together. Each gets the random numbers that it would get from Generate.
  std::vector<Generation> GenerateAll(std::span<const GenerateOptions> requests);
  // Runs a request for each row of a comma-separated list of files, from the column `prompt` or
  // `messages`, and passes on the results in order. Its memory does not grow with the files.
  void GenerateFromFiles(const std::string& paths, const GenerateOptions& options,
                         const std::function<void(Generation)>& on_result);

  // The next four are for a server, whose requests come at any time. The functions above cannot be
  // called while any is pending.

  // Checks and queues a request, and returns its number.
  int64_t Submit(const GenerateOptions& options);
  // The same for a request of the command `generate`, whose `input` may have one row. Its options
  // for loading a model, and its batch_size, do not apply.
  int64_t Submit(const Request& request, GenerateHost host);
  // Draws a token for each running sample, prefills some more of the new prompts, and calls
  // on_text. Returns the requests that this finished. If it throws, all requests are dropped; see
  // on_failure.
  std::vector<FinishedRequest> Step();
  // Drops a request, which Step then never returns. Returns false if it was not pending.
  bool Cancel(int64_t request);
  int64_t pending() const;  // The number of unfinished requests.

  // Limits the memory of the KV caches, of running and finished samples together. At first the
  // limit is half of the memory that the process can still take. Samples that do not fit wait, but
  // one always runs.
  void LimitCaches(int64_t bytes);
  int64_t cache_bytes() const;                  // What they take now.
  int64_t CacheBytesFor(int64_t tokens) const;  // What a sample of so many tokens takes.

  int64_t context_length() const;  // In tokens. 0 means that there is no limit.
  bool stops_at_context() const;   // Otherwise a full context drops its oldest tokens.
  int default_max_length() const;  // That of a request that gives none.
  // The length of a request's prompt or conversation, as the model would read it.
  int64_t CountPromptTokens(const GenerateOptions& options) const;
  int64_t CountPromptTokens(const Request& request) const;
  // The JSON with which the command `generate` answers, for these results.
  std::string AnswerOf(std::span<const Generation> results) const;
  // One token's text. Bytes that are only part of a character become U+FFFD.
  std::string TokenText(int32_t id) const;
  // The same as it stands in the middle of a text: a subword keeps its space, and a part of a
  // character keeps its bytes.
  std::string TokenBytes(int32_t id) const;

 private:
  PimplPointer<std::unique_ptr<TextGenerator>> generator_;
};

}  // namespace paddle_lite
