#pragma once

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

namespace paddle_lite::trainer::hub {

// Shows one download on standard error: a bar on a terminal, and a line every ten seconds
// elsewhere. Files under a megabyte are not shown.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::optional<int64_t> total_bytes)
      : label_(std::move(label)),
        total_bytes_(total_bytes),
        on_terminal_(isatty(STDERR_FILENO) != 0) {}

  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ~ProgressBar() {
    if (on_terminal_ && last_shown_) std::cerr << '\n';
  }

  void Update(int64_t done_bytes) {
    constexpr double kMegabyte = 1e6;
    constexpr int kBarWidth = 20;
    const double done = static_cast<double>(done_bytes) / kMegabyte;
    const double total = static_cast<double>(total_bytes_.value_or(done_bytes)) / kMegabyte;
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::milliseconds interval(on_terminal_ ? 100 : 10'000);
    if (total < 1) return;
    if (last_shown_ && now < *last_shown_ + interval && done_bytes != total_bytes_) return;
    last_shown_ = now;

    const std::string amount = total_bytes_ ? fmt::format("{:.1f}/{:.1f} MB", done, total)
                                            : fmt::format("{:.1f} MB", done);
    if (!on_terminal_) {
      std::cerr << fmt::format("Downloading {}: {}\n", label_, amount);
      return;
    }
    const std::string bar(total_bytes_ ? static_cast<size_t>(kBarWidth * done / total) : 0, '=');
    const std::string line = fmt::format("[{:<{}}] {}  {}", bar, kBarWidth, amount, label_);
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    // A line that wraps could not be erased, so it is cut to the terminal's width.
    std::cerr << fmt::format("\r\033[K{:.{}}", line, size.ws_col > 0 ? size.ws_col - 1 : 79);
  }

 private:
  std::string label_;
  std::optional<int64_t> total_bytes_;
  bool on_terminal_;
  std::optional<std::chrono::steady_clock::time_point> last_shown_;
};

}  // namespace paddle_lite::trainer::hub
