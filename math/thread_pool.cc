#include "math/thread_pool.h"

#include <hwy/cache_control.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "base/check.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace paddle_lite {
namespace {

// Workers spin long enough to outlast the serial parts of a step, since waking one takes about 50
// us.
constexpr std::chrono::microseconds kSpinTime{300};
constexpr int kSpinsBetweenClockReads = 128;

#ifdef __SSE2__
class FlushSubnormals {
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x0040;

  unsigned saved_ = _mm_getcsr();
};
#else
struct FlushSubnormals {};  // Subnormals are slow only on x86.
#endif

template <typename Condition>
bool SpinUntil(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < kSpinsBetweenClockReads; ++spin) {
      if (condition()) return true;
      hwy::Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

// Each worker has its own cache line, which holds both its job and its state.
class alignas(64) ThreadPool::Worker {
 public:
  explicit Worker(int task) : task_(task), thread_([this] { Serve(); }) {}

  ~Worker() {
    Announce(kStopping);
    thread_.join();
  }

  void Post(Job job) {
    job_ = job;
    Announce(kPosted);
  }

  // Runs the task unless another thread has claimed it. The calling thread uses this to take over
  // from a worker that is asleep or has been descheduled.
  void RunIfUnclaimed() {
    State expected = kPosted;
    if (state_.load() != kPosted || !state_.compare_exchange_strong(expected, kRunning)) return;
    try {
      job_.call(job_.body, task_);
    } catch (...) {
      error_ = std::current_exception();
    }
    Announce(kIdle);
  }

  std::exception_ptr Finish() {
    if (!SpinUntil([this] { return state_.load() == kIdle; })) state_.wait(kRunning);
    return error_ ? std::exchange(error_, nullptr) : nullptr;
  }

 private:
  // NOLINTNEXTLINE(performance-enum-size): a futex has 32 bits.
  enum State : int32_t { kIdle, kPosted, kRunning, kStopping };

  void Announce(State state) {
    state_.store(state);
    state_.notify_all();
  }

  void Serve() {
    [[maybe_unused]] const FlushSubnormals flush;
    State seen = kIdle;
    const auto is_called = [&] {
      seen = state_.load();
      return seen == kPosted || seen == kStopping;
    };
    while (seen != kStopping) {
      if (SpinUntil(is_called)) {
        RunIfUnclaimed();
      } else {
        state_.wait(seen);
      }
    }
  }

  std::atomic<State> state_ = kIdle;
  int task_;
  Job job_{};
  std::exception_ptr error_;
  std::thread thread_;
};

ThreadPool::ThreadPool(int threads) {
  Require(threads >= 1 && threads <= kMaxThreads, "expected 1 to {} threads, got {}", kMaxThreads,
          threads);
  try {
    for (int task = 1; task < threads; ++task) workers_.push_back(std::make_unique<Worker>(task));
  } catch (const std::system_error& error) {
    Fail("cannot start {} threads: {}", threads, error.what());
  }
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::RunJob(int tasks, Job job) {
  [[maybe_unused]] const FlushSubnormals flush;
  for (int task = 1; task < tasks; ++task) workers_[task - 1]->Post(job);
  std::exception_ptr first_error;
  try {
    job.call(job.body, 0);
  } catch (...) {
    first_error = std::current_exception();
  }
  for (int task = 1; task < tasks; ++task) workers_[task - 1]->RunIfUnclaimed();
  for (int task = 1; task < tasks; ++task) {
    const std::exception_ptr error = workers_[task - 1]->Finish();
    if (!first_error) first_error = error;
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace paddle_lite
