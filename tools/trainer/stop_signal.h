#pragma once

#include <string_view>

namespace paddle_lite::trainer {

// From here on, SIGINT and SIGTERM only ask the program to stop, however often they come.
void CatchStopSignals();

// "SIGINT" or "SIGTERM"; empty if none has come.
std::string_view StopSignal();

}  // namespace paddle_lite::trainer
