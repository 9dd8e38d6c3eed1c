#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/tasks/answers/answerer.h"
#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite {

// Where answers go: to a file, which appears only once it is whole, or to a stream.
struct AnswerDestination {
  enum class Format : uint8_t { kJsonLines, kCsv, kTensors };

  // The ending picks the format: .safetensors, .npy, .csv or .jsonl. That of any other well-known
  // format is refused, as is a file that holds a model or other work. An ending that promises no
  // format gets JSON Lines, with a notice.
  static AnswerDestination File(const std::filesystem::path& path, const Notice& notice);
  // A stream gets JSON Lines, and is flushed after each batch.
  static AnswerDestination Stream(std::ostream& stream,
                                  std::function<void(int64_t)> on_bytes = {}) {
    return {.stream = &stream, .on_bytes = std::move(on_bytes)};
  }

  Format format = Format::kJsonLines;
  std::filesystem::path path = {};
  std::ostream* stream = nullptr;
  std::function<void(int64_t)> on_bytes = {};  // As Host::on_row_bytes.
};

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
