#include "layers/image/window_options.h"
#include "paddle_lite/onnx/layer_export.h"

namespace paddle_lite::onnx {
namespace {

// The layer has already checked it.
Shape BothSides(const google::protobuf::RepeatedField<int32_t>& option, const Shape& absent) {
  const Sides sides = ReadSides("", option, 0, {absent[0], absent[1]});
  return {sides[0], sides[1]};
}

Attribute Pads(const google::protobuf::RepeatedField<int32_t>& option) {
  const Shape sides = BothSides(option, {0, 0});
  return {"pads", Shape{sides[0], sides[1], sides[0], sides[1]}};
}

Value ExportConv(const LayerExport& layer) {
  const ConvConfig& config = layer.config().conv();
  std::vector<Value> inputs = {layer.input(), layer.Weight()};
  if (layer.config().bias()) inputs.push_back(layer.Parameter("bias"));
  return layer.writer().Op(
      "Conv", inputs,
      {{"strides", BothSides(config.stride(), {1, 1})},
       {"dilations", BothSides(config.dilation(), {1, 1})},
       Pads(config.padding()),
       {"group", config.depthwise() ? layer.input_type().shape[0] : config.groups()}});
}

Value ExportPool(const LayerExport& layer) {
  const PoolConfig& config = layer.config().pool();
  const std::string type = config.kind() == PoolConfig::MAX ? "MaxPool" : "AveragePool";
  if (config.global()) return layer.writer().Op("Global" + type, {layer.input()});
  const Shape kernel = BothSides(config.kernel(), {1, 1});
  std::vector<Attribute> attributes = {{"kernel_shape", kernel},
                                       {"strides", BothSides(config.stride(), kernel)},
                                       Pads(config.padding())};
  if (config.kind() == PoolConfig::AVERAGE) attributes.push_back({"count_include_pad", 1});
  return layer.writer().Op(type, {layer.input()}, attributes);
}

}  // namespace

Exporters ImageExporters() { return {{"conv", ExportConv}, {"pool", ExportPool}}; }

}  // namespace paddle_lite::onnx
