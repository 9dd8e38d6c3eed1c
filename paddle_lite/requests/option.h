// The options of a request, found by reflection. proto/requests/common.proto has the conventions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "paddle_lite/types/request.h"
#include "proto/requests/common.pb.h"

namespace paddle_lite {

class RequestOption {
 public:
  using Field = google::protobuf::FieldDescriptor;
  using Message = google::protobuf::Message;

  // Required options come first, and a message's own come before those of its groups. Of two with
  // one name, only the first counts.
  static const std::vector<RequestOption>& AllOf(const google::protobuf::Descriptor& request);
  static std::optional<RequestOption> Find(const google::protobuf::Descriptor& request,
                                           std::string_view name);

  std::string name() const { return std::string(field_->name()); }
  const Field& field() const { return *field_; }
  const schema::Rules& rules() const { return field_->options().GetExtension(schema::rules); }
  bool is_data() const { return field_->message_type() == schema::Data::descriptor(); }
  bool is_required() const;
  bool is_local() const;
  bool IsIn(const google::protobuf::Descriptor& group) const;
  // Such as "above 0 and at most 1". It is empty if any value will do.
  std::string RangeInWords() const;
  // An enum's values, as users write them.
  std::vector<std::string> Choices() const;

  // The message that has the field: the request, or one of its groups.
  const Message& HolderIn(const Message& request) const;
  Message& HolderIn(Message& request) const;
  // An empty string or list counts as not given.
  bool IsGivenIn(const Message& request) const;

  // These throw a RequestError unless the value has the option's type and range. A null value
  // clears the option. The first never opens a file.
  void Set(const nlohmann::json& value, Message& request) const;
  // These two keep JSON as it is written, and read the file that a string names if the option has
  // the rule `file`. So they are not for values from rows, models or a server's clients.
  void SetFromJson(std::string_view json, Message& request) const;
  void SetFromFlag(const std::string& text, Message& request) const;

 private:
  RequestOption(std::vector<const Field*> groups, const Field* field)
      : groups_(std::move(groups)), field_(field) {}

  std::vector<const Field*> groups_;  // The fields that lead to it, the outermost first.
  const Field* field_;
};

// The request's group of this type, at any depth. If it has none, the group has its defaults.
template <typename Group>
const Group& GroupOf(const google::protobuf::Message& request) {
  for (const RequestOption& option : RequestOption::AllOf(*request.GetDescriptor())) {
    if (option.field().containing_type() == Group::descriptor())
      return static_cast<const Group&>(option.HolderIn(request));
  }
  return Group::default_instance();
}

// Nothing if the request leaves it to the model's options.
inline std::optional<bool> TruncateOf(const schema::LongTexts& group) {
  return group.has_truncate() ? std::optional(group.truncate()) : std::nullopt;
}

inline std::vector<std::string> ToVector(
    const google::protobuf::RepeatedPtrField<std::string>& list) {
  return {list.begin(), list.end()};
}

// Returns body(). If that throws an Error, this blames the option.
template <typename Body>
decltype(auto) ForOption(const std::string& option, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw RequestError(RequestError::Kind::kInvalid, option, option + ": " + error.what());
  }
}

// Throws if the request's `output` is a file that it reads. A model, its data and its predictions
// can all be .safetensors files, so such a slip is easily made.
void RequireOutputIsNoInput(const google::protobuf::Message& request);

}  // namespace paddle_lite
