#include "tools/trainer/stop_signal.h"

#include <atomic>
#include <csignal>

namespace paddle_lite::trainer {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void CatchStopSignals() {
  for (const int number : {SIGINT, SIGTERM})
    std::signal(number, [](int caught) { caught_signal = caught; });
}

std::string_view StopSignal() {
  if (caught_signal == 0) return "";
  return caught_signal == SIGINT ? "SIGINT" : "SIGTERM";
}

}  // namespace paddle_lite::trainer
