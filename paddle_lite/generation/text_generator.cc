#include "paddle_lite/generation/text_generator.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/usable_memory.h"
#include "math/philox.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/network/generation_defaults.h"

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

TextGenerator::Sample::Sample(Request& of, const TextCodec& codec)
    : TokenSequence{.ids = of.prompt, .cache_key = of.options.cache_key(), .request_id = of.id},
      request(of),
      number(static_cast<int>(of.ended.size())),
      text(codec, of.options, of.prompt) {
  if (IsChat(of.options)) message_ends.insert(std::ssize(ids));
}

void TextGenerator::RequireOutsideCallback() const {
  Require(!is_stepping_, "on_text may not call its own generator; it can return false to stop");
}

int64_t TextGenerator::CountPromptTokens(const schema::GenerateRequest& options) const {
  std::vector<std::string> unseen;
  return std::ssize(codec_.EncodePrompt(options, unseen));
}

int64_t TextGenerator::Submit(const schema::GenerateRequest& options, GenerateHost host,
                              int64_t call) {
  RequireOutsideCallback();
  Request request{next_id_, chooser_.WithDefaults(options), std::move(host)};
  if (!options.has_max_length()) request.options.set_max_length(DefaultMaxLength(loop()));
  request.prompt = codec_.EncodePrompt(request.options, request.result.unseen);
  Require(!loop().stops_at_context || std::ssize(request.prompt) <= loop().context,
          "the prompt has {} tokens, but the model's context holds at most {}",
          request.prompt.size(), loop().context);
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
  Sample& sample = samples_.emplace_back(request, codec_);
  ++request.running_samples;
  ++client.running_samples;
  scheduler_.Add(sample);
  request.result.texts.push_back(options.include_prompt() && !IsChat(options) ? options.prompt()
                                                                              : "");
  request.result.details.push_back({.prompt_tokens = std::ssize(request.prompt)});
  request.ended.push_back(false);
}

bool TextGenerator::Advance(Sample& sample, const Scheduler::Prediction& prediction) {
  Request& request = sample.request;
  const schema::GenerateRequest& options = request.options;
  SampleDetails& details = request.result.details[sample.number];
  std::string& text = request.result.texts[sample.number];
  const int32_t id = chooser_.Draw(
      prediction, options, Draw64(request.random_key, std::ssize(details.ids), sample.number),
      details.ids);
  if (options.has_logprobs()) {
    chooser_.RecordLogProbabilities(id, options.logprobs(), details);
    details.token_bytes.push_back(sample.text.BytesOfNext(id));
  }
  if (details.ids.empty()) details.reused_tokens = sample.reused_tokens;
  details.ids.push_back(id);
  sample.ids.push_back(id);
  ++request.result.tokens;

  const bool is_full = loop().context > 0 && std::ssize(sample.ids) > loop().context;
  if (std::ranges::find(loop().end_ids, id) != loop().end_ids.end()) {
    details.finish_reason = FinishReason::kEndToken;
  } else if (sample.text.Append(id, text)) {
    details.finish_reason = FinishReason::kStopString;
    return true;
  } else if (std::ssize(details.ids) == options.max_length()) {
    details.finish_reason = FinishReason::kMaxLength;
  } else if (is_full && loop().stops_at_context) {
    details.finish_reason = FinishReason::kFullContext;
  } else {
    return false;
  }
  if (sample.text.Finish(text)) details.finish_reason = FinishReason::kStopString;
  return true;
}

bool TextGenerator::Stream(Request& request) {
  const auto& on_text = request.host.on_text;
  for (int& next = request.streamed_samples; next < std::ssize(request.ended); ++next) {
    const bool ends = request.ended[next];
    const std::string_view piece =
        std::string_view(request.result.texts[next]).substr(request.streamed_bytes);
    request.streamed_bytes = ends ? 0 : request.streamed_bytes + piece.size();
    if (on_text && (ends || !piece.empty()) && !on_text(next, piece, ends)) return false;
    if (!ends) break;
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
      if (!Advance(sample, prediction)) return;
      // An answer is a message too.
      if (!sample.message_ends.empty()) sample.message_ends.insert(sample.cache.length);
      sample.request.ended[sample.number] = true;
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
}

}  // namespace paddle_lite
