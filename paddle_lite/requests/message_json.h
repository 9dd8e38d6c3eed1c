#pragma once

#include <google/protobuf/message.h>

#include "base/json.h"

namespace paddle_lite {

// An answer as a JSON object, with a member for each field that is set. An empty list is left out,
// unless its rules say that it is required.
OrderedJson ToJson(const google::protobuf::Message& answer);

}  // namespace paddle_lite
