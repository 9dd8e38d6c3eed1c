#include "layers/onnx/steps.h"

#include <utility>

namespace paddle_lite::onnx {

PaddedGroup::PaddedGroup(GraphWriter& writer, const Value& batch_lengths,
                         const Value& batch_offsets, Value begin, Value end)
    : writer_(writer), begin_(std::move(begin)), end_(std::move(end)) {
  GraphWriter& w = writer;
  begin_step_ = w.Op("Gather", {batch_offsets, begin_});
  end_step_ = w.Op("Gather", {batch_offsets, end_});
  lengths_ = TakeSamples(batch_lengths, 0);
  // It is at least 1, because few operators accept an empty axis.
  const Value longest = w.Op("Max", {w.Op("ReduceMax", {lengths_}, {{"keepdims", 0}}), w.Int(1)});
  times_ = w.Op("Range", {w.Int(0), longest, w.Int(1)});
  const Value column = w.Reshape(lengths_, {-1, 1});
  mask_ = w.Op("Less", {times_, column});
  const Value starts = w.Op("CumSum", {column, w.Int(0)}, {{"exclusive", 1}});
  sources_ =
      w.Op("Where", {mask_, w.Op("Add", {starts, times_}), w.Op("Sub", {end_step_, begin_step_})});
}

Value PaddedGroup::Positions() const {
  return writer_.Op("Gather", {writer_.Op("NonZero", {mask_}), writer_.Int(1)});
}

Value PaddedGroup::Pad(const Value& packed) const {
  GraphWriter& w = writer_;
  const Value own = w.Slice(packed, begin_step_, end_step_);
  return w.Op("Gather", {w.Op("Pad", {own, w.Ints({0, 0, 1, 0})}), sources_});
}

Value PaddedGroup::Unpad(const Value& padded) const {
  GraphWriter& w = writer_;
  return w.Op("GatherND", {padded, w.Transpose(w.Op("NonZero", {mask_}), {1, 0})});
}

Value PaddedGroup::TakeSamples(const Value& x, int64_t axis) const {
  return writer_.Slice(x, begin_, end_, axis);
}

Steps::Steps(GraphWriter& writer, Value lengths) : writer_(writer), lengths_(std::move(lengths)) {
  // A sequence of more than this times the mean length is padded alone. So all the groups together,
  // with their padding, have at most this times the batch's steps.
  constexpr int64_t kMaxPaddingFactor = 4;
  GraphWriter& w = writer;
  const auto concat = [&](const Value& a, const Value& b) {
    return w.Op("Concat", {a, b}, {{"axis", 0}});
  };
  offsets_ = concat(w.Ints({0}), w.Op("CumSum", {lengths_, w.Int(0)}));
  const Value samples = w.Op("Shape", {lengths_});
  const Value limit = w.Op("Mul", {w.Op("Gather", {offsets_, samples}), w.Int(kMaxPaddingFactor)});
  const Value is_long =
      w.Cast(w.Op("Greater", {w.Op("Mul", {lengths_, samples}), limit}), Type::kInt64);
  // There is a boundary at each end of the batch, and on each side of a long sequence.
  const Value is_boundary =
      w.Op("Add", {concat(w.Ints({1}), is_long), concat(is_long, w.Ints({1}))});
  const Value found = w.Reshape(w.Op("NonZero", {is_boundary}), {-1});
  // A batch of no samples has just one boundary. It gets a second, and so one empty group.
  boundaries_ = concat(found, samples);
  group_count_ = w.Op("Max", {w.Op("Sub", {w.Op("Shape", {found}), w.Int(1)}), w.Int(1)});
}

std::vector<Value> Steps::MapGroups(
    const std::function<std::vector<Value>(const PaddedGroup&)>& body) const {
  GraphWriter& w = writer_;
  return w.LoopAndConcat(group_count_, /*axis=*/0, [&](const Value& group) {
    const Value begin = w.Op("Gather", {boundaries_, group});
    const Value end = w.Op("Gather", {boundaries_, w.Op("Add", {group, w.Int(1)})});
    return body(PaddedGroup(w, lengths_, offsets_, begin, end));
  });
}

Value Steps::MapGroupsToOne(const std::function<Value(const PaddedGroup&)>& body) const {
  return MapGroups([&](const PaddedGroup& group) { return std::vector{body(group)}; })[0];
}

}  // namespace paddle_lite::onnx
