#include "paddle_lite/api/generator.h"

#include <utility>

#include "paddle_lite/generation/text_generator.h"
#include "paddle_lite/network/generation_defaults.h"
#include "paddle_lite/tasks/generate/generate.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

schema::GenerateRequest RequestOfOptions(const GenerateOptions& options) {
  schema::GenerateRequest request;
  const auto set_if_given = [&](std::string_view name, const auto& value) {
    if (value) SetGenerateOption(name, *value, request);
  };
  SetGenerateOption("count", options.count, request);
  SetGenerateOption("stop", options.stop, request);
  if (!options.choices.empty()) SetGenerateOption("choices", options.choices, request);
  set_if_given("max_length", options.max_length);
  set_if_given("temperature", options.temperature);
  set_if_given("top_k", options.top_k);
  set_if_given("top_p", options.top_p);
  set_if_given("min_p", options.min_p);
  set_if_given("repetition_penalty", options.repetition_penalty);
  set_if_given("logprobs", options.log_probabilities);
  set_if_given("seed", options.seed);
  request.set_prompt(options.prompt);
  request.set_chat(options.chat);
  request.set_system(options.system);
  if (!options.include_prompt) request.set_include_prompt(false);
  if (!options.json_schema.empty()) request.set_json_schema(options.json_schema);
  if (!options.regex.empty()) request.set_regex(options.regex);
  request.set_tools(options.tools);
  request.set_tool_choice(options.tool_choice);
  request.set_cache_key(options.cache_key);
  if (!options.messages.empty()) request.set_messages(MessagesToJson(options.messages));
  return request;
}

GenerateHost HostOfOptions(const GenerateOptions& options) {
  return {options.on_text, options.client, options.on_failure, options.on_part};
}

schema::GenerateRequest RequestOfOnePrompt(const ModelState& model, const Request& request) {
  Require(request.command() == "generate", "expected a request of generate, got one of {}",
          request.command());
  const auto& options = static_cast<const schema::GenerateRequest&>(request.message());
  return options.has_input() ? WithPromptOfRow(model, options) : options;
}

}  // namespace

bool Model::can_generate() const { return state_->graph.generation().has_value(); }

Generator::Generator(const Model& model, const GeneratorOptions& options)
    : generator_("Generator", std::make_unique<TextGenerator>(model.shared_state(), options)) {}
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

Generation Generator::Generate(const GenerateOptions& options) {
  GenerateHost host = HostOfOptions(options);
  // The callbacks may keep state, which the caller's own copies should see.
  if (options.on_text) host.on_text = std::cref(options.on_text);
  if (options.on_part) host.on_part = std::cref(options.on_part);
  return generator_->Generate(RequestOfOptions(options), host);
}

std::vector<Generation> Generator::GenerateAll(std::span<const GenerateOptions> requests) {
  return generator_->RunCall([&](int64_t call) {
    for (size_t i = 0; i < requests.size(); ++i) {
      try {
        generator_->Submit(RequestOfOptions(requests[i]), HostOfOptions(requests[i]), call);
      } catch (const Error& error) {
        if (requests.size() == 1) throw;
        Fail("request {}: {}", i, error.what());
      }
    }
  });
}

void Generator::GenerateFromFiles(const std::string& paths, const GenerateOptions& options,
                                  const std::function<void(Generation)>& on_result) {
  schema::GenerateRequest request = RequestOfOptions(options);
  request.mutable_input()->set_files(paths);
  GenerateForRows(*generator_, request, HostOfOptions(options),
                  [&](Generation result, const auto& /*kept*/) { on_result(std::move(result)); });
}

int64_t Generator::Submit(const GenerateOptions& options) {
  return generator_->Submit(RequestOfOptions(options), HostOfOptions(options));
}

int64_t Generator::Submit(const Request& request, GenerateHost host) {
  return generator_->Submit(RequestOfOnePrompt(generator_->model(), request), std::move(host));
}

std::vector<FinishedRequest> Generator::Step() { return generator_->Step(); }
bool Generator::Cancel(int64_t request) { return generator_->Cancel(request); }
int64_t Generator::pending() const { return generator_->pending(); }
void Generator::LimitCaches(int64_t bytes) { generator_->LimitCaches(bytes); }
int64_t Generator::cache_bytes() const { return generator_->caches().used_bytes(); }

int64_t Generator::CacheBytesFor(int64_t tokens) const {
  return generator_->caches().BytesFor(tokens);
}

bool Generator::stops_at_context() const { return generator_->loop().stops_at_context; }
int Generator::default_max_length() const { return DefaultMaxLength(generator_->loop()); }
int64_t Generator::context_length() const { return generator_->loop().context; }

int64_t Generator::CountPromptTokens(const GenerateOptions& options) const {
  return generator_->CountPromptTokens(RequestOfOptions(options));
}

int64_t Generator::CountPromptTokens(const Request& request) const {
  return generator_->CountPromptTokens(RequestOfOnePrompt(generator_->model(), request));
}

std::string Generator::AnswerOf(std::span<const Generation> results) const {
  return DumpJson(GenerateAnswerOf(generator_->codec(), results));
}

std::string Generator::TokenText(int32_t id) const { return generator_->codec().TextOf(id); }
std::string Generator::TokenBytes(int32_t id) const { return generator_->codec().BytesOf(id); }

}  // namespace paddle_lite
