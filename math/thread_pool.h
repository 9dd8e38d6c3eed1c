#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace paddle_lite {

inline constexpr int kMaxThreads = 1024;

// Part of a run of items.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// Part `part` of `count` items cut evenly into `parts`, each starting at a multiple of `unit`.
inline Range Share(int64_t count, int64_t part, int64_t parts, int64_t unit = 1) {
  const int64_t units = (count + unit - 1) / unit;
  return {std::min(count, units * part / parts * unit),
          std::min(count, units * (part + 1) / parts * unit)};
}

// A team of threads for work that takes microseconds. Task i goes to thread i, the caller being
// thread 0, so a thread meets the same data each step and finds it in its own cache. Workers spin
// for a moment between tasks, and then sleep.
//
// Tasks run with subnormal floats flushed to zero, because optimizer state decays into them and
// they are slow. The caller's floating-point mode is put back afterwards.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  // How many tasks some work deserves. `cost` is roughly the number of floats it reads and writes.
  int TasksFor(int64_t cost) const {
    return static_cast<int>(std::clamp<int64_t>(cost / kLeastCostOfTask, 1, threads()));
  }

  // Calls body(0) to body(tasks - 1), where tasks <= threads(). If several throw, the exception of
  // the lowest task is the one rethrown.
  template <typename Body>
  void Run(int tasks, const Body& body) {
    RunJob(tasks, {&body, [](const void* erased, int task) {
                     (*static_cast<const Body*>(erased))(task);
                   }});
  }

 private:
  // Below this, handing work to another core takes longer than doing it.
  static constexpr int64_t kLeastCostOfTask = 16384;

  // Unlike std::function, it never allocates.
  struct Job {
    const void* body;
    void (*call)(const void* body, int task);
  };
  class Worker;

  void RunJob(int tasks, Job job);

  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace paddle_lite
