#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/tasks/answers/answer_writer.h"
#include "paddle_lite/tasks/answers/choose_decoders.h"

namespace paddle_lite {

// Files, or a request's rows, that are to be answered in one pass.
struct FileJob {
  // What suits the input and the destination, with up to `k` labels.
  DecodingOptions Decoding(int k) const;

  SharedModel model;
  DataFiles input;
  AnswerDestination destination;
  std::vector<std::string> keep = {};           // Columns to copy to the answers.
  int batch_size = 0;                           // By default, the config's.
  std::optional<bool> truncate = {};            // By default, as in the model's RunOptions.
  std::function<void(int64_t)> on_tokens = {};  // As Host::on_tokens.
};

// Returns the number of answers.
int64_t AnswerFiles(const FileJob& job, OutputDecoders decoders);

}  // namespace paddle_lite
