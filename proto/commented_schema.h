#pragma once

#include <string_view>

namespace paddle_lite {

// The schema as a serialised FileDescriptorSet with its comments, which generated code lacks.
std::string_view CommentedSchema();

}  // namespace paddle_lite
