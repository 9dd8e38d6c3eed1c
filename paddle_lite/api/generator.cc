#include "paddle_lite/api/generator.h"

#include <array>
#include <map>
#include <utility>

#include "paddle_lite/data/encoders/chat_row.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/generation/request_queue.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

class Generator::Runner {
 public:
  Runner(const Model& model, const GeneratorOptions& options)
      : context_(model.shared_state(), options.threads, options.seed),
        state_(model.state()),
        queue_(context_.network(), options, NoticeOf(state_.options)) {}

  RequestQueue& queue() { return queue_; }
  int64_t Submit(GenerateOptions options) { return queue_.Submit(std::move(options), calls_++); }

  std::vector<Generation> GenerateAll(std::span<const GenerateOptions> requests) {
    std::vector<Generation> results(requests.size());
    RunCall([&] {
      int64_t first_id = 0;
      for (size_t i = 0; i < requests.size(); ++i) {
        try {
          const int64_t id = queue_.Submit(requests[i], calls_);
          if (i == 0) first_id = id;
        } catch (const Error& error) {
          if (requests.size() == 1) throw;
          Fail("request {}: {}", i, error.what());
        }
      }
      while (queue_.pending() > 0) {
        for (auto& [id, generation] : queue_.Step()) results[id - first_id] = std::move(generation);
      }
    });
    return results;
  }

  void GenerateFromFiles(const std::string& paths, const GenerateOptions& options,
                         const std::function<void(Generation)>& on_result) {
    queue_.Check(options);
    Require(options.prompt.empty() && options.messages.empty(),
            "the prompts come from the input files, so expected no other prompt");
    // The requests that are not reported yet, by id, with their results once they have finished.
    std::map<int64_t, std::optional<Generation>> unreported;
    const auto run_until_left = [&](size_t most_pending, size_t most_unreported) {
      while (std::cmp_greater(queue_.pending(), most_pending) ||
             unreported.size() > most_unreported) {
        for (auto& [id, generation] : queue_.Step()) unreported[id] = std::move(generation);
        while (!unreported.empty() && unreported.begin()->second)
          on_result(*std::move(unreported.extract(unreported.begin()).mapped()));
      }
    };
    // Rows after a long sample go on, until this many of their results are waiting for it.
    const size_t read_ahead = size_t{64} * queue_.batch_size();
    RunCall([&] {
      ForEachRow(
          paths, options, [&] { run_until_left(0, 0); },
          [&](int64_t id) {
            unreported[id] = std::nullopt;
            run_until_left(queue_.batch_size(), read_ahead);
          });
      run_until_left(0, 0);
    });
  }

 private:
  // Runs a call that has the queue to itself, and leaves the queue empty if that fails.
  void RunCall(const std::function<void()>& body) {
    Require(queue_.pending() == 0,
            "the generator has {} unfinished requests; call Step until they end, or cancel them",
            queue_.pending());
    try {
      body();
    } catch (...) {
      queue_.Clear();
      throw;
    }
    ++calls_;
  }

  // Submits each row, and passes on its id. `on_idle` is called when a pipe has no row ready.
  void ForEachRow(const std::string& paths, const GenerateOptions& shared,
                  const std::function<void()>& on_idle,
                  const std::function<void(int64_t)>& on_submitted) {
    const std::vector<ColumnRef> columns = ChatColumns();
    const DataFiles files = state_.Files(paths);
    // How the training data was read says nothing about a file of prompts.
    const ReadOptions reading{files.options.explicit_config, files.options.explicit_config};
    bool has_noted_answer = false;
    std::vector<std::string> fields;
    for (const auto& path : files.paths) {
      const std::unique_ptr<RowReader> rows =
          OpenRows(path, reading, columns, files.notice, on_idle);
      while (rows->Next(fields)) {
        GenerateOptions options = shared;
        int64_t id = 0;
        try {
          if (options.chat || IsConversation(fields)) {
            options.messages = ConversationOfRow(fields);
          } else {
            options.prompt = fields[0];
          }
          if (options.messages.size() > 1 && options.messages.back().role == "assistant") {
            options.messages.pop_back();
            if (!std::exchange(has_noted_answer, true)) {
              files.notice(rows->name() +
                           ": a conversation that ends with the assistant's answer "
                           "is answered anew, without that last message");
            }
          }
          id = queue_.Submit(std::move(options), calls_);
        } catch (const Error& error) {
          rows->FailAtRow(error.what());
        }
        on_submitted(id);
      }
    }
  }

  ExecutionContext context_;
  const ModelState& state_;
  RequestQueue queue_;
  int64_t calls_ = 0;
};

bool Model::can_generate() const { return state_->graph.generation().has_value(); }

std::string_view ToString(FinishReason reason) {
  constexpr std::array<std::string_view, 5> kNames = {"cancelled", "end_token", "stop_string",
                                                      "max_length", "full_context"};
  return kNames.at(static_cast<size_t>(reason));
}

Generator::Generator(const Model& model, const GeneratorOptions& options)
    : runner_("Generator", std::make_unique<Runner>(model, options)) {}
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

Generation Generator::Generate(const GenerateOptions& options) {
  // on_text may keep state, which the caller's own copy should see.
  GenerateOptions request = options;
  if (options.on_text) request.on_text = std::cref(options.on_text);
  return std::move(runner_->GenerateAll({&request, 1})[0]);
}

std::vector<Generation> Generator::GenerateAll(std::span<const GenerateOptions> requests) {
  return runner_->GenerateAll(requests);
}

void Generator::GenerateFromFiles(const std::string& paths, const GenerateOptions& options,
                                  const std::function<void(Generation)>& on_result) {
  runner_->GenerateFromFiles(paths, options, on_result);
}

int64_t Generator::Submit(GenerateOptions options) { return runner_->Submit(std::move(options)); }
std::vector<FinishedRequest> Generator::Step() { return runner_->queue().Step(); }
bool Generator::Cancel(int64_t request) { return runner_->queue().Cancel(request); }
int64_t Generator::pending() const { return runner_->queue().pending(); }
void Generator::LimitCaches(int64_t bytes) { runner_->queue().LimitCaches(bytes); }
int64_t Generator::cache_bytes() const { return runner_->queue().caches().used_bytes(); }

int64_t Generator::CacheBytesFor(int64_t tokens) const {
  return runner_->queue().caches().BytesFor(tokens);
}

bool Generator::stops_at_context() const { return runner_->queue().loop().stops_at_context; }
int64_t Generator::context_length() const { return runner_->queue().loop().context; }

int64_t Generator::CountPromptTokens(const GenerateOptions& options) const {
  std::vector<std::string> unseen;
  return std::ssize(runner_->queue().codec().EncodePrompt(options, unseen));
}

std::string Generator::TokenText(int32_t id) const { return runner_->queue().codec().TextOf(id); }
std::string Generator::TokenBytes(int32_t id) const { return runner_->queue().codec().BytesOf(id); }

}  // namespace paddle_lite
