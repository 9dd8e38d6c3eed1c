#include "tools/trainer/stop_signal.h"

#include <array>
#include <atomic>
#include <csignal>
#include <utility>

namespace paddle_lite::trainer {
namespace {

constexpr std::array<std::pair<int, std::string_view>, 4> kStopSignals = {
    {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}, {SIGXCPU, "SIGXCPU"}}};

std::atomic<int> caught_signal = 0;

}  // namespace

void CatchStopSignals() {
  for (const auto& [number, name] : kStopSignals) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    // nohup ignores SIGHUP so that the run outlives its terminal.
    if (number == SIGHUP && before.sa_handler == SIG_IGN) continue;
    std::signal(number, [](int caught) { caught_signal = caught; });
  }
}

std::string_view StopSignal() {
  for (const auto& [number, name] : kStopSignals) {
    if (number == caught_signal) return name;
  }
  return "";
}

}  // namespace paddle_lite::trainer
