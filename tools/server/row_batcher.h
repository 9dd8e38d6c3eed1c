#pragma once

#include <functional>
#include <list>
#include <memory>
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
  bool may_truncate = true;
  // Called for each row in turn, with its place in the predictor's outputs.
  std::function<void(int64_t sample)> on_row;
  // Called after the last row, with the number of tokens in all of them. It gives the JSON answer.
  std::function<std::string(int64_t tokens)> finish;
};

// Runs the rows of many requests together. The requests take turns to fill each batch, so a large
// one does not hold up the small ones behind it.
class RowBatcher {
 public:
  RowBatcher(const Limits& limits, Metrics& metrics) : limits_(limits), metrics_(metrics) {}

  // Encodes all the rows, so it throws for a bad one before any is run.
  void Add(RowRequest request);
  void RunBatch();

  bool is_idle() const { return jobs_.empty(); }
  // Whether the encoded rows that wait leave memory for another request's.
  bool has_room() const;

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

  std::vector<Job*> ChooseBatch();
  void Run(const std::vector<Job*>& jobs);
  static void Answer(const Job& job);

  const Limits& limits_;
  Metrics& metrics_;
  std::list<Job> jobs_;
};

}  // namespace paddle_lite::server
