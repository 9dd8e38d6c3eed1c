#include "paddle_lite/tasks/regress/number_decoder.h"
#include <algorithm>
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/regress/quantiles.h"

namespace paddle_lite {

NumberDecoder::NumberDecoder(const DecoderRequest& request, const Node& target)
    : OutputDecoder(request.model.graph, request.output, target.name()),
      target_(*target.encoder),
      levels_(QuantileLevelsOf(request.loss)),
      width_(node().type().width() / std::max<int64_t>(std::ssize(levels_), 1)) {}

void NumberDecoder::Decode(RowPredictor& /*predictor*/, const Batch& /*inputs*/,
                           DecodedValues& values, Output& /*output*/) {
  Column& column = values.column;
  column.doubles.resize(column.floats.size());
  SortQuantiles(column.floats, std::ssize(levels_), width_);
  for (int64_t at = 0; at < std::ssize(column.floats); ++at) {
    column.doubles[at] = target_.Restore(column.floats[at], at % width_);
    column.floats[at] = static_cast<float>(column.doubles[at]);
  }
}

void NumberDecoder::AppendJsonStep(const Output& output, int64_t step, std::string& text) const {
  std::span<const int64_t> shape = levels_.empty() ? output.shape : std::span(&width_, 1);
  if (is_scalar()) shape = {};
  int64_t at = step * node().type().width();
  const auto append_number = [&, uses_doubles = prints_doubles()] {
    text += uses_doubles ? JsonNumber(output.doubles[at]) : JsonNumber(output.floats[at]);
    ++at;
  };
  if (levels_.empty()) return AppendJsonLists(shape, text, append_number);
  for (size_t i = 0; i < levels_.size(); ++i) {
    text += fmt::format(R"({}"{}":)", i == 0 ? '{' : ',', levels_[i]);
    AppendJsonLists(shape, text, append_number);
  }
  text += '}';
}

// A level's values are spread evenly over the sample's rows.
std::vector<std::string> NumberDecoder::CsvColumns() const {
  const std::vector<ColumnRef>& columns = target_.columns();
  const int64_t width = width_ / csv_rows();
  std::vector<std::string> names;
  for (size_t level = 0; level < std::max<size_t>(levels_.size(), 1); ++level) {
    for (int64_t i = 0; i < width; ++i) {
      const bool has_own_name = i < std::ssize(columns) && columns[i].position == 0;
      std::string& header = names.emplace_back(name());
      if (width > 1) header = has_own_name ? columns[i].name : fmt::format("{}_{}", name(), i);
      if (!levels_.empty()) header += fmt::format("_{}", levels_[level]);
    }
  }
  return names;
}

void NumberDecoder::AppendCsv(const Output& output, int64_t sample, int row,
                              std::string& text) const {
  const int64_t width = node().type().width();
  for (int64_t at = sample * width + row % csv_rows(); at < (sample + 1) * width;
       at += csv_rows()) {
    text += prints_doubles() ? fmt::format("{},", output.doubles[at])
                             : fmt::format("{},", output.floats[at]);
  }
}

onnx::Value NumberDecoder::ExportOnnx(onnx::GraphWriter& writer, const onnx::Value& raw) const {
  return InTargetsUnits(writer, WithSortedQuantiles(writer, raw));
}

onnx::Value NumberDecoder::WithSortedQuantiles(onnx::GraphWriter& writer,
                                               const onnx::Value& raw) const {
  const int64_t levels = std::ssize(levels_);
  if (levels < 2) return raw;
  const onnx::Value by_level = writer.Reshape(raw, {-1, levels, width_});
  const onnx::Value sorted = writer.OpWithOutputs(2, "TopK", {by_level, writer.Ints({levels})},
                                                  {{"axis", 1}, {"largest", 0}})[0];
  return writer.Op("Reshape", {sorted, writer.Op("Shape", {raw})});
}

onnx::Value NumberDecoder::InTargetsUnits(onnx::GraphWriter& writer,
                                          const onnx::Value& standardized) const {
  const Shape& shape = node().type().shape;
  std::vector<float> scales;
  std::vector<float> shifts;
  std::vector<float> remainders;  // What rounding each shift to a float loses.
  for (int64_t i = 0; i < node().type().width(); ++i) {
    const double mean = target_.Restore(0, i % width_);
    shifts.push_back(static_cast<float>(mean));
    remainders.push_back(static_cast<float>(mean - shifts.back()));
    scales.push_back(static_cast<float>(target_.Restore(1, i % width_) - mean));
  }
  const onnx::Value scaled = writer.Op("Mul", {standardized, writer.Floats(shape, scales)});
  if (!gives_doubles()) return writer.Op("Add", {scaled, writer.Floats(shape, shifts)});
  const auto widen = [&](const onnx::Value& floats) {
    return writer.Cast(floats, onnx::Type::kDouble);
  };
  const onnx::Value shift = writer.Op(
      "Add", {widen(writer.Floats(shape, shifts)), widen(writer.Floats(shape, remainders))});
  return writer.Op("Add", {widen(scaled), shift});
}

}  // namespace paddle_lite
