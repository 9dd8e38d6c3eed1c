#include "paddle_lite/generation/text_generator.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/usable_memory.h"
#include "math/philox.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/network/generation_defaults.h"
#include "paddle_lite/requests/option.h"

namespace paddle_lite {

int DefaultMaxLength(const GenerationLoop& loop) {
  constexpr int kWithoutEndToken = 200;
  // Greedy decoding can repeat itself for ever, so a network without a context needs a bound too.
  constexpr int kWithoutContext = 65'536;
  if (loop.end_ids.empty()) return kWithoutEndToken;
  if (loop.stops_at_context) return INT32_MAX;
  if (loop.context == 0) return kWithoutContext;
  // A context that slides never fills, so the sample may have one context of new tokens.
  return static_cast<int>(std::clamp<int64_t>(loop.context, kWithoutEndToken, INT32_MAX));
}

std::string_view ToString(FinishReason reason) {
  constexpr std::array<std::string_view, 6> kNames = {"cancelled",  "end_token",    "stop_string",
                                                      "max_length", "full_context", "tool_calls"};
  return kNames.at(static_cast<size_t>(reason));
}

TextGenerator::TextGenerator(const SharedModel& model, const GeneratorOptions& options)
    : model_(*model),
      context_(model, options.threads, options.seed),
      scheduler_(context_.network(), options.reuse_prefixes, options.batch_size,
                 options.kept_samples),
      chooser_(model->graph, scheduler_.decoder()),
      codec_(model->graph.node(loop().feed)),
      rules_(codec_, loop().end_ids),
      notice_(NoticeOf(model->options)),
      batch_size_(options.batch_size) {
  schema::GenerateRequest checked;
  SetGenerateOption("batch_size", batch_size_, checked);
  LimitCaches(SpareMemory() / 2);
}

int64_t TextGenerator::pending() const {
  int64_t count = 0;
  for (const auto& [number, client] : clients_)
    count += std::ssize(client.waiting) + std::ssize(client.started);
  return count;
}

void TextGenerator::LimitCaches(int64_t bytes) {
  RequireOutsideCallback();
  scheduler_.LimitMemory(bytes);
}

TextGenerator::Sample::Sample(Request& of, TextGenerator& owner)
    : SampleWriter(of, static_cast<int>(of.ended.size()), owner.codec_, owner.loop(),
                   owner.chooser_),
      request(of) {
  call = of.call;
}

void TextGenerator::RequireOutsideCallback() const {
  Require(!is_stepping_, "on_text may not call its own generator; it can return false to stop");
}

int64_t TextGenerator::CountPromptTokens(const schema::GenerateRequest& options) const {
  std::vector<std::string> unseen;
  return std::ssize(codec_.EncodePrompt(options, unseen));
}

int64_t TextGenerator::Submit(const schema::GenerateRequest& options, GenerateHost host,
                              int64_t call, bool of_one_user) {
  RequireOutsideCallback();
  Request request{{chooser_.WithDefaults(options)}, next_id_, std::move(host)};
  if (!options.has_max_length()) request.options.set_max_length(DefaultMaxLength(loop()));
  request.prompt = codec_.EncodePrompt(request.options, request.result.unseen);
  Require(!loop().stops_at_context || std::ssize(request.prompt) <= loop().context,
          "the prompt has {} tokens, but the model's context holds at most {}",
          request.prompt.size(), loop().context);
  if (options.has_prompt_ids()) request.options.set_prompt(codec_.DecodeText(request.prompt));
  request.rules = rules_.RulesFor(request.options, request.prompt);
  if (options.has_logit_bias()) {
    const IdRange ids = *model_.graph.node(loop().feed).type().ids;
    request.bias =
        ForOption("logit_bias", [&] { return ParseLogitBias(options.logit_bias(), ids); });
  }
  if (!of_one_user || !history_ || history_owner_ != std::pair(call, options.cache_key())) {
    history_ = std::make_shared<AnswerHistory>();
    history_owner_ = {call, options.cache_key()};
    first_id_of_call_ = request.id;
  }
  request.call = first_id_of_call_;
  request.history = history_;
  NoteOddPrompt(request);

  uint64_t& key = request.random_key =
      chooser_.KeyOf(options.has_seed() ? options.seed() : context_.network().seed);
  if (!options.has_seed() && call > 0) key = RandomKey(key, fmt::format("call {}", call));
  if (codec_.subwords() != nullptr) {  // Different prompts get independent numbers.
    key = RandomKey(key, {reinterpret_cast<const char*>(request.prompt.data()),
                          request.prompt.size() * sizeof(int32_t)});
  }
  Client& client = clients_[request.host.client];
  client.waiting.push_back(std::move(request));
  return next_id_++;
}

void TextGenerator::NoteOddPrompt(const Request& request) {
  std::string listed;
  for (const std::string& token : request.result.unseen)
    listed += (listed.empty() ? "" : ", ") + JsonString(token);
  if (!listed.empty()) {
    notice_("the prompt has tokens that training did not see, which the model reads as unknown: " +
            listed);
  }
  if (codec_.subwords() != nullptr && codec_.subwords()->reads_chats() &&
      !IsChat(request.options) && !std::exchange(has_noted_chat_, true)) {
    notice_(
        "the model was trained on conversations, but continues this prompt as plain text; "
        "for an answer, use --chat");
  }
}

template <typename Body>
void TextGenerator::Attempt(Request& request, const Body& body) {
  try {
    if (!request.failure) body();
  } catch (const std::exception&) {
    if (!request.host.on_failure) throw;
    request.failure = std::current_exception();
  }
}

TextGenerator::Request* TextGenerator::ChooseRequestToStart(Client& client) {
  Request* chosen = nullptr;
  for (Request& request : client.started) {
    if (request.failure || std::ssize(request.ended) == request.options.count()) continue;
    if (chosen == nullptr || request.running_samples < chosen->running_samples) chosen = &request;
  }
  if (client.waiting.empty() || (chosen != nullptr && chosen->running_samples == 0)) return chosen;
  return &client.waiting.front();
}

TextGenerator::Request* TextGenerator::ChooseRequestToStart() {
  if (clients_.empty()) return nullptr;
  const int64_t share = std::max<int64_t>(1, batch_size_ / std::ssize(clients_));
  int64_t fewest = std::ssize(samples_) < batch_size_ ? batch_size_ : share;
  Request* chosen = nullptr;
  for (auto& [number, client] : clients_) {
    if (client.running_samples >= fewest) continue;
    if (Request* request = ChooseRequestToStart(client)) {
      chosen = request;
      fewest = client.running_samples;
    }
  }
  return chosen;
}

void TextGenerator::StartSample(Request& request) {
  const schema::GenerateRequest& options = request.options;
  Client& client = clients_.at(request.host.client);
  if (request.ended.empty())
    client.started.splice(client.started.end(), client.waiting, client.waiting.begin());
  Sample& sample = samples_.emplace_back(request, *this);
  ++request.running_samples;
  ++client.running_samples;
  scheduler_.Add(sample);
  request.result.texts.push_back(options.include_prompt() && !IsChat(options) ? options.prompt()
                                                                              : "");
  request.result.details.push_back({.prompt_tokens = std::ssize(request.prompt)});
  request.ended.push_back(false);
  Guess(sample);
}

void TextGenerator::Guess(Sample& sample) const {
  if (scheduler_.decoder().takes_guesses())
    sample.Guess(std::ssize(samples_), sample.request.result.details[sample.number()]);
}

bool TextGenerator::Stream(Request& request) {
  for (int& next = request.streamed_samples; next < std::ssize(request.ended); ++next) {
    const bool ends = request.ended[next];
    if (!request.stream.Send(request.host, next, request.result.texts[next],
                             request.result.details[next], ends))
      return false;
    if (!ends) break;
    request.stream = {};
  }
  return true;
}

void TextGenerator::StreamAndCollect(std::vector<FinishedRequest>& finished) {
  for (auto& [number, client] : clients_) {
    for (auto each = client.started.begin(); each != client.started.end();) {
      Request& request = *each;
      bool has_ended = true;
      Attempt(request, [&] {
        has_ended = !Stream(request) || request.streamed_samples == request.options.count();
        if (has_ended) finished.push_back({request.id, std::move(request.result)});
      });
      if (!has_ended) {
        ++each;
        continue;
      }
      DropSamples(request);
      if (request.failure) request.host.on_failure(request.failure);
      each = client.started.erase(each);
    }
  }
  std::erase_if(clients_, [](const auto& each) {
    return each.second.waiting.empty() && each.second.started.empty();
  });
}

void TextGenerator::RunBatch() {
  if (samples_.empty()) return;
  std::span<const Scheduler::Prediction> predictions;
  try {
    predictions = scheduler_.Step();
  } catch (const std::exception&) {
    // The longest sample needs the most memory, so the others go on without it.
    const auto length = [](const Sample& sample) { return sample.ids.size(); };
    Attempt(std::ranges::max_element(samples_, {}, length)->request, [] { throw; });
  }
  for (const Scheduler::Prediction& prediction : predictions) {
    auto& sample = static_cast<Sample&>(*prediction.sequence);
    Attempt(sample.request, [&] {
      Generation& result = sample.request.result;
      SampleDetails& details = result.details[sample.number()];
      const int64_t earlier_tokens = std::ssize(details.ids);
      const bool has_ended = sample.Advance(prediction, result.texts[sample.number()], details);
      result.tokens += std::ssize(details.ids) - earlier_tokens;
      if (!has_ended) return Guess(sample);
      sample.request.ended[sample.number()] = true;
      EndSample(sample);
      samples_.remove_if([&](const Sample& each) { return &each == &sample; });
    });
  }
}

std::vector<FinishedRequest> TextGenerator::Step() {
  RequireOutsideCallback();
  std::vector<FinishedRequest> finished;
  is_stepping_ = true;
  try {
    while (Request* request = ChooseRequestToStart())
      Attempt(*request, [&] { StartSample(*request); });
    StreamAndCollect(finished);  // A prompt is shown before it is prefilled.
    RunBatch();
    StreamAndCollect(finished);
  } catch (...) {
    is_stepping_ = false;
    Clear();
    throw;
  }
  is_stepping_ = false;
  return finished;
}

std::vector<Generation> TextGenerator::RunCall(const std::function<void(int64_t call)>& body) {
  Require(pending() == 0,
          "the generator has {} unfinished requests; call Step until they end, or cancel them",
          pending());
  std::vector<Generation> results;
  try {
    body(calls_);
    results.resize(pending());
    const int64_t first_id = next_id_ - pending();
    while (pending() > 0) {
      for (auto& [id, generation] : Step()) results.at(id - first_id) = std::move(generation);
    }
  } catch (...) {
    Clear();
    throw;
  }
  ++calls_;
  return results;
}

void TextGenerator::EndSample(Sample& sample) {
  --sample.request.running_samples;
  --clients_.at(sample.request.host.client).running_samples;
  scheduler_.Remove(sample);
}

void TextGenerator::DropSamples(const Request& request) {
  const auto belongs = [&](const Sample& sample) { return &sample.request == &request; };
  for (Sample& sample : samples_) {
    if (belongs(sample)) EndSample(sample);
  }
  samples_.remove_if(belongs);
}

bool TextGenerator::Cancel(int64_t id) {
  RequireOutsideCallback();
  for (auto& [number, client] : clients_) {
    for (std::list<Request>* requests : {&client.started, &client.waiting}) {
      const auto request = std::ranges::find(*requests, id, &Request::id);
      if (request == requests->end()) continue;
      DropSamples(*request);
      requests->erase(request);
      return true;
    }
  }
  return false;
}

void TextGenerator::Clear() {
  for (Sample& sample : samples_) scheduler_.Remove(sample);
  samples_.clear();
  clients_.clear();
  history_.reset();
}

}  // namespace paddle_lite
