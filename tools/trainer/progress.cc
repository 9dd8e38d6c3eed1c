#include "tools/trainer/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "tools/trainer/terminal.h"

namespace paddle_lite::trainer {
namespace {

constexpr double kSecondsBetweenLines = 10;
constexpr std::string_view kEraseLine = "\r\033[K";

std::string FormatDuration(double exact_seconds) {
  const int64_t seconds = std::llround(exact_seconds);
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string FormatPass(const TrainProgress& progress) {
  return fmt::format("pass {:>{}}/{}", progress.pass, std::to_string(progress.passes).size(),
                     progress.passes);
}

std::string FormatSpeed(const TrainProgress& progress) {
  return fmt::format("{:.0f} samples/s", progress.samples_per_second);
}

int TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::ShowProgress(const TrainProgress& progress) {
  const double done = static_cast<double>(progress.step) / static_cast<double>(progress.steps);
  const std::string figures =
      fmt::format("{:3.0f}%  loss {:.4f}  {}  {} left", 100 * done, progress.loss,
                  FormatSpeed(progress), FormatDuration(progress.seconds_left));
  if (on_terminal_) {
    // A line that wrapped could not be erased.
    const int room = TerminalWidth() - 1;
    const int width = std::clamp(room - 64, 0, 40);
    const auto filled = static_cast<size_t>(std::min(done, 1.0) * width);
    const std::string line = fmt::format("{} [{:<{}}] {}", FormatPass(progress),
                                         std::string(filled, '='), width, figures);
    std::cerr << fmt::format("{}{:.{}}", kEraseLine, line, room);
    bar_shown_ = true;
  } else if (progress.seconds >= last_line_seconds_ + kSecondsBetweenLines) {
    Log(FormatPass(progress) + "  " + figures);
    last_line_seconds_ = progress.seconds;
  }
}

void ProgressDisplay::ShowPass(const TrainProgress& progress,
                               const std::optional<Evaluation>& evaluation) {
  // Hundreds of short epochs would flood the terminal. metrics.jsonl has them all.
  constexpr int kMostPassesShown = 100;
  if (progress.passes > kMostPassesShown && progress.pass > 1 && progress.pass < progress.passes &&
      progress.seconds < last_line_seconds_ + 1)
    return;
  EraseBar();
  Log(fmt::format("{}  {}  {}  train loss {:.4f}{}", FormatPass(progress),
                  FormatDuration(progress.seconds), FormatSpeed(progress), progress.loss,
                  evaluation ? "  " + ToText(*evaluation) : ""));
  last_line_seconds_ = progress.seconds;
}

void ProgressDisplay::EraseBar() {
  if (std::exchange(bar_shown_, false)) std::cerr << kEraseLine;
}

}  // namespace paddle_lite::trainer
