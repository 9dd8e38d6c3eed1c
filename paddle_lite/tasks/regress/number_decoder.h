#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite {

// Gives an output in the units of its target, and under the target's name. With quantiles, a sample
// has all of the target's values for each level in turn. Its JSON is declared as RegressRow.
class NumberDecoder : public OutputDecoder {
 public:
  NumberDecoder(const DecoderRequest& request, const Node& target);

  bool gives_doubles() const override { return target_.RestoresToDoubles(); }
  void Describe(Output& output) const override { output.levels = levels_; }
  void Decode(RowPredictor& predictor, const Batch& inputs, DecodedValues& values,
              Output& output) override;
  onnx::Value ExportOnnx(onnx::GraphWriter& writer, const onnx::Value& raw) const override;
  std::vector<std::string> CsvColumns() const override;
  void AppendCsv(const Output& output, int64_t sample, int row, std::string& text) const override;

 protected:
  void AppendJsonStep(const Output& output, int64_t step, std::string& text) const override;
  // A single target is a number in JSON, and not a list of one.
  virtual bool is_scalar() const { return width_ == 1; }
  virtual bool prints_doubles() const { return gives_doubles(); }

  // The parts of ExportOnnx.
  onnx::Value WithSortedQuantiles(onnx::GraphWriter& writer, const onnx::Value& raw) const;
  onnx::Value InTargetsUnits(onnx::GraphWriter& writer, const onnx::Value& standardized) const;

 private:
  const Encoder& target_;
  std::span<const float> levels_;
  int64_t width_;  // The number of values for each level.
};

}  // namespace paddle_lite
