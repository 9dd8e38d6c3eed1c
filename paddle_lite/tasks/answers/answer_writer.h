#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <utility>

#include "paddle_lite/tasks/answers/answerer.h"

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

class AnswerWriter {
 public:
  // The answerer and the columns have to outlive it.
  static std::unique_ptr<AnswerWriter> Make(const AnswerDestination& destination,
                                            const Answerer& answerer, const KeptColumns& kept);
  virtual ~AnswerWriter() = default;

  // Adds some samples of the answerer's last batch, which it made from `inputs`.
  virtual void Add(const Batch& inputs, std::span<const int64_t> samples) = 0;
  virtual void Finish() = 0;
};

}  // namespace paddle_lite
