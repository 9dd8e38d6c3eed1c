#include "tools/trainer/terminal.h"

#include <fmt/format.h>
#include <glog/logging.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>
#include <mutex>
#include <utility>

#include "base/escape.h"
#include "tools/trainer/hub.h"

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

// Shows training progress on standard error: a line for each epoch and, in between, a progress bar
// on a terminal or a plain line every few seconds elsewhere.
class ProgressDisplay {
 public:
  ~ProgressDisplay() { EraseBar(); }

  void ShowProgress(const TrainProgress& progress) {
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

  void ShowPass(const TrainProgress& progress, const std::optional<Evaluation>& evaluation) {
    // Hundreds of short epochs would flood the terminal. metrics.jsonl has them all.
    constexpr int kMostPassesShown = 100;
    if (progress.passes > kMostPassesShown && progress.pass > 1 &&
        progress.pass < progress.passes && progress.seconds < last_line_seconds_ + 1)
      return;
    EraseBar();
    Log(fmt::format("{}  {}  {}  train loss {:.4f}{}", FormatPass(progress),
                    FormatDuration(progress.seconds), FormatSpeed(progress), progress.loss,
                    evaluation ? "  " + ToText(*evaluation) : ""));
    last_line_seconds_ = progress.seconds;
  }

  void EraseBar() {
    if (std::exchange(bar_shown_, false)) std::cerr << kEraseLine;
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool bar_shown_ = false;
  double last_line_seconds_ = 0;
};

// Prints each sample on its own line. Once a sample has contained a line break, "-----" separates
// the samples.
class SamplePrinter {
 public:
  bool operator()(int /*sample*/, std::string_view piece, bool ends) {
    has_lines_ = has_lines_ || piece.find('\n') != std::string_view::npos;
    if (std::exchange(has_ended_, ends) && has_lines_) std::cout << "-----\n";
    std::cout << (on_terminal_ ? EscapeControls(piece, KeepLayout::kLinesAndTabs)
                               : std::string(piece))
              << (ends ? "\n" : "");
    return static_cast<bool>(std::cout.flush());
  }

 private:
  // A model repeats the escape codes in its training text. A pipe or a file gets the exact text.
  bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
  bool has_lines_ = false;
  bool has_ended_ = false;
};

// Each line that is not blank is a message.
std::optional<std::string> ReadMessage() {
  const bool is_typed = isatty(STDIN_FILENO) != 0;
  for (std::string line; std::cout;) {
    if (is_typed) std::cerr << "> " << std::flush;
    if (!std::getline(std::cin, line)) break;
    if (line.ends_with('\r')) line.pop_back();
    if (line.find_first_not_of(" \t") != std::string::npos) return line;
  }
  if (is_typed) std::cerr << '\n';
  return std::nullopt;
}

constexpr std::array<std::pair<int, std::string_view>, 4> kStopSignals = {
    {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}, {SIGXCPU, "SIGXCPU"}}};

std::atomic<int> caught_signal = 0;

// From here on, SIGINT, SIGTERM, SIGHUP (the terminal closed) and SIGXCPU (the limit on CPU time
// was reached) only ask the program to stop, however often they come.
void CatchStopSignals() {
  for (const auto& [number, name] : kStopSignals) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    // nohup ignores SIGHUP so that the run outlives its terminal.
    if (number == SIGHUP && before.sa_handler == SIG_IGN) continue;
    std::signal(number, [](int caught) { caught_signal = caught; });
  }
}

// The handlers are installed on the first call, which comes once the data has been read. Until then
// there is nothing to save, so a signal may simply end the program.
std::string PollStopSignal() {
  static std::once_flag first_call;
  std::call_once(first_call, CatchStopSignals);
  for (const auto& [number, name] : kStopSignals) {
    if (number == caught_signal) return std::string(name);
  }
  return "";
}

}  // namespace

void Log(std::string_view line) { LOG(INFO) << EscapeControls(line); }

Host TerminalHost(bool streams_text) {
  const auto display = std::make_shared<ProgressDisplay>();
  Host host{.fetch_model = FetchModel,
            .on_notice = [](const std::string& notice) { Log("note: " + notice); },
            .on_log =
                [display](const std::string& line) {
                  display->EraseBar();
                  Log(line);
                },
            .rows = &std::cout,
            .read_message = ReadMessage,
            .is_interactive = isatty(STDIN_FILENO) != 0,
            .on_progress = std::bind_front(&ProgressDisplay::ShowProgress, display),
            .on_pass = std::bind_front(&ProgressDisplay::ShowPass, display),
            .stop_cause = PollStopSignal};
  if (!streams_text) return host;
  // Reasoning goes to standard error, so that a pipe gets only the answer.
  const auto is_reasoning = std::make_shared<bool>(false);
  host.on_reasoning = [is_reasoning](std::string_view piece) {
    *is_reasoning = true;
    std::cerr << EscapeControls(piece, KeepLayout::kLinesAndTabs);
  };
  host.on_text = [is_reasoning, print = SamplePrinter()](int sample, std::string_view piece,
                                                         bool ends) mutable {
    if (std::exchange(*is_reasoning, false)) std::cerr << "\n\n";
    return print(sample, piece, ends);
  };
  return host;
}

}  // namespace paddle_lite::trainer
