// The help for requests and layers, taken from the comments in proto/.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <vector>

#include "paddle_lite/types/request.h"

namespace paddle_lite {

// Reading the comments takes milliseconds, so those who need only names and types leave them out.
enum class Comments : bool { kLeaveOut, kRead };

// Its help is empty for a plugin's option.
OptionInfo DescribeField(const google::protobuf::FieldDescriptor& field,
                         Comments comments = Comments::kRead);

// Appends the message's fields, and after each one that is a message, its own as "outer.inner".
void DescribeFields(const google::protobuf::Descriptor& message, const std::string& prefix,
                    std::vector<OptionInfo>& fields);

// Its answer is described only with the comments.
CommandInfo DescribeRequest(const std::string& command, const google::protobuf::Descriptor& request,
                            Comments comments);

}  // namespace paddle_lite
