// Variable-length sequences in an ONNX graph. Between layers they are packed, as in our own
// networks: [steps, ...], with all samples' steps end to end. ONNX's operators that work along a
// sequence need a padded batch, [samples, longest, ...].
#pragma once

#include <functional>
#include <vector>

#include "layers/onnx/graph_writer.h"

namespace paddle_lite::onnx {

// Some consecutive samples of the batch, which are padded to the longest of them.
class PaddedGroup {
 public:
  // The group is the samples from `begin` up to `end`, which both have the shape [1]. Without them,
  // it is the whole batch.
  PaddedGroup(GraphWriter& w, const Value& batch_lengths, const Value& batch_offsets = {},
              Value begin = {}, Value end = {});

  const Value& lengths() const { return lengths_; }  // [samples]
  const Value& times() const { return times_; }      // [longest]: 0, 1, 2 and so on.
  const Value& mask() const { return mask_; }        // [samples, longest]: false for padding.
  // [steps]: each step's position within its sample.
  Value Positions() const;

  // Takes the group's part of the whole batch's [steps, width], and returns it as
  // [samples, longest, width], padded with zeros.
  Value Pad(const Value& packed) const;
  // From [samples, longest, ...] to the group's [steps, ...].
  Value Unpad(const Value& padded) const;
  // The group's part of a tensor that has the whole batch's samples along `axis`.
  Value TakeSamples(const Value& x, int64_t axis) const;

 private:
  GraphWriter& writer_;
  // These four are empty for the whole batch.
  Value begin_;
  Value end_;
  Value begin_step_;
  Value end_step_;
  Value lengths_;
  Value times_;
  Value mask_;
  // [samples, longest]: the step that goes there, or for padding one past the last.
  Value sources_;
};

// The lengths of a batch of sequences.
class Steps {
 public:
  Steps(GraphWriter& writer, Value lengths);

  const Value& lengths() const { return lengths_; }  // [samples]

  // Runs `body` on each group of samples, and concatenates its float results along axis 0.
  //
  // Padding the whole batch would multiply the memory of one long sequence by the batch size. So
  // each sequence that is much longer than the mean forms a group of its own, and the runs of
  // samples between those form the other groups. Most batches are a single group. They
  // skip the loop, so `body` is written into the graph twice; make large constants outside it.
  std::vector<Value> MapGroups(
      const std::function<std::vector<Value>(const PaddedGroup&)>& body) const;
  // The same for a body with one result.
  Value MapGroupsToOne(const std::function<Value(const PaddedGroup&)>& body) const;

 private:
  std::vector<Value> LoopOverGroups(
      const std::function<std::vector<Value>(const PaddedGroup&)>& body) const;

  GraphWriter& writer_;
  Value lengths_;
  Value needs_groups_;  // [1] of bool: whether any sequence is too long to pad the others to.
};

}  // namespace paddle_lite::onnx
