#include "paddle_lite/api/inspection.h"
#include "layers/layer.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/inspection/layer_reference.h"

namespace paddle_lite {

std::vector<GradientCheck> CheckGradients(const Config& config, const RunOptions& run) {
  return CheckGradients(config.file(), run);
}

std::vector<std::string> LayerTypes() { return LayerRegistry::Get().Types(); }

LayerTypeInfo DescribeLayerType(const std::string& type) { return DescribeLayer(type); }

}  // namespace paddle_lite
