#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/read_ahead.h"
#include "paddle_lite/batching/row_files.h"

namespace paddle_lite {

// Reads and encodes the rows of a request's files in order, on a background thread. Notices are
// given on the caller's thread, and only during the first reading. With several ranks, it encodes
// only this rank's turns: of N ranks, rank r has the samples r, r + N and so on.
class SampleReader {
 public:
  explicit SampleReader(const DataRequest& request);

  const std::string& name() const { return name_; }
  // The data layers whose values a Sample has, in order.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  // Null for text files.
  ImageList* images() { return rows_.images(); }
  // How many samples this reading has given.
  int64_t count() const { return count_; }

  // Starts a reading at the first row.
  void Start();
  // Returns false at the end.
  bool Next(Sample& sample);
  // Checks and reports a whole reading of `samples` samples. Next calls it, unless there are
  // several ranks; each must then call it once all have reached the end.
  void FinishReading(int64_t samples);
  // Whether Next would have to wait for a pipe's writer.
  bool IsInputIdle() { return read_ahead_ && read_ahead_->IsInputIdle(); }
  // After the data layers' values, a sample has its long texts if the request lists them. This adds
  // them to the batch, as those of its next sample, and returns the words that follow.
  std::span<const int32_t> ReadLongTexts(std::span<const int32_t> words, Batch& batch) const;
  // The texts of the request's KeptFields, which end a sample.
  static void ReadKept(std::span<const int32_t> words, std::vector<std::string>& texts);
  // Passes on the notices that the background thread has collected.
  void GiveNotices();

 private:
  void CheckChunk(std::span<const Sample> chunk, bool is_last);
  bool ReadSample(Sample& sample, const OnIdle& on_idle);
  bool EncodeNextRow(Sample& sample, const OnIdle& on_idle);
  bool IsOwnTurn();
  bool IsImage(const Node& node);
  void CheckLengths() const;
  void AppendKept(const Fields& fields, Sample& sample) const;

  Split split_;
  std::string name_;
  bool is_read_once_;
  bool lists_long_texts_;
  Communicator* ranks_;
  std::vector<const Node*> nodes_;
  KeptFields kept_;
  PlainColumns kept_columns_;
  std::vector<LengthConstraint> length_constraints_;
  int64_t count_ = 0;
  bool has_been_read_ = false;
  Notice notice_;
  std::mutex notices_mutex_;
  std::vector<std::string> notices_;

  // The background thread has these to itself while it runs.
  std::vector<int64_t> steps_;  // Each data layer's sequence length in the current row.
  EncodingTally tally_;
  std::vector<LongText> long_texts_;  // Those of the current row.
  std::vector<uint64_t> checksums_;
  size_t next_checksum_ = 0;
  bool has_all_checksums_ = false;
  RowFiles rows_;
  int64_t rows_taken_ = 0;  // By all the ranks.
  std::optional<ImageDecoder> decoder_;

  std::unique_ptr<ReadAhead> read_ahead_;  // Last, so that its thread ends first.
};

}  // namespace paddle_lite
