#pragma once

#include <google/protobuf/message.h>

#include "base/json.h"

namespace paddle_lite {

// An answer as a JSON object, with a member for each field that is set. An empty list is left out,
// unless its rules say that it is required.
OrderedJson ToJson(const google::protobuf::Message& answer);
// One field, or its default. `index` is that of an item of a list, and is ignored for other fields.
OrderedJson ValueToJson(const google::protobuf::Message& message,
                        const google::protobuf::FieldDescriptor* field, int index = 0);

}  // namespace paddle_lite
