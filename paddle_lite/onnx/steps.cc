#include "paddle_lite/onnx/steps.h"

namespace paddle_lite::onnx {

Steps::Steps(GraphWriter& writer, Value lengths) : writer_(writer), lengths_(std::move(lengths)) {
  GraphWriter& w = writer;
  // At least one, since few operators take an empty axis.
  const Value longest = w.Op("Max", {w.Op("ReduceMax", {lengths_}, {{"keepdims", 0}}), w.Int(1)});
  times_ = w.Op("Range", {w.Int(0), longest, w.Int(1)});
  const Value column = w.Reshape(lengths_, {-1, 1});
  present_ = w.Op("Less", {times_, column});
  const Value starts = w.Op("CumSum", {column, w.Int(0)}, {{"exclusive", 1}});
  rows_ = w.Op("Where", {present_, w.Op("Add", {starts, times_}), w.Op("ReduceSum", {lengths_})});
  places_ = w.Transpose(w.Op("NonZero", {present_}), {1, 0});
}

Value Steps::Positions() const {
  return writer_.Op("Gather", {places_, writer_.Int(1)}, {{"axis", 1}});
}

Value Steps::Pad(const Value& x) const {
  return writer_.Op("Gather", {writer_.Op("Pad", {x, writer_.Ints({0, 0, 1, 0})}), rows_});
}

Value Steps::Unpad(const Value& x) const { return writer_.Op("GatherND", {x, places_}); }

}  // namespace paddle_lite::onnx
