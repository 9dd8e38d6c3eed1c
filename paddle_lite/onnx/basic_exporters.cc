// Dense layers, lookups, activations, and the layers that combine their inputs.

#include "paddle_lite/onnx/layer_export.h"

namespace paddle_lite::onnx {
namespace {

Value ExportDense(const LayerExport& layer) {
  return Project(layer.writer(), layer.FlatInput(), layer.Weight(), layer.Parameter("bias"));
}

Value ExportLookup(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const LookupConfig& config = layer.config().lookup();
  const int32_t first_id = layer.input_type().ids->first;
  const auto rows_of = [&](const Value& ids) {
    return first_id == 0 ? ids : w.Op("Sub", {ids, w.Int(first_id)});
  };
  const Value table = layer.Parameter("weight");
  if (config.pool() == LookupConfig::NONE) return w.Op("Gather", {table, rows_of(layer.input())});

  const bool is_sequence = layer.input_type().sequence;
  Value rows = rows_of(layer.FlatInput());
  if (is_sequence) rows = layer.steps().Pad(rows);
  const int64_t padding_row = config.has_padding_id() ? config.padding_id() - first_id : kNoRow;
  Value counted = w.Op("Not", {w.Op("Equal", {rows, w.Int(padding_row)})});
  if (is_sequence) {
    counted = w.Op("And", {counted, w.Op("Unsqueeze", {layer.steps().present(), w.Ints({2})})});
    counted = w.Reshape(counted, {0, -1});
    rows = w.Reshape(rows, {0, -1});
  }
  const Reduction reduction = config.pool() == LookupConfig::SUM    ? Reduction::kSum
                              : config.pool() == LookupConfig::MEAN ? Reduction::kMean
                                                                    : Reduction::kMax;
  return Reduce(w, reduction, w.Op("Gather", {table, rows}), counted);
}

Value ExportActivation(const LayerExport& layer) {
  return Activate(layer.writer(), ParseActivation(layer.config().type()), layer.input());
}

Value ExportAdd(const LayerExport& layer) { return layer.writer().Op("Sum", layer.inputs()); }

Value ExportMultiply(const LayerExport& layer) {
  Value product;
  for (const Value& factor : layer.inputs())
    product = product.empty() ? factor : layer.writer().Op("Mul", {product, factor});
  return product;
}

Value ExportConcat(const LayerExport& layer) {
  return layer.writer().Op("Concat", layer.inputs(), {{"axis", layer.config().concat().axis()}});
}

}  // namespace

Exporters BasicExporters() {
  Exporters exporters = {{"fc", ExportDense},          {"weight_norm", ExportDense},
                         {"lookup", ExportLookup},     {"add", ExportAdd},
                         {"multiply", ExportMultiply}, {"concat", ExportConcat}};
  for (const std::string_view name : std::span(kActivationNames).subspan(1))
    exporters.emplace(name, ExportActivation);
  return exporters;
}

}  // namespace paddle_lite::onnx
