// What OpenAI's routes for generating have in common. Each function reads some of a client's
// parameters, and sets the options of `generate` that they stand for.
#pragma once

#include <string>

#include "tools/server/client_request.h"

namespace paddle_lite::server {

// Also accepts the parameters that cannot change an answer. What is not given is left to the
// model's own settings.
void ReadSampling(Parameters& parameters, ClientRequest& request);

// `format` is a chat's response_format, or the text.format of a response. A fault in its schema
// names `parameter`.
void ReadFormat(Parameters& format, const std::string& parameter, ClientRequest& request);

// Reads `tools` and `tool_choice`, in the form of either a chat or a response.
void ReadTools(Parameters& parameters, ClientRequest& request);

// Reads `chat_template_kwargs`. `effort` is the reasoning effort that was asked for, or null.
void ReadTemplateArguments(Parameters& parameters, const Json& effort, ClientRequest& request);

}  // namespace paddle_lite::server
