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

// A request that has one answer for each of its rows.
struct RowRequest {
  std::shared_ptr<Reply> reply;
  Predictor* predictor = nullptr;
  std::vector<std::string> rows;  // Each is JSON, as Predictor::Encode takes it.
  // With true, even an embedder cuts a long text. With false, a text that would be cut is refused.
  std::optional<bool> truncate = {};
  // The memory that a row's answer takes until it is sent.
  std::function<int64_t(const EncodedRow&)> bytes_of_answer;
  // If it is set, it is called with the sum of those, once that memory is the request's.
  std::function<void(int64_t bytes)> on_start;
  // Called for each row in turn, with its place in the predictor's outputs.
  std::function<void(int64_t sample)> on_row;
  // Called after the last row, with the number of tokens in all of them. It gives the JSON answer.
  std::function<std::string(int64_t tokens)> finish;
};

// Runs the rows of many requests together. The requests take turns to fill each batch, so a large
// one does not hold up the small ones behind it.
class RowBatcher {
 public:
  RowBatcher(const Limits& limits, MemoryBudget& memory, Metrics& metrics)
      : limits_(limits), memory_(memory), metrics_(metrics) {}

  // Encodes all the rows, so it throws for a bad one before any is run. If they or their answers
  // have to wait for memory, it drops them again.
  void Add(RowRequest request);
  void RunBatch();

  bool is_idle() const { return jobs_.empty(); }

 private:
  struct Job {
    RowRequest request;
    std::vector<EncodedRow> rows = {};
    int64_t tokens = 0;
    int64_t values = 0;
    size_t answered = 0;  // The rows that on_row has been called for.
    size_t chosen = 0;    // The rows after those that are in the current batch.
    bool has_failed = false;
  };

  bool ReadAheadInLongRow();
  bool ClaimMemory(const Job& job);
  void ChooseBatch();
  // Runs the chosen rows of these jobs.
  void Run(std::list<Job>::iterator first, std::list<Job>::iterator last);
  static void Answer(const Job& job);

  const Limits& limits_;
  MemoryBudget& memory_;
  Metrics& metrics_;
  std::list<Job> jobs_;
};

}  // namespace paddle_lite::server
