#pragma once

#include <functional>

#include "paddle_lite/generation/text_generator.h"
#include "paddle_lite/tasks/request_context.h"

namespace paddle_lite {

// Answers each message that the host reads, with the earlier ones as its past.
void Converse(TextGenerator& generator, schema::GenerateRequest options,
              const RequestContext& context,
              const std::function<void(const Generation&)>& on_answer);

}  // namespace paddle_lite
