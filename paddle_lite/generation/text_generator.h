#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/generation/sample_stream.h"
#include "paddle_lite/generation/sample_writer.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/types/generation.h"

namespace paddle_lite {

// The limit on new tokens of a request that gives none.
int DefaultMaxLength(const GenerationLoop& loop);

// Turns requests into samples, and starts as many of those as the batch size allows. A client that
// has less than its share of the batch starts more at once, and then all the samples take turns.
// Among a client's requests, a free place goes to the one with the fewest running samples, and
// among those to the oldest, so a request for many samples does not hold up the others.
class TextGenerator {
 public:
  TextGenerator(const SharedModel& model, const GeneratorOptions& options);

  const ModelState& model() const { return model_; }
  const TextCodec& codec() const { return codec_; }
  const GenerationLoop& loop() const { return scheduler_.decoder().loop(); }
  int batch_size() const { return batch_size_; }
  int64_t pending() const;
  const CacheBinder& caches() const { return scheduler_.decoder().caches(); }
  void LimitCaches(int64_t bytes);

  int64_t CountPromptTokens(const schema::GenerateRequest& options) const;
  // Requests of one `call` without a seed of their own draw the same random numbers as they would
  // alone. If they are `of_one_user`, as the rows of a file are, they share any prefix and their
  // guesses, which would tell others what they hold.
  int64_t Submit(const schema::GenerateRequest& options, GenerateHost host, int64_t call,
                 bool of_one_user = false);
  // Queues a request as a call of its own. Each call draws new random numbers.
  int64_t Submit(const schema::GenerateRequest& options, GenerateHost host) {
    return Submit(options, std::move(host), calls_++);
  }
  // It throws if a request without an on_failure fails, and then all the requests are dropped.
  std::vector<FinishedRequest> Step();
  bool Cancel(int64_t id);

  // Runs a call that has the queue to itself, and leaves the queue empty if that fails. Returns the
  // results of the requests that `body` submits, in their order, unless it runs them all itself.
  std::vector<Generation> RunCall(const std::function<void(int64_t call)>& body);
  Generation Generate(const schema::GenerateRequest& options, const GenerateHost& host) {
    return std::move(RunCall([&](int64_t call) { Submit(options, host, call); }).front());
  }

 private:
  struct Request : SampleSettings {
    int64_t id;
    GenerateHost host;
    int64_t call = 0;              // The id of its call's first request.
    Generation result = {};        // It has an entry for each sample that has started.
    std::vector<bool> ended = {};  // So has this.
    int running_samples = 0;
    // Samples are streamed one after another, although they are generated together.
    int streamed_samples = 0;
    SampleStream stream = {};  // Of the next sample.
    std::exception_ptr failure = {};
  };

  struct Client {
    std::list<Request> waiting;  // Its requests of which no sample has started.
    std::list<Request> started;
    int running_samples = 0;
  };

  struct Sample : SampleWriter {
    Sample(Request& of, TextGenerator& owner);

    Request& request;
  };

  void RequireOutsideCallback() const;
  void NoteOddPrompt(const Request& request);
  // Runs a part of a request's work, unless the request has failed. A failure in it is recorded if
  // the request has an on_failure, and is thrown otherwise.
  template <typename Body>
  static void Attempt(Request& request, const Body& body);
  // Null if every sample of the client has started.
  static Request* ChooseRequestToStart(Client& client);
  // Null if no more samples may start.
  Request* ChooseRequestToStart();
  void StartSample(Request& request);
  void RunBatch();
  void Guess(Sample& sample) const;
  // Returns false if on_text asked to stop.
  static bool Stream(Request& request);
  void StreamAndCollect(std::vector<FinishedRequest>& finished);
  void EndSample(Sample& sample);
  void DropSamples(const Request& request);
  void Clear();

  const ModelState& model_;
  ExecutionContext context_;
  Scheduler scheduler_;
  TokenChooser chooser_;
  TextCodec codec_;
  AnswerRulesCache rules_;
  Notice notice_;
  int batch_size_;
  std::map<int64_t, Client> clients_;  // Those that have requests.
  std::list<Sample> samples_;
  std::shared_ptr<AnswerHistory> history_;
  std::pair<int64_t, std::string> history_owner_;  // A call and a cache key.
  int64_t first_id_of_call_ = 0;
  int64_t calls_ = 0;
  int64_t next_id_ = 0;
  bool is_stepping_ = false;
  bool has_noted_chat_ = false;
};

}  // namespace paddle_lite
