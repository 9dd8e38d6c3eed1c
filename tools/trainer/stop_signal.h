#pragma once

#include <string_view>

namespace paddle_lite::trainer {

// From here on, SIGINT, SIGTERM, SIGHUP (the terminal closed) and SIGXCPU (the limit on CPU time
// was reached) only ask the program to stop, however often they come.
void CatchStopSignals();

// The name of the signal that came, such as "SIGINT"; empty if none has.
std::string_view StopSignal();

}  // namespace paddle_lite::trainer
