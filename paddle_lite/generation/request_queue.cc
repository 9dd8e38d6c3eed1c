#include "paddle_lite/generation/request_queue.h"

#include <algorithm>
#include <string>
#include <utility>

#include "math/philox.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr int kMaxSamples = 10'000'000;
constexpr int kMaxSamplesAtOnce = 4096;
constexpr int kMaxTopTokens = 100;
constexpr size_t kMaxStops = 64;
constexpr size_t kMaxStopBytes = 1024;

// Release 0.1 read a prompt 64 tokens at a time, and counted each piece as a step of the random
// numbers. Counting so keeps the samples that a seed gave.
int64_t StepsSkippedToRead(int64_t tokens) { return (tokens - 1) / 64; }

}  // namespace

RequestQueue::RequestQueue(const Network& network, const GeneratorOptions& options, Notice notice)
    : scheduler_(network, options.reuse_prefixes),
      chooser_(network.graph, scheduler_.decoder()),
      codec_(network.graph.node(loop().feed)),
      notice_(std::move(notice)),
      seed_(network.seed),
      batch_size_(options.batch_size) {
  Require(batch_size_ > 0 && batch_size_ <= kMaxSamplesAtOnce,
          "batch_size should be 1 to {}, got {}", kMaxSamplesAtOnce, batch_size_);
}

RequestQueue::Sample::Sample(Request& of, const TextCodec& codec)
    : TokenSequence{.ids = of.prompt},
      request(of),
      number(static_cast<int>(of.ended.size())),
      text(codec, of.options, of.prompt) {}

void RequestQueue::RequireOutsideCallback() const {
  Require(!is_stepping_, "on_text may not call its own generator; it can return false to stop");
}

void RequestQueue::Check(const GenerateOptions& options) const {
  Require(options.count > 0 && options.count <= kMaxSamples, "count should be 1 to {}, got {}",
          kMaxSamples, options.count);
  Require(options.max_length > 0, "max_length should be above 0, got {}", options.max_length);
  const int top = options.log_probabilities.value_or(0);
  Require(top >= 0 && top <= kMaxTopTokens,
          "expected log-probabilities of 0 to {} of the likeliest tokens, got {}", kMaxTopTokens,
          top);
  Require(options.stop.size() <= kMaxStops, "stop: expected at most {} strings, got {}", kMaxStops,
          options.stop.size());
  for (const std::string& stop : options.stop) {
    Require(!stop.empty() && stop.size() <= kMaxStopBytes && IsValidUtf8(stop),
            "stop: expected UTF-8 text of 1 to {} bytes", kMaxStopBytes);
  }
  chooser_.ChooseSampling(options);
}

int64_t RequestQueue::Submit(GenerateOptions options, int64_t call) {
  RequireOutsideCallback();
  Check(options);
  const TokenSampling sampling = chooser_.ChooseSampling(options);
  Request request{next_id_, std::move(options), sampling};
  request.prompt = codec_.EncodePrompt(request.options, request.result.unseen);
  Require(!loop().stops_at_context || std::ssize(request.prompt) <= loop().context,
          "the prompt has {} tokens, but the model's context holds at most {}",
          request.prompt.size(), loop().context);
  NoteOddPrompt(request);

  uint64_t& key = request.random_key = chooser_.KeyOf(request.options.seed.value_or(seed_));
  if (!request.options.seed && call > 0) key = RandomKey(key, fmt::format("call {}", call));
  if (codec_.subwords() != nullptr) {  // Different prompts get independent numbers.
    key = RandomKey(key, {reinterpret_cast<const char*>(request.prompt.data()),
                          request.prompt.size() * sizeof(int32_t)});
  }
  waiting_.push_back(std::move(request));
  return next_id_++;
}

