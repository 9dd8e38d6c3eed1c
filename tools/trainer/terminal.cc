#include "tools/trainer/terminal.h"
#include <glog/logging.h>
#include <unistd.h>
#include <iostream>
#include <mutex>
#include "base/escape.h"
#include "tools/trainer/hub.h"
#include "tools/trainer/progress.h"
#include "tools/trainer/stop_signal.h"

namespace paddle_lite::trainer {
namespace {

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

// The handlers are installed on the first call, which comes once the data has been read. Until then
// there is nothing to save, so a signal may simply end the program.
std::string PollStopSignal() {
  static std::once_flag first_call;
  std::call_once(first_call, CatchStopSignals);
  return std::string(StopSignal());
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
  if (streams_text) host.on_text = SamplePrinter();
  return host;
}

}  // namespace paddle_lite::trainer
