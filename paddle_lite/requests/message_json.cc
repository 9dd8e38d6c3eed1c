#include "paddle_lite/requests/message_json.h"

#include <charconv>

#include "paddle_lite/io/text.h"
#include "proto/requests/common.pb.h"

namespace paddle_lite {
namespace {

// Going through text keeps the float's short form: 0.61, and not the double 0.6100000143051147.
double ShortestDoubleOf(float value) {
  const std::string text = fmt::format("{}", value);
  double shortest = 0;
  std::from_chars(text.data(), text.data() + text.size(), shortest);
  return shortest;
}

}  // namespace

OrderedJson ValueToJson(const google::protobuf::Message& message,
                        const google::protobuf::FieldDescriptor* field, int index) {
  using Field = google::protobuf::FieldDescriptor;
  const auto& from = *message.GetReflection();
  const bool is_item = field->is_repeated();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_BOOL:
      return is_item ? from.GetRepeatedBool(message, field, index) : from.GetBool(message, field);
    case Field::CPPTYPE_INT32:
      return is_item ? from.GetRepeatedInt32(message, field, index) : from.GetInt32(message, field);
    case Field::CPPTYPE_INT64:
      return is_item ? from.GetRepeatedInt64(message, field, index) : from.GetInt64(message, field);
    case Field::CPPTYPE_FLOAT:
      return ShortestDoubleOf(is_item ? from.GetRepeatedFloat(message, field, index)
                                      : from.GetFloat(message, field));
    case Field::CPPTYPE_DOUBLE:
      return is_item ? from.GetRepeatedDouble(message, field, index)
                     : from.GetDouble(message, field);
    case Field::CPPTYPE_MESSAGE:
      return ToJson(is_item ? from.GetRepeatedMessage(message, field, index)
                            : from.GetMessage(message, field));
    default:
      return is_item ? from.GetRepeatedString(message, field, index)
                     : from.GetString(message, field);
  }
}

OrderedJson ToJson(const google::protobuf::Message& answer) {
  OrderedJson object = OrderedJson::object();
  const auto& reflection = *answer.GetReflection();
  for (int i = 0; i < answer.GetDescriptor()->field_count(); ++i) {
    const auto* field = answer.GetDescriptor()->field(i);
    const std::string name(field->name());
    if (!field->is_repeated()) {
      if (reflection.HasField(answer, field)) object[name] = ValueToJson(answer, field, 0);
      continue;
    }
    if (field->options().GetExtension(schema::rules).required())
      object[name] = OrderedJson::array();
    for (int item = 0; item < reflection.FieldSize(answer, field); ++item)
      object[name].push_back(ValueToJson(answer, field, item));
  }
  return object;
}

}  // namespace paddle_lite
