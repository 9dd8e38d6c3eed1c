// How a server runs the rows of many requests in one batch, whatever their task.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Runs rows through a model. Its functions are those of a Predictor.
class RowRunner {
 public:
  virtual ~RowRunner() = default;

  virtual const std::vector<InputColumn>& columns() const = 0;
  virtual EncodedRow Encode(std::string_view json, std::optional<bool> truncate) const = 0;
  virtual void ReadAhead(EncodedRow& row, int64_t tokens) = 0;
  virtual void PredictRows(std::span<const EncodedRow> rows) = 0;
};

// A request that is answered row by row. Its host encodes the rows, runs them in order, alone or
// together with those of other jobs that have the same runner, and asks for each one's answer
// before the next batch.
struct RowJob {
  std::shared_ptr<RowRunner> runner;
  std::vector<std::string> rows;      // Each is JSON.
  std::optional<bool> truncate = {};  // For Encode.
  // About the most memory that a row's answer takes.
  std::function<int64_t(const EncodedRow&)> bytes_of_answer;
  // The JSON for the next row, which is this sample of the runner's last batch. The request's
  // answer is {"outputs": [...]} of those.
  std::function<std::string(int64_t sample)> answer_row;
  // If it is set, it gives the request's answer after the last row, and what answer_row gave is
  // ignored.
  std::function<std::string()> finish = {};
};

}  // namespace paddle_lite
