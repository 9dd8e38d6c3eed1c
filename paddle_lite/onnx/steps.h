#pragma once

#include "paddle_lite/onnx/graph_writer.h"

namespace paddle_lite::onnx {

// Where the steps of one sequence input lie. Between layers they are end to end, as in our own
// networks; ONNX's operators that work along a sequence want [samples, longest, ...] instead.
class Steps {
 public:
  Steps(GraphWriter& writer, Value lengths);

  const Value& lengths() const { return lengths_; }  // [samples]
  const Value& times() const { return times_; }      // [longest]: 0, 1, 2 and so on.
  const Value& present() const { return present_; }  // [samples, longest] of bool.
  // [steps]: the place of each in its sample.
  Value Positions() const;

  // From [steps, width] to [samples, longest, width], with zeros after each sample's end.
  Value Pad(const Value& x) const;
  // From [samples, longest, ...] to [steps, ...].
  Value Unpad(const Value& x) const;

 private:
  GraphWriter& writer_;
  Value lengths_;
  Value times_;
  Value present_;
  Value rows_;    // [samples, longest]: the step that goes there, or one past the last.
  Value places_;  // [steps, 2]: the sample and the time of each.
};

}  // namespace paddle_lite::onnx
