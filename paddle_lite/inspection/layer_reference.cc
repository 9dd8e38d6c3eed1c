// What `paddle_trainer layers` prints, taken from the registry and the schema's comments.

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/paddle_lite.h"
#include "proto/commented_schema.h"

namespace paddle_lite {
namespace {

class SchemaComments {
 public:
  SchemaComments() {
    google::protobuf::FileDescriptorSet files;
    Require(files.ParseFromString(std::string(CommentedSchema())),
            "cannot parse the built-in config schema");
    for (const auto& file : files.file()) pool_.BuildFile(file);
  }

  // The field's comment in the .proto file. It is empty for a plugin's option.
  std::string Of(const google::protobuf::FieldDescriptor& field) const {
    const auto* commented = pool_.FindFieldByName(field.full_name());
    google::protobuf::SourceLocation location;
    if (commented == nullptr || !commented->GetSourceLocation(&location)) return "";
    std::erase(location.leading_comments, '\n');
    return std::string(Trim(location.leading_comments));
  }

 private:
  google::protobuf::DescriptorPool pool_;
};

OptionInfo DescribeOption(const std::string& prefix,
                          const google::protobuf::FieldDescriptor& field) {
  static const SchemaComments kComments;
  google::protobuf::FieldDescriptorProto proto;
  field.CopyTo(&proto);
  std::string type(field.message_type() != nullptr ? "block" : field.type_name());
  if (const auto* values = field.enum_type()) {
    type = values->value(0)->name();
    for (int i = 1; i < values->value_count(); ++i)
      type += fmt::format(" | {}", values->value(i)->name());
  }
  return {prefix + std::string(field.name()), field.is_repeated() ? "list of " + type : type,
          proto.default_value(), kComments.Of(field)};
}

void ListBlock(const std::string& prefix, const google::protobuf::FieldDescriptor& block,
               std::vector<OptionInfo>& options) {
  const std::string inner = fmt::format("{}{}.", prefix, block.name());
  for (int i = 0; i < block.message_type()->field_count(); ++i) {
    const auto& field = *block.message_type()->field(i);
    options.push_back(DescribeOption(inner, field));
    if (field.message_type() != nullptr) ListBlock(inner, field, options);
  }
}

}  // namespace

std::vector<std::string> LayerTypes() { return LayerRegistry::Get().Types(); }

LayerTypeInfo DescribeLayerType(const std::string& type) {
  const LayerEntry& entry = LayerRegistry::Get().Find(type);
  LayerTypeInfo info{type, std::string(entry.help), {}, std::string(Trim(entry.example))};

  // Which general options (such as `size`) a layer accepts is known only once Setup has run, so
  // this builds the type's example.
  const Graph graph(Config::Parse("model {\n" + info.example + "\n}", "example of " + type).file());
  const auto node =
      std::ranges::find(graph.nodes(), type, [](const Node& each) { return each.config->type(); });
  Require(node != graph.nodes().end(), "the example of {} has no layer of that type", type);

  const auto& layer = *LayerConfig::descriptor();
  for (int i = 0; i < layer.field_count(); ++i) {
    const auto& field = *layer.field(i);
    if (node->spec.options.contains(std::string(field.name())))
      info.options.push_back(DescribeOption("", field));
  }
  if (const auto* block = FindOption(layer, type);
      block != nullptr && block->message_type() != nullptr)
    ListBlock("", *block, info.options);
  return info;
}

}  // namespace paddle_lite
