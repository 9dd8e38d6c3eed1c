#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/http.h"
#include "tools/server/limits.h"
#include "tools/server/metrics.h"

namespace paddle_lite::server {

// For a route whose answers have another shape than its command's. Either part may be empty.
struct Translation {
  std::function<void(RowJob&)> of_rows = {};
  // Changes the whole answer, in place. `tokens` counts those of all the rows.
  std::function<void(std::string& json, int64_t tokens)> of_answer = {};
};

// Runs the rows of many requests together. The requests take turns to fill each batch, so a large
// one does not hold up the small ones behind it.
class RowBatcher {
 public:
  RowBatcher(const Limits& limits, MemoryBudget& memory, Metrics& metrics)
      : limits_(limits), memory_(memory), metrics_(metrics) {}

  // Encodes all the rows, so it throws for a bad one before any is run. If they or their answers
  // have to wait for memory, it drops them again.
  void Add(RowJob rows, const Translation& translation, std::shared_ptr<Reply> reply);
  void RunBatch();

  bool is_idle() const { return jobs_.empty(); }

 private:
  struct Job : RowJob {
    std::shared_ptr<Reply> reply;
    decltype(Translation::of_answer) translate;
    std::string json = {};  // The answer so far.
    std::vector<EncodedRow> encoded = {};
    int64_t tokens = 0;
    int64_t values = 0;
    size_t answered = 0;  // The rows that answer_row has been called for.
    size_t chosen = 0;    // The rows after those that are in the current batch.
    bool has_failed = false;
  };

  bool ReadAheadInLongRow();
  bool ClaimMemory(Job& job);
  void ChooseBatch();
  // Runs the chosen rows of these jobs.
  void Run(std::list<Job>::iterator first, std::list<Job>::iterator last);
  static void Answer(Job& job);

  const Limits& limits_;
  MemoryBudget& memory_;
  Metrics& metrics_;
  std::list<Job> jobs_;
};

}  // namespace paddle_lite::server
