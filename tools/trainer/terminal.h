// Standard input, output and error, as the host of a request.
#pragma once

#include <string_view>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::trainer {

// Prints a line of progress to standard error, with any control characters escaped.
void Log(std::string_view line);

// It also downloads models, and stops a training run at a signal.
Host TerminalHost(bool streams_text);

}  // namespace paddle_lite::trainer
