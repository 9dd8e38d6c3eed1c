#pragma once

#include <google/protobuf/message.h>

namespace paddle_lite {

// Throws if the request's `output` is a file that it reads. A model, its data and its predictions
// can all be .safetensors files, so such a slip is easily made.
void RequireOutputIsNoInput(const google::protobuf::Message& request);

}  // namespace paddle_lite
