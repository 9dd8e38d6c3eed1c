#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace paddle_lite {

inline constexpr int kMaxThreads = 1024;

// The half-open range of indices [begin, end).
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// Splits `count` items evenly into `parts` ranges and returns range number `part`. Each range
// starts at a multiple of `unit`.
inline Range Share(int64_t count, int64_t part, int64_t parts, int64_t unit = 1) {
  const int64_t units = (count + unit - 1) / unit;
  return {std::min(count, units * part / parts * unit),
          std::min(count, units * (part + 1) / parts * unit)};
}

// A thread pool for tasks that take microseconds. Task i goes to thread i (the caller is thread 0),
// so a thread gets the same data in every step and finds it in its own cache. Idle workers spin
// briefly and then sleep.
//
// Tasks run with subnormal floats flushed to zero, because optimizer state decays into subnormals
// and arithmetic on them is slow. The caller's floating-point mode is restored afterwards.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  // The number of tasks worth splitting some work into. `cost` is roughly the number of floats that
  // the work reads and writes.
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
  // Below this cost, handing work to another core takes longer than doing it.
  static constexpr int64_t kLeastCostOfTask = 16384;

  // A type-erased callable that, unlike std::function, never allocates.
  struct Job {
    const void* body;
    void (*call)(const void* body, int task);
  };
  class Worker;

  void RunJob(int tasks, Job job);

  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace paddle_lite
