#pragma once

#include <optional>
#include <string>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/row_batcher.h"
#include "tools/server/text_batcher.h"

namespace paddle_lite::server {

// A model, with all that runs it. Only its engine's thread uses it.
class ServedModel {
 public:
  ServedModel(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics);

  const Model& model() const { return model_; }
  const ModelOptions& options() const { return options_; }
  RowBatcher& rows() { return rows_; }
  TextBatcher& texts() { return texts_; }

  // Hands the request to the RowBatcher if its command can answer it row by row, and otherwise runs
  // it now.
  void Answer(const ClientRequest& request, const Translation& translation,
              const std::shared_ptr<Reply>& reply);
  // Makes all that the command needs for a request of one row, and runs nothing. Throws if the
  // model cannot do that job.
  std::optional<RowJob> Prepare(const ServedCommand& command);

 private:
  Session Load();
  void CheckFlags();

  const ModelOptions& options_;
  const Limits& limits_;
  MemoryBudget& memory_;
  // What the request that is being run whole has read and written so far.
  int64_t tokens_ = 0;
  int64_t answer_bytes_ = 0;
  Session session_;
  Model model_;
  RowBatcher rows_;
  TextBatcher texts_;
};

}  // namespace paddle_lite::server
