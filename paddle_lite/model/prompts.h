// The prompts that a published embedder expects in front of its texts.
#pragma once

#include <string>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// Both are empty unless the graph is a published text model.
SearchPrompts PromptsOf(const Graph& graph);

// The same weights, with `prompt` in front of each text in place of the default prompt.
SharedModel WithPrompt(const SharedModel& model, const std::string& prompt);

}  // namespace paddle_lite
