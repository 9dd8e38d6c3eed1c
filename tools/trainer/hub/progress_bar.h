#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace paddle_lite::trainer::hub {

// Shows one download on standard error: a bar on a terminal, and a line every ten seconds
// elsewhere. Files under a megabyte are not shown.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::optional<int64_t> total_bytes);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Update(int64_t done_bytes);

 private:
  std::string label_;
  std::optional<int64_t> total_bytes_;
  bool on_terminal_;
  std::optional<std::chrono::steady_clock::time_point> last_shown_;
};

}  // namespace paddle_lite::trainer::hub
