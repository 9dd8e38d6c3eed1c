#include "paddle_lite/generation/text_generator.h"

namespace paddle_lite {

void TextGenerator::RunCall(const std::function<void(int64_t call)>& body) {
  Require(queue_.pending() == 0,
          "the generator has {} unfinished requests; call Step until they end, or cancel them",
          queue_.pending());
  try {
    body(calls_);
  } catch (...) {
    queue_.Clear();
    throw;
  }
  ++calls_;
}

Generation TextGenerator::Generate(const schema::GenerateRequest& options,
                                   const GenerateHost& host) {
  Generation result;
  RunCall([&](int64_t call) {
    queue_.Submit(options, host, call);
    while (queue_.pending() > 0) {
      for (FinishedRequest& finished : queue_.Step()) result = std::move(finished.generation);
    }
  });
  return result;
}

}  // namespace paddle_lite
