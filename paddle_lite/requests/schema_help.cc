#include "paddle_lite/requests/schema_help.h"

#include <fmt/ranges.h>
#include <google/protobuf/descriptor.pb.h>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "proto/commented_schema.h"

namespace paddle_lite {
namespace {

// The descriptors that protoc compiles in have no comments, so these are built a second time.
const google::protobuf::DescriptorPool& CommentedPool() {
  static const auto kPool = [] {
    google::protobuf::FileDescriptorSet files;
    Require(files.ParseFromString(std::string(CommentedSchema())),
            "cannot parse the built-in schema");
    google::protobuf::FileDescriptorProto imported;
    google::protobuf::FieldOptions::descriptor()->file()->CopyTo(&imported);
    auto pool = std::make_unique<google::protobuf::DescriptorPool>();
    pool->BuildFile(imported);
    for (const auto& file : files.file()) pool->BuildFile(file);
    return pool;
  }();
  return *kPool;
}

std::string CommentOn(const auto* descriptor) {
  google::protobuf::SourceLocation location;
  if (descriptor == nullptr || !descriptor->GetSourceLocation(&location)) return "";
  std::erase(location.leading_comments, '\n');
  return std::string(Trim(location.leading_comments));
}

}  // namespace

OptionInfo DescribeField(const google::protobuf::FieldDescriptor& field, Comments comments) {
  google::protobuf::FieldDescriptorProto proto;
  field.CopyTo(&proto);
  std::string type(field.message_type() != nullptr ? "block" : field.type_name());
  if (const auto* values = field.enum_type()) {
    type = values->value(0)->name();
    for (int i = 1; i < values->value_count(); ++i)
      type += fmt::format(" | {}", values->value(i)->name());
  }
  return {std::string(field.name()), field.is_repeated() ? "list of " + type : type,
          proto.default_value(),
          comments == Comments::kRead
              ? CommentOn(CommentedPool().FindFieldByName(field.full_name()))
              : ""};
}

void DescribeFields(const google::protobuf::Descriptor& message, const std::string& prefix,
                    std::vector<OptionInfo>& fields) {
  for (int i = 0; i < message.field_count(); ++i) {
    const auto& field = *message.field(i);
    fields.push_back(DescribeField(field));
    fields.back().name.insert(0, prefix);
    if (field.message_type() != nullptr)
      DescribeFields(*field.message_type(), fields.back().name + '.', fields);
  }
}

CommandInfo DescribeRequest(const std::string& command, const google::protobuf::Descriptor& request,
                            Comments comments) {
  CommandInfo info{.name = command,
                   .is_served = request.options().GetExtension(schema::served),
                   .writes = request.options().GetExtension(schema::writes)};
  for (const RequestOption& option : RequestOption::AllOf(request)) {
    OptionInfo& described = info.options.emplace_back(DescribeField(option.field(), comments));
    if (option.is_data()) described.type = "rows";
    if (option.rules().json()) described.type = option.rules().file() ? "json or file" : "json";
    if (option.field().enum_type() != nullptr) {
      described.type = FoldCase(described.type);
      described.default_value = FoldCase(described.default_value);
    }
    described.range = option.RangeInWords();
    described.is_required = option.is_required();
    described.is_local = option.is_local();
    described.is_server_flag = option.rules().server_flag();
    described.server_max = option.rules().server_max();
  }
  if (comments == Comments::kLeaveOut) return info;

  const auto& pool = CommentedPool();
  const auto& commented = *pool.FindMessageTypeByName(request.full_name());
  info.help = CommentOn(&commented);
  const auto stem_of = [](std::string_view name, std::string_view ending) {
    return name.ends_with(ending) ? std::string(name.substr(0, name.size() - ending.size())) : "";
  };
  const std::string own = stem_of(request.full_name(), "Request");
  if (const auto* answer = pool.FindMessageTypeByName(own + "Answer"))
    DescribeFields(*answer, "", info.answer);
  // The answer for a row is COMMANDRow. A task without a request of its own answers `predict`.
  for (int i = 0; i < commented.file()->message_type_count(); ++i) {
    const auto& row = *commented.file()->message_type(i);
    const std::string stem = stem_of(row.full_name(), "Row");
    const bool is_of_task = command == "predict" && !stem.empty() &&
                            pool.FindMessageTypeByName(stem + "Request") == nullptr;
    if (stem != own && !is_of_task) continue;
    info.answer.push_back({"outputs", fmt::format("list of {}", row.name()), "", CommentOn(&row)});
    DescribeFields(row, "outputs.", info.answer);
  }
  return info;
}

}  // namespace paddle_lite
