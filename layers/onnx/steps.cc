#include "layers/onnx/steps.h"

#include <utility>

namespace paddle_lite::onnx {
namespace {

// A sequence of more than this times the mean length is padded alone. So all the groups together,
// with their padding, have at most this times the batch's steps.
constexpr int64_t kMaxPaddingFactor = 4;

// Whether each of `candidates` is that long, in a batch with these `lengths`.
Value IsTooLongToPad(GraphWriter& w, const Value& candidates, const Value& lengths) {
  const Value limit = w.Op("Mul", {w.Op("ReduceSum", {lengths}), w.Int(kMaxPaddingFactor)});
  return w.Op("Greater", {w.Op("Mul", {candidates, w.Op("Shape", {lengths})}), limit});
}

}  // namespace

PaddedGroup::PaddedGroup(GraphWriter& w, const Value& batch_lengths, const Value& batch_offsets,
                         Value begin, Value end)
    : writer_(w), begin_(std::move(begin)), end_(std::move(end)) {
  if (!begin_.empty()) {
    begin_step_ = w.Op("Gather", {batch_offsets, begin_});
    end_step_ = w.Op("Gather", {batch_offsets, end_});
  }
  lengths_ = TakeSamples(batch_lengths, 0);
  // It is at least 1, because few operators accept an empty axis.
  const Value longest = w.Op("Max", {w.Op("ReduceMax", {lengths_}, {{"keepdims", 0}}), w.Int(1)});
  times_ = w.Op("Range", {w.Int(0), longest, w.Int(1)});
  const Value column = w.Reshape(lengths_, {-1, 1});
  mask_ = w.Op("Less", {times_, column});
  const Value starts = w.Op("CumSum", {column, w.Int(0)}, {{"exclusive", 1}});
  sources_ = w.Op("Where", {mask_, w.Op("Add", {starts, times_}), w.Op("ReduceSum", {lengths_})});
}

Value PaddedGroup::Positions() const {
  return writer_.Op("Gather", {writer_.Op("NonZero", {mask_}), writer_.Int(1)});
}

Value PaddedGroup::Pad(const Value& packed) const {
  GraphWriter& w = writer_;
  const Value own = begin_.empty() ? packed : w.Slice(packed, begin_step_, end_step_);
  return w.Op("Gather", {w.Op("Pad", {own, w.Ints({0, 0, 1, 0})}), sources_});
}

Value PaddedGroup::Unpad(const Value& padded) const {
  GraphWriter& w = writer_;
  return w.Op("GatherND", {padded, w.Transpose(w.Op("NonZero", {mask_}), {1, 0})});
}

Value PaddedGroup::TakeSamples(const Value& x, int64_t axis) const {
  return begin_.empty() ? x : writer_.Slice(x, begin_, end_, axis);
}

Steps::Steps(GraphWriter& writer, Value lengths)
    : writer_(writer),
      lengths_(std::move(lengths)),
      needs_groups_(IsTooLongToPad(writer, writer.Op("ReduceMax", {lengths_}), lengths_)) {}

std::vector<Value> Steps::MapGroups(
    const std::function<std::vector<Value>(const PaddedGroup&)>& body) const {
  return writer_.If(
      needs_groups_, [&] { return LoopOverGroups(body); },
      [&] { return body(PaddedGroup(writer_, lengths_)); });
}

std::vector<Value> Steps::LoopOverGroups(
    const std::function<std::vector<Value>(const PaddedGroup&)>& body) const {
  GraphWriter& w = writer_;
  const auto concat = [&](const Value& a, const Value& b) {
    return w.Op("Concat", {a, b}, {{"axis", 0}});
  };
  const Value offsets = concat(w.Ints({0}), w.Op("CumSum", {lengths_, w.Int(0)}));
  const Value is_long = w.Cast(IsTooLongToPad(w, lengths_, lengths_), Type::kInt64);
  // There is a boundary at each end of the batch, and on each side of a long sequence.
  const Value is_boundary =
      w.Op("Add", {concat(w.Ints({1}), is_long), concat(is_long, w.Ints({1}))});
  const Value boundaries = w.Reshape(w.Op("NonZero", {is_boundary}), {-1});
  const Value group_count = w.Op("Sub", {w.Op("Shape", {boundaries}), w.Int(1)});
  return w.LoopAndConcat(group_count, /*axis=*/0, [&](const Value& group) {
    const Value begin = w.Op("Gather", {boundaries, group});
    const Value end = w.Op("Gather", {boundaries, w.Op("Add", {group, w.Int(1)})});
    return body(PaddedGroup(w, lengths_, offsets, begin, end));
  });
}

Value Steps::MapGroupsToOne(const std::function<Value(const PaddedGroup&)>& body) const {
  return MapGroups([&](const PaddedGroup& group) { return std::vector{body(group)}; })[0];
}

}  // namespace paddle_lite::onnx
