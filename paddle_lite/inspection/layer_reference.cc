#include "paddle_lite/inspection/layer_reference.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/requests/schema_help.h"

namespace paddle_lite {

LayerTypeInfo DescribeLayer(const std::string& type) {
  const LayerEntry& entry = LayerRegistry::Get().Find(type);
  LayerTypeInfo info{type, std::string(entry.help), {}, std::string(Trim(entry.example))};

  // Which general options (such as `size`) a layer accepts is known only once Setup has run, so
  // this builds the type's example.
  const auto config = ParseConfig("model {\n" + info.example + "\n}", "example of " + type);
  const Graph graph(*config);
  const auto node =
      std::ranges::find(graph.nodes(), type, [](const Node& each) { return each.config->type(); });
  Require(node != graph.nodes().end(), "the example of {} has no layer of that type", type);

  const auto& layer = *LayerConfig::descriptor();
  for (int i = 0; i < layer.field_count(); ++i) {
    const auto& field = *layer.field(i);
    if (node->spec.options.contains(std::string(field.name())))
      info.options.push_back(DescribeField(field));
  }
  if (const auto* block = FindOption(layer, type);
      block != nullptr && block->message_type() != nullptr)
    DescribeFields(*block->message_type(), std::string(block->name()) + '.', info.options);
  return info;
}

}  // namespace paddle_lite