void RequestQueue::NoteOddPrompt(const Request& request) {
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

RequestQueue::Request* RequestQueue::ChooseRequestToStart() {
  Request* chosen = nullptr;
  for (Request& request : started_) {
    if (std::ssize(request.ended) == request.options.count) continue;
    if (chosen == nullptr || request.running_samples < chosen->running_samples) chosen = &request;
  }
  if (waiting_.empty() || (chosen != nullptr && chosen->running_samples == 0)) return chosen;
  started_.splice(started_.end(), waiting_, waiting_.begin());
  return &started_.back();
}

void RequestQueue::StartSamples() {
  while (std::ssize(samples_) < batch_size_) {
    Request* chosen = ChooseRequestToStart();
    if (chosen == nullptr) return;
    Request& request = *chosen;
    ++request.running_samples;
    const GenerateOptions& options = request.options;
    Sample& sample = samples_.emplace_back(request, codec_);
    const int64_t length = std::ssize(request.prompt);
    sample.random_step =
        StepsSkippedToRead(loop().context > 0 ? std::min(length, loop().context) : length);
    scheduler_.Add(sample);
    request.result.texts.push_back(options.include_prompt && !IsChat(options) ? options.prompt
                                                                              : "");
    request.result.details.push_back({.prompt_tokens = length});
    request.ended.push_back(false);
  }
}

bool RequestQueue::Advance(Sample& sample, const Scheduler::Prediction& prediction) {
  Request& request = sample.request;
  const GenerateOptions& options = request.options;
  SampleDetails& details = request.result.details[sample.number];
  std::string& text = request.result.texts[sample.number];
  const int32_t id = chooser_.Draw(prediction, request.sampling,
                                   Draw64(request.random_key, sample.random_step++, sample.number),
                                   std::ssize(details.ids));
  if (options.log_probabilities)
    chooser_.RecordLogProbabilities(prediction.scores, id, *options.log_probabilities, details);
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
  } else if (std::ssize(details.ids) == options.max_length) {
    details.finish_reason = FinishReason::kMaxLength;
  } else if (is_full && loop().stops_at_context) {
    details.finish_reason = FinishReason::kFullContext;
  } else {
    if (is_full) sample.random_step += StepsSkippedToRead(loop().context / 2);
    return false;
  }
  if (sample.text.Finish(text)) details.finish_reason = FinishReason::kStopString;
  return true;
}

bool RequestQueue::Stream(Request& request) {
  const auto& on_text = request.options.on_text;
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

void RequestQueue::StreamAndCollect(std::vector<FinishedRequest>& finished) {
  for (auto request = started_.begin(); request != started_.end();) {
    if (Stream(*request) && request->streamed_samples < request->options.count) {
      ++request;
      continue;
    }
    DropSamples(*request);
    finished.push_back({request->id, std::move(request->result)});
    request = started_.erase(request);
  }
}

std::vector<FinishedRequest> RequestQueue::Step() {
  RequireOutsideCallback();
  std::vector<FinishedRequest> finished;
  is_stepping_ = true;
  try {
    StartSamples();
    StreamAndCollect(finished);  // A prompt is shown before it is prefilled.
    for (const Scheduler::Prediction& prediction : scheduler_.Step()) {
      auto& sample = static_cast<Sample&>(*prediction.sequence);
      if (!Advance(sample, prediction)) continue;
      sample.request.ended[sample.number] = true;
      --sample.request.running_samples;
      scheduler_.Remove(sample);
      samples_.remove_if([&](const Sample& each) { return &each == &sample; });
    }
    StreamAndCollect(finished);
  } catch (...) {
    is_stepping_ = false;
    Clear();
    throw;
  }
  is_stepping_ = false;
  return finished;
}

void RequestQueue::DropSamples(const Request& request) {
  const auto belongs = [&](const Sample& sample) { return &sample.request == &request; };
  for (Sample& sample : samples_) {
    if (belongs(sample)) scheduler_.Remove(sample);
  }
  samples_.remove_if(belongs);
}

bool RequestQueue::Cancel(int64_t id) {
  RequireOutsideCallback();
  for (std::list<Request>* requests : {&started_, &waiting_}) {
    const auto request = std::ranges::find(*requests, id, &Request::id);
    if (request == requests->end()) continue;
    DropSamples(*request);
    requests->erase(request);
    return true;
  }
  return false;
}

void RequestQueue::Clear() {
  for (Sample& sample : samples_) {
    sample.cache = {};  // A step that failed may have left it half written.
    scheduler_.Remove(sample);
  }
  samples_.clear();
  started_.clear();
  waiting_.clear();
}

}  // namespace paddle_lite
