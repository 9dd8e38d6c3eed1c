#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/data/rows/json_fields.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/types/row_job.h"

namespace paddle_lite {

struct InferenceOptions {
  // These three default to the model's RunOptions.
  std::optional<int> threads = {};
  std::optional<uint64_t> seed = {};
  std::optional<bool> truncate = {};
  bool finite_only = false;           // Whether NaN or infinity among plain floats is an error.
  bool zeroes_unknown_users = false;  // In the first output; see ZeroUnknownUsers.
  // The first columns of the first data layer, for a caller that cuts texts into windows itself. If
  // there are any, a batch has only their `texts`, and the caller uses the `runner`.
  std::vector<ColumnRef> text_columns = {};
};

// Runs a model's layers on a host's inputs, on rows of JSON or on files, and gives their raw
// values. Only one thread may use it at a time.
class RowPredictor : public RowRunner {
 public:
  RowPredictor(SharedModel model, const Goal& goal, InferenceOptions options = {});

  const SharedModel& model() const { return model_; }
  const ExecutionContext& context() const { return context_; }
  const Plan& plan() const { return runner_.plan(); }
  BatchRunner& runner() { return runner_; }
  const std::vector<InputColumn>& columns() const override { return columns_; }
  // How many rows of a file fill a BatchLoad.
  int batch_size() const { return RowsInBatch(model_->graph, plan(), runner_.parallelism()); }
  // Whether it cuts long texts for an output other than an embedding.
  bool cuts_texts() const { return options_.text_columns.empty() && runner_.cuts_texts(); }

  // Runs all the samples as one batch. It allocates only as an InputBatcher does.
  void Predict(const Inputs& inputs);
  // It opens no file.
  EncodedRow Encode(std::string_view json, std::optional<bool> truncate) const override;
  void ReadAhead(EncodedRow& row, int64_t tokens) override;
  void PredictRows(std::span<const EncodedRow> rows) override;
  // Calls `on_batch` with each batch once it has run, and returns the number of samples.
  int64_t PredictFiles(const DataFiles& files, KeptFields kept, int batch_size,
                       const std::function<void(const Batch&)>& on_batch);

  // The rest is about the last batch.

  // The encoded samples of Predict or PredictRows.
  const Batch& inputs() const { return batch_; }
  // A column for each of the goal's targets, unless there were no samples. The caller may change
  // them.
  std::span<Column> outputs() const { return outputs_; }
  // One sample's floats in the first output, which must not be a sequence.
  std::span<const float> VectorOf(int64_t sample) const;
  // The samples whose text was cut, in ascending order.
  const std::vector<int64_t>& truncated() const { return truncated_; }
  // How many samples got zeros as unknown users.
  int64_t zeroed_users() const { return zeroed_users_; }
  // After Predict: the values that training did not see.
  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }
  // The `text_columns` of one sample after another.
  std::span<const std::string> texts() const { return texts_; }

 private:
  struct Reader {
    const Node* node;
    std::vector<ColumnRef> columns;  // One that has a position has that number as its name here.
  };

  void RequireOwn(std::span<const EncodedRow> rows) const;
  void Join(std::span<const EncodedRow> rows, Batch& batch) const;
  void Run(const Batch& batch, int64_t step);
  void TakeTexts(std::vector<std::string> texts);

  SharedModel model_;
  std::vector<int> targets_;
  InferenceOptions options_;
  bool truncates_;
  ExecutionContext context_;
  BatchRunner runner_;
  InputBatcher batcher_;
  BatchBuilder builder_;
  std::vector<Reader> readers_;
  std::vector<InputColumn> columns_;
  RowShape shape_;
  int64_t step_ = 0;
  Batch batch_;
  std::span<Column> outputs_;
  std::vector<int64_t> truncated_;
  int64_t zeroed_users_ = 0;
  std::vector<std::string> texts_;
};

// Finds the queries about which a model knows nothing: its tower's `inputs` are only categories or
// a history, and training saw none of their values. Their `vectors` would be arbitrary, so they are
// set to zeros: all items then tie, and a tie goes to the more popular item. Returns their number.
int64_t ZeroUnknownUsers(std::span<const Node* const> inputs, const Batch& batch,
                         std::span<float> vectors);

}  // namespace paddle_lite
