#pragma once

#include <string>

#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

// A chat template with which transformers writes a conversation as RenderChat does.
std::string ToJinjaTemplate(const ChatFormat& format);

}  // namespace paddle_lite
