// How ranks share the encoding of a data set. Each encodes and keeps every Nth sample, and has only
// an outline of the others. So all can shuffle as one process would, and a sample travels only to
// the rank that computes on it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "paddle_lite/batching/sample_reader.h"

namespace paddle_lite {

// An outline starts with -1 minus the rank that has the sample. For each data layer, it then has
// the number of values and the first of them.
inline bool IsOutline(std::span<const int32_t> sample) { return !sample.empty() && sample[0] < 0; }

// Calls body(data layer, its number of values, the values) for each part of a sample, and returns
// the rest. Of an outline's values, there is only the first.
template <typename Body>
std::span<const int32_t> ForEachPart(const std::vector<const Node*>& nodes,
                                     std::span<const int32_t> sample, const Body& body) {
  const bool is_outline = IsOutline(sample);
  if (is_outline) sample = sample.subspan(1);
  for (const Node* node : nodes) {
    const int32_t stored = is_outline ? 1 : sample[0];
    body(*node, int64_t{sample[0]}, sample.subspan(1, stored));
    sample = sample.subspan(1 + stored);
  }
  return sample;
}

// All ranks must make the same calls.
class SampleExchange {
 public:
  SampleExchange(SampleReader& reader, Communicator& ranks)
      : reader_(reader), ranks_(ranks), outbox_(ranks) {}

  // Call this after SampleReader::Start.
  void Start();
  // Gives every sample in order, as itself or as an outline. If any rank's reader throws, all do.
  bool Next(Sample& sample);

  // Takes `count` samples from `draw`, and calls `receive` with each that is dealt to this rank.
  void Deliver(int64_t count, const Deal& deal, const std::function<const Sample&()>& draw,
               const std::function<void(std::span<const int32_t>)>& receive);

 private:
  void ReadGroup();
  // Returns the message of the error that ended the group, if one did.
  std::string ReadOwnSamples();
  int64_t OutlineWords() const { return 1 + 2 * std::ssize(reader_.nodes()); }

  SampleReader& reader_;
  Communicator& ranks_;
  std::vector<Sample> own_;
  std::vector<int32_t> own_outlines_;
  std::vector<std::vector<int32_t>> outlines_;  // Of the current group, by rank.
  int64_t group_size_ = 0;
  int64_t next_ = 0;  // In the group.
  int64_t count_ = 0;
  bool is_last_group_ = false;

  Outbox<int32_t> outbox_;
  std::vector<Range> shares_;
  std::vector<int> senders_;  // Of each of this rank's samples in a batch.
  std::vector<std::span<const int32_t>> unread_;
};

}  // namespace paddle_lite
