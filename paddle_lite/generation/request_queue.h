#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "paddle_lite/api/generator.h"
#include "paddle_lite/generation/text_codec.h"
#include "paddle_lite/generation/token_chooser.h"

namespace paddle_lite {

// Turns requests into samples, and runs as many of those at once as the batch size allows. A sample
// starts as soon as another has finished. It is one of the request that has the fewest running, and
// among those the oldest, so a request for many samples does not hold up the others.
class RequestQueue {
 public:
  RequestQueue(const Network& network, const GeneratorOptions& options, Notice notice);

  const TextCodec& codec() const { return codec_; }
  const GenerationLoop& loop() const { return scheduler_.decoder().loop(); }
  int batch_size() const { return batch_size_; }
  int64_t pending() const { return std::ssize(waiting_) + std::ssize(started_); }

  // Throws if an option other than the prompt is out of range.
  void Check(const GenerateOptions& options) const;
  // Requests of one `call` without a seed of their own draw the same random numbers as they would
  // alone.
  int64_t Submit(GenerateOptions options, int64_t call);
  // If it throws, all the requests are dropped.
  std::vector<FinishedRequest> Step();
  bool Cancel(int64_t id);
  void Clear();

 private:
  struct Request {
    int64_t id;
    GenerateOptions options;
    TokenSampling sampling;
    uint64_t random_key = 0;
    std::vector<int32_t> prompt = {};
    Generation result = {};        // It has an entry for each sample that has started.
    std::vector<bool> ended = {};  // So has this.
    int running_samples = 0;
    // Samples are streamed one after another, although they are generated together.
    int streamed_samples = 0;
    size_t streamed_bytes = 0;  // Of the next sample.
  };

  struct Sample : TokenSequence {
    Sample(Request& of, const TextCodec& codec);

    Request& request;
    int number;
    SampleText text;
    int64_t random_step = 0;
  };

  void RequireOutsideCallback() const;
  void NoteOddPrompt(const Request& request);
  // Null if every sample has started.
  Request* ChooseRequestToStart();
  void StartSamples();
  // Draws the sample's next token. Returns whether it has ended.
  bool Advance(Sample& sample, const Scheduler::Prediction& prediction);
  // Returns false if on_text asked to stop.
  static bool Stream(Request& request);
  void StreamAndCollect(std::vector<FinishedRequest>& finished);
  void DropSamples(const Request& request);

  Scheduler scheduler_;
  TokenChooser chooser_;
  TextCodec codec_;
  Notice notice_;
  uint64_t seed_;
  int batch_size_;
  std::list<Request> waiting_;  // Those of which no sample has started.
  std::list<Request> started_;
  std::list<Sample> samples_;
  int64_t next_id_ = 0;
  bool is_stepping_ = false;
  bool has_noted_chat_ = false;
};

}  // namespace paddle_lite
